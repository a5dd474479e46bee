"""Measure what smoothing does on a recording, with or without ground truth.

Prints accuracy, phantoms, flicker and delay for the classifier alone and for each method. They
are also written to report.json, and with plots and pictures to report.html.
"""

import argparse

from temporal_smoothing.cli.input_flags import add_input_flags, recording_from
from temporal_smoothing.cli.output_flags import add_output_flags, output_from
from temporal_smoothing.cli.progress import track
from temporal_smoothing.cli.settings_flags import add_settings_flags, declared, settings_from
from temporal_smoothing.cli.truth_flags import add_truth_flags, truth_from
from temporal_smoothing.errors import InputError
from temporal_smoothing.settings import Settings

EXAMPLE = """
temporal-smoothing evaluate drive.mp4 --model road.onnx --out report
temporal-smoothing evaluate frames --scores scores --truth labels --out report
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_flags(parser)
    add_truth_flags(parser)
    add_output_flags(parser, "DIR", "The folder for report.html and report.json.")
    parser.add_argument(
        "--absent",
        nargs="+",
        action="extend",
        default=[],
        metavar="CLASS",
        help="Without --truth: ids or names of classes that the scene does not have. "
        "All their pixels count as phantoms.",
    )
    methods = declared(Settings, "method").metadata["choices"]
    parser.add_argument(
        "--beside",
        nargs="*",
        choices=(*methods, "flow-average"),
        default=methods,
        help="What to run beside --method. Default: the other method. "
        "flow-average is a plain moving average in OpenCV.",
    )
    add_settings_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    from rich.console import Console

    from temporal_smoothing.classes import load_classes
    from temporal_smoothing.evaluation.comparison import Comparison
    from temporal_smoothing.evaluation.report import write_report
    from temporal_smoothing.evaluation.tables import main_table, phantom_tables, presence_tables
    from temporal_smoothing.recordings.background import in_background

    if arguments.absent and arguments.truth:
        raise InputError("The truth already shows which classes are absent: leave out --absent.")
    settings, recording = settings_from(arguments), recording_from(arguments)
    truth = truth_from(arguments, recording, settings)
    absent = list(map(load_classes(settings.classes).id_of, arguments.absent))
    with output_from(arguments, folder=True) as folder:
        comparison = Comparison(recording, settings, arguments.beside, truth, absent)
        frames = in_background(recording.frames())
        comparison.run(track(frames, "Evaluating", recording.frame_count))
        write_report(comparison, folder)

    summary, console = comparison.summary(), Console()
    by_class = phantom_tables(summary) if truth else presence_tables(summary)
    for table in (main_table(summary), *by_class):
        console.print(table.for_terminal(), "")
    averaged = " The ratio of all phantom pixels is a mean over classes." * bool(truth or absent)
    print(f"Brackets compare with per-frame.{averaged}")
    print(f"The report is {arguments.out / 'report.html'}")
