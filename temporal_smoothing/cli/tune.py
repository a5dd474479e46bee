"""Find c, sigma and kappa for a recording, and write them as a parameter file.

With ground truth it maximises mIoU. Without, it maximises agreement with the classifier's own vote
over past and future frames, and adds no delay and little flicker. It never chooses settings that
add phantoms, and keeps yours unless others are clearly better.
"""

import argparse
import logging
from dataclasses import asdict
from math import isnan
from tempfile import TemporaryFile
from typing import Any

from temporal_smoothing.cli.input_flags import add_input_flags, open_input, with_scores
from temporal_smoothing.cli.output_flags import add_output_flags, output_from
from temporal_smoothing.cli.parameter_file import parameter_text
from temporal_smoothing.cli.progress import track
from temporal_smoothing.cli.settings_flags import add_settings_flags, filled, settings_from
from temporal_smoothing.cli.truth_flags import add_truth_flags, truth_from
from temporal_smoothing.errors import InputError
from temporal_smoothing.models.settings import SegmenterSettings
from temporal_smoothing.settings import NodeSettings, Settings

EXAMPLE = "temporal-smoothing tune drive.mp4 --model road.onnx --out tuned.yaml"

_FEWEST_FRAMES, _MOST_FRAMES = 20, 100_000

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_flags(parser)
    add_truth_flags(parser)
    add_output_flags(parser, "FILE.yaml", "The parameter file. The plot goes to FILE.png.")
    parser.add_argument(
        "--frames",
        type=int,
        default=240,
        metavar="N",
        help="The most frames to use, in clips spread over the recording. Default: 240.",
    )
    parser.add_argument(
        "--max-delay",
        type=float,
        metavar="MS",
        help="The most delay to accept. Default: no limit with --truth, or else today's delay.",
    )
    add_settings_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    from rich.console import Console

    from temporal_smoothing.evaluation import tuning_report
    from temporal_smoothing.evaluation.excerpt import Excerpt, chosen_frames, chosen_indices
    from temporal_smoothing.evaluation.tuning import STEPS, Tuning
    from temporal_smoothing.recordings.background import in_background

    _check(arguments)
    settings, recording = settings_from(arguments), open_input(arguments)
    truth = truth_from(arguments, recording, settings)
    indices = chosen_indices(recording.frame_count, arguments.frames, truth)
    frames = chosen_frames(with_scores(recording, arguments, only=indices).frames(), indices)
    for_plot = argparse.Namespace(**vars(arguments) | {"out": arguments.out.with_suffix(".png")})
    with (
        output_from(for_plot, folder=False) as plot,
        output_from(arguments, folder=False) as file,
        TemporaryFile(dir=file.parent) as storage,  # not in /tmp, which may be in memory
    ):
        frames = track(in_background(frames), "Reading", min(len(indices), recording.frame_count))
        excerpt = Excerpt(frames, recording, settings, truth, storage)
        tuning = Tuning(excerpt, settings, arguments.max_delay)
        for _ in track(tuning.search(), "Trying settings"):
            pass
        chosen = {name: getattr(tuning.best.settings, name) for name in ("method", *STEPS)}
        text = parameter_text(_given_settings(arguments) | chosen, tuning_report.verdict(tuning))
        file.write_text(text, encoding="utf-8", errors="replace")
        tuning_report.trade_off(tuning).savefig(plot, dpi=120)

    Console().print(tuning_report.trials_table(tuning))
    print(f"{tuning_report.verdict(tuning)}\nWrote {arguments.out} and {for_plot.out}")
    if tuning.exceeds_classifier(tuning.best):
        log.warning(
            "Some class still has more phantoms than with the classifier alone: evaluate shows "
            "which."
        )
    if isnan(tuning.best.delay):
        log.warning("No change of label lasted, so delay is unknown: give a longer recording.")
    elif tuning.is_late(tuning.best):
        log.warning("No trial met --max-delay without adding phantoms: the quickest was chosen.")


def _check(arguments: argparse.Namespace) -> None:
    if arguments.out.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"{arguments.out} is no parameter file: end its name with .yaml.")
    if not _FEWEST_FRAMES <= arguments.frames <= _MOST_FRAMES:
        raise InputError(f"Make --frames a number from {_FEWEST_FRAMES} to {_MOST_FRAMES}.")
    if arguments.max_delay is not None and not arguments.max_delay >= 0:
        raise InputError("Make --max-delay 0 or more milliseconds.")


def _given_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    """Every setting of the smoother and the model that a flag or `--config` made non-default."""
    return {
        name: value
        for defaults in (Settings(), NodeSettings(), SegmenterSettings())
        for name, value in asdict(filled(defaults, arguments)).items()
        if value != getattr(defaults, name)
    }
