"""The flags for ground truth."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from temporal_smoothing.errors import InputError
from temporal_smoothing.limits import MAX_CLASSES
from temporal_smoothing.settings import Settings

if TYPE_CHECKING:
    from temporal_smoothing.evaluation.truth import Truth
    from temporal_smoothing.recordings.recording import Recording


def add_truth_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("ground truth, if there is any")
    group.add_argument(
        "--truth",
        type=Path,
        metavar="DIR",
        help="Label images, named after their frames: class ids, or the colours of --classes.",
    )
    group.add_argument(
        "--truth-offset",
        type=int,
        metavar="N",
        help="Added to the truth's ids: -1 if they start at 1, as ADE20K's do.",
    )
    group.add_argument(
        "--ignore",
        action="append",
        default=[],
        metavar="CLASS",
        help="An id or name that means 'not labelled' in the truth. May be repeated.",
    )


def truth_from(
    arguments: argparse.Namespace, recording: "Recording", settings: Settings
) -> "Truth | None":
    from temporal_smoothing.classes import load_classes
    from temporal_smoothing.evaluation.truth import Truth

    ignore, offset = arguments.ignore, arguments.truth_offset
    if offset is not None and abs(offset) >= MAX_CLASSES:
        raise InputError(f"--truth-offset cannot be {offset}: keep it below {MAX_CLASSES}.")
    if arguments.truth:
        return Truth(arguments.truth, recording, load_classes(settings.classes), ignore, offset)
    if ignore or offset is not None:
        flag = "--ignore" if ignore else "--truth-offset"
        raise InputError(f"{flag} is about the ground truth: give --truth too, or leave it out.")
    return None
