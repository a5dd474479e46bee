"""INPUT, and where its scores come from."""

import argparse
from collections.abc import Container
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

from temporal_smoothing.cli.settings_flags import add_flag, declared, filled, settings_from
from temporal_smoothing.errors import InputError
from temporal_smoothing.models.settings import SegmenterSettings
from temporal_smoothing.settings import NodeSettings

if TYPE_CHECKING:
    from temporal_smoothing.recordings.recording import Recording


def add_input_flags(
    parser: argparse.ArgumentParser, *, scores: bool = True, several: bool = False
) -> None:
    """With `several`, `arguments.input` is a list."""
    parser.add_argument(
        "input",
        type=Path,
        metavar="INPUT",
        nargs="+" if several else None,
        help="A ROS 2 or ROS 1 bag, a video or a folder of images.",
    )
    parser.add_argument(
        "--image-topic", metavar="TOPIC", help="The camera, in a bag that has several."
    )
    parser.add_argument(
        "--rate",
        type=float,
        metavar="HZ",
        help="Frames a second. Default: a video's own, and 15 for a folder.",
    )
    if not scores:
        return
    source = parser.add_argument_group("scores, from one of").add_mutually_exclusive_group()
    for_model = parser.add_argument_group("with --model")
    for setting in fields(SegmenterSettings):
        add_flag(source if setting.name == "model" else for_model, setting)
    source.add_argument(
        "--scores", type=Path, metavar="DIR", help="A .npy, .npz or label .png for each frame."
    )
    source.add_argument("--scores-topic", metavar="TOPIC", help="A topic of the bag.")
    for_bag = parser.add_argument_group("with a bag")
    for name in ("sync", "tensor_name"):
        add_flag(for_bag, declared(NodeSettings, name))


def recording_from(arguments: argparse.Namespace) -> "Recording":
    """Open INPUT, with scores for its frames."""
    return with_scores(open_input(arguments), arguments)


def open_input(arguments: argparse.Namespace) -> "Recording":
    from temporal_smoothing.recordings.opening import open_recording

    return open_recording(
        arguments.input,
        rate=arguments.rate,
        image_topic=arguments.image_topic,
        scores_topic=getattr(arguments, "scores_topic", None),
        node=filled(NodeSettings(), arguments),
        max_age=settings_from(arguments).max_age,
    )


def with_scores(
    recording: "Recording", arguments: argparse.Namespace, only: Container[int] | None = None
) -> "Recording":
    """Add the scores of a model or a folder: to every frame, or to the indices in `only`."""
    from temporal_smoothing.models.segmenter import Segmenter
    from temporal_smoothing.recordings.bags.camera import BagRecording
    from temporal_smoothing.recordings.scoring import classified, with_stored_scores

    if isinstance(recording, BagRecording):
        recording.camera.check_stamps()
    if arguments.scores_topic:
        return recording
    if arguments.scores:
        return with_stored_scores(recording, arguments.scores, only)
    if (model := filled(SegmenterSettings(), arguments)).model:
        return classified(recording, Segmenter(model), only)
    raise InputError("There are no scores to smooth: give --model, --scores or --scores-topic.")
