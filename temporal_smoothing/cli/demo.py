"""Run the player, classifier and smoother as a ROS 2 graph, and film before and after.

With no arguments it plays the synthetic drive. The graph never leaves this machine. Where rclpy
is not installed, the same steps run in one process.
"""

import argparse
import json
import math
from contextlib import nullcontext
from dataclasses import asdict, fields
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from temporal_smoothing.cli.output_flags import add_output_flags, inputs_of
from temporal_smoothing.cli.progress import track
from temporal_smoothing.cli.reporting import report
from temporal_smoothing.cli.settings_flags import add_flag, add_settings_flags, filled
from temporal_smoothing.errors import InputError
from temporal_smoothing.models.settings import SegmenterSettings
from temporal_smoothing.recordings.safe_output import safe_output
from temporal_smoothing.settings import Settings

if TYPE_CHECKING:
    from temporal_smoothing.ros.demo.run import Demo

EXAMPLE = """
temporal-smoothing demo
temporal-smoothing demo --input drive.mp4 --model segmenter.onnx --slow-classifier 0.3
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--input", type=Path, metavar="VIDEO_OR_FOLDER", help="Needs --model. Default: the drive."
    )
    parser.add_argument(
        "--rate", type=float, metavar="HZ", help="Frames a second. Default: a video's own, or 15."
    )
    parser.add_argument(
        "--slow-classifier",
        type=float,
        nargs="?",
        const=0.3,
        metavar="SECONDS",
        help="Play in real time and label every frame, while the classifier takes this long for "
        "each (%(const)s if no number follows). Without it, the player waits for each result.",
    )
    add_output_flags(parser, "DIR", "For demo.mp4 and demo.json. Default: out.", Path("out"))
    for_model = parser.add_argument_group("the classifier")
    for declared in fields(SegmenterSettings):
        add_flag(for_model, declared)
    add_settings_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    demo = _demo_from(arguments)
    video, summary = arguments.out / "demo.mp4", arguments.out / "demo.json"
    protected: dict[str, Any] = {
        "folder": False,
        "overwrite": arguments.overwrite or _is_earlier_demo(video, summary),
        "inputs": inputs_of(arguments),
    }
    with (
        safe_output(summary, **protected) as new_summary,
        safe_output(video, **protected) as new_video,
    ):
        figures = _film(demo, new_video)
        figures["video_sha256"] = _digest(new_video)
        new_summary.write_text(json.dumps(figures, indent=2) + "\n")
    print(_described(figures), f"Wrote {video}", sep="\n")


def _demo_from(arguments: argparse.Namespace) -> "Demo":
    from temporal_smoothing.ros.demo.run import Demo
    from temporal_smoothing.synthetic import CLASSES, CLASSIFIER

    segmenter, smoother = filled(SegmenterSettings(), arguments), filled(Settings(), arguments)
    if not segmenter.model:
        if arguments.input:
            raise InputError("The demo's own classifier knows only its own drive: give --model.")
        segmenter = segmenter.changed(model=CLASSIFIER)
        smoother = smoother.changed(classes=smoother.classes or CLASSES)
    slow = arguments.slow_classifier
    if slow is not None and not 0 < slow < smoother.max_age / 2:
        raise InputError(
            f"--slow-classifier cannot be {slow:g}: labels would expire between two results. Give "
            f"seconds between 0 and {smoother.max_age / 2:g}, or raise --max-age."
        )
    if arguments.rate is not None and not 0 < arguments.rate < math.inf:
        raise InputError(f"--rate cannot be {arguments.rate:g}: give frames a second, above 0.")
    return Demo(arguments.input, arguments.rate or 0.0, segmenter, smoother, slow or 0.0)


def _film(demo: "Demo", path: Path) -> dict[str, Any]:
    from temporal_smoothing.cli.demo_film import Film
    from temporal_smoothing.cli.demo_without_ros import DirectRun
    from temporal_smoothing.models.segmenter import Segmenter
    from temporal_smoothing.ros.demo.graph import running
    from temporal_smoothing.smoother import Smoother
    from temporal_smoothing.synthetic import CLASSIFIER, Drive

    rate, frame_count, image = _preview(demo)
    smoother, segment = Smoother(**asdict(demo.smoother)), Segmenter(demo.segmenter)
    # A node would only log what is wrong with the input, and carry on.
    _ = smoother.unsmoothed(image, segment(image)).labels

    compiling = "The first run after an install compiles for about a minute."
    if has_ros := find_spec("rclpy") is not None:
        report(f"Starting the nodes. {compiling}")
    else:
        report(f"There is no rclpy, so the demo runs without a ROS 2 graph. {compiling}")
    truth = (
        Drive(rate=rate) if not demo.source and demo.segmenter.model == str(CLASSIFIER) else None
    )
    film = Film(smoother, bool(demo.slow_classifier), truth)
    with running(demo) if has_ros else nullcontext(DirectRun(demo, segment)) as recorder:
        film.write(track(recorder.frames(), "Playing", frame_count), path, rate)
    if not film.frames:
        raise InputError("No frame was labelled in time: leave out --slow-classifier.")
    return {
        "frames": {
            "played": recorder.frames_played,
            "classified": recorder.frames_classified,
            "in the video": film.frames,
        },
        # A single frame's flicker is NaN, which JSON lacks.
        "flicker": {name: value for name, value in film.flicker.items() if not math.isnan(value)},
        "miou": film.miou,
        "milliseconds": recorder.milliseconds(),
    }


def _preview(demo: "Demo") -> tuple[float, int, Any]:
    """The rate, the frame count and an image of the right size."""
    import numpy as np

    from temporal_smoothing.recordings.opening import is_bag, open_recording
    from temporal_smoothing.synthetic import Drive

    if demo.source is None:
        drive = Drive()
        return demo.rate or drive.rate, len(drive), np.zeros((*drive.size[::-1], 3), np.uint8)
    if is_bag(demo.source):
        raise InputError(f"{demo.source} is a bag: film it with smooth --out FILE.mp4.")
    recording = open_recording(demo.source, rate=demo.rate or None)
    return recording.rate, recording.frame_count, next(recording.frames()).image


def _described(figures: dict[str, Any]) -> str:
    def listed(group: str, form: str) -> str:
        return ", ".join(f"{name} {form.format(value)}" for name, value in figures[group].items())

    before, after = figures["flicker"].values() or (0, 0)
    ratio = f" (x{after / before:.2f})" if before else ""
    accuracy = f"mIoU:          {listed('miou', '{:.2f}')}\n" if figures["miou"] else ""
    return (
        f"Frames:        {listed('frames', '{}')}\n"
        f"Flicker:       {listed('flicker', '{:.2f}%') or 'too few frames to tell'}{ratio}\n"
        f"{accuracy}"
        f"Time a frame:  {listed('milliseconds', '{:.1f} ms')} (medians)"
    )


def _is_earlier_demo(video: Path, summary: Path) -> bool:
    """Whether these are a demo's own files, with the video unchanged or gone."""
    try:
        digest = json.loads(summary.read_bytes())["video_sha256"]
        return not video.exists() or digest == _digest(video)
    except (OSError, ValueError, KeyError, TypeError):
        return False


def _digest(path: Path) -> str:
    return sha256(path.read_bytes()).hexdigest()
