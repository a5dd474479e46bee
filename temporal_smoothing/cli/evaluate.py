"""Measure what smoothing does on a recording, with or without ground truth.

Prints accuracy, flicker and delay for the classifier alone and for each method, and writes them
to report.json and, with plots and pictures, to report.html.
"""

import argparse

from temporal_smoothing.cli.input_flags import add_input_flags, recording_from
from temporal_smoothing.cli.output_flags import add_output_flags, output_from
from temporal_smoothing.cli.progress import track
from temporal_smoothing.cli.settings_flags import add_settings_flags, settings_from
from temporal_smoothing.cli.truth_flags import add_truth_flags, truth_from

EXAMPLE = """
temporal-smoothing evaluate drive.mp4 --model road.onnx --out report
temporal-smoothing evaluate frames --scores scores --truth labels --out report
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_flags(parser)
    add_truth_flags(parser)
    add_output_flags(parser, "DIR", "The folder for report.html and report.json.")
    parser.add_argument(
        "--beside",
        nargs="*",
        choices=("adaptive", "paper", "flow-average"),
        default=["adaptive", "paper"],
        help="What to run beside --method. Default: the other method. "
        "flow-average is a plain moving average in OpenCV.",
    )
    add_settings_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    from rich.console import Console

    from temporal_smoothing.evaluation.comparison import Comparison
    from temporal_smoothing.evaluation.headline import terminal_table
    from temporal_smoothing.evaluation.report import write_report
    from temporal_smoothing.recordings.background import in_background

    settings, recording = settings_from(arguments), recording_from(arguments)
    truth = truth_from(arguments, recording, settings)
    with output_from(arguments, folder=True) as folder:
        comparison = Comparison(recording, settings, arguments.beside, truth)
        comparison.run(
            track(in_background(recording.frames()), "Evaluating", recording.frame_count)
        )
        write_report(comparison, folder)
    Console().print(terminal_table(comparison.summary()))
    print(f"\nThe report is {arguments.out / 'report.html'}")
