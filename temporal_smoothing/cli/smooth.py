"""Smooth recordings into label images, a video or a bag.

OUT is a .mp4, a .mcap, or a folder that gets labels/*.png. With several inputs, {name} in --out
and --scores stands for each one's name.
"""

import argparse
import re
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path
from threading import Event
from time import perf_counter
from typing import TYPE_CHECKING

from temporal_smoothing.cli.input_flags import add_input_flags, recording_from
from temporal_smoothing.cli.jobs import run_jobs
from temporal_smoothing.cli.output_flags import add_output_flags, output_from
from temporal_smoothing.cli.progress import progress_bars
from temporal_smoothing.cli.settings_flags import (
    add_flag,
    add_settings_flags,
    declared,
    filled,
    settings_from,
)
from temporal_smoothing.errors import InputError
from temporal_smoothing.models.settings import SegmenterSettings
from temporal_smoothing.settings import NodeSettings

if TYPE_CHECKING:
    from rich.progress import Progress

    from temporal_smoothing.recordings.recording import Recording
    from temporal_smoothing.recordings.smoothing import Smoothed

EXAMPLE = """
temporal-smoothing smooth drive.mp4 --model net.onnx --compare --out smoothed.mp4
temporal-smoothing smooth drive_bag --scores-topic /probabilities --out smoothed.mcap
"""

_NAME = "{name}"
_FILE_KINDS = (".mp4", ".mcap")
_OTHER_FILES = (".avi", ".mkv", ".mov", ".webm", ".gif", ".bag", ".db3", ".png", ".npy", ".npz")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_flags(parser, several=True)
    add_output_flags(parser, "OUT", "A folder, a .mp4 or a .mcap.")
    parser.add_argument(
        "--probabilities", action="store_true", help="Write them too, to a folder or a .mcap."
    )
    parser.add_argument(
        "--compare", action="store_true", help="Show the classifier's own labels too, in a .mp4."
    )
    parser.add_argument("--namespace", default="", help="Of the topics that a .mcap gains.")
    parser.add_argument(
        "--jobs", type=int, default=1, metavar="N", help="Recordings at once. Default: 1."
    )
    add_flag(parser, declared(NodeSettings, "publish_on"))
    add_settings_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    arguments.kind = arguments.out.suffix.lower()  # now, since {name} could add an ending
    _check_flags(arguments)
    runs = _one_for_each_input(arguments)
    with progress_bars() as bars:
        jobs = {each.input: partial(_smooth, each, bars) for each in runs}
        return run_jobs(jobs, arguments.jobs)


def _check_flags(arguments: argparse.Namespace) -> None:
    kind = arguments.kind
    if kind in _OTHER_FILES:
        raise InputError(f"smooth writes no {kind}: make --out a .mp4, a .mcap or a folder.")
    if arguments.probabilities and kind == ".mp4":
        raise InputError("A video holds no probabilities: make --out a .mcap or a folder.")
    if arguments.compare and kind != ".mp4":
        raise InputError("--compare draws a video: make --out a .mp4.")
    if not re.fullmatch(r"/?([A-Za-z_]\w*(/|$))*", arguments.namespace, re.ASCII):
        raise InputError(f"{arguments.namespace!r} is no ROS namespace: give one such as /front.")
    if arguments.jobs < 1:
        raise InputError(f"--jobs cannot be {arguments.jobs}: make it 1 or more.")


def _one_for_each_input(arguments: argparse.Namespace) -> list[argparse.Namespace]:
    from joblib import cpu_count

    from temporal_smoothing.kernels.workers import default_threads

    out, scores, inputs = arguments.out, arguments.scores, arguments.input
    threads, shared = settings_from(arguments).threads, dict(vars(arguments))
    if len(inputs) > 1:
        if _NAME not in str(out) and arguments.kind not in _FILE_KINDS:
            out = out / _NAME
        for flag, path in (("--out", out), ("--scores", scores)):
            if path and _NAME not in str(path):
                raise InputError(f"There are several inputs: put {_NAME} in {flag}.")
    if (at_once := min(arguments.jobs, len(inputs))) > 1:
        share = max(cpu_count() // at_once, 1)
        shared["threads"] = threads or share
        shared["model_threads"] = filled(SegmenterSettings(), arguments).model_threads or share
    else:  # leave a core to decoding
        shared["threads"] = threads or max(default_threads() - 1, 1)

    runs: dict[str, argparse.Namespace] = {}
    for path in inputs:
        name = path.resolve().name if path.is_dir() else path.stem
        if name in runs:
            raise InputError(
                f"{runs[name].input} and {path} have the same name: smooth them separately."
            )
        own = {"input": path, "out": _named(out, name), "scores": scores and _named(scores, name)}
        runs[name] = argparse.Namespace(**shared | own)
    all_inputs = [path for each in runs.values() for path in (each.input, each.scores)]
    for each in runs.values():
        each.all_inputs = all_inputs  # so that no run's output replaces another's input
    return list(runs.values())


def _named(path: Path, name: str) -> Path:
    return Path(str(path).replace(_NAME, name))


def _smooth(arguments: argparse.Namespace, bars: "Progress", stop: Event) -> None:
    from temporal_smoothing.recordings.smoothing import smooth_recording
    from temporal_smoothing.smoother import Smoother

    began, count = perf_counter(), 0
    smoother, recording = Smoother(**asdict(settings_from(arguments))), recording_from(arguments)
    with (
        output_from(arguments, folder=arguments.kind not in _FILE_KINDS) as path,
        _writer(path, arguments, recording) as write,
        closing(smooth_recording(recording, smoother, compare=arguments.compare)) as results,
    ):
        bar = bars.add_task(recording.path.name, total=recording.frame_count or None)
        for count, smoothed in enumerate(results, 1):
            if stop.is_set():
                raise KeyboardInterrupt
            write(smoothed)
            bars.update(bar, completed=count)
        bars.remove_task(bar)
        if not count:
            raise InputError(f"No frame of {recording.path} can be read: name another recording.")
    print(f"{arguments.out}: {count} frames in {perf_counter() - began:.1f} s.")
    if arguments.scores_topic and count < recording.frame_count:
        print(f"{recording.frame_count - count} had no scores; --publish-on image labels them too.")


@contextmanager
def _writer(
    path: Path, arguments: argparse.Namespace, recording: "Recording"
) -> Iterator[Callable[["Smoothed"], None]]:
    if arguments.kind == ".mp4":
        from temporal_smoothing.recordings.video_writer import VideoWriter

        with VideoWriter(path, recording.rate) as video:
            yield lambda smoothed: video.write(smoothed.picture(), smoothed.frame.stamp)
    elif arguments.kind == ".mcap":
        from temporal_smoothing.recordings.bag_writer import BagWriter
        from temporal_smoothing.recordings.bags.mcap_writer import open_mcap

        with open_mcap(path) as mcap:
            bag = BagWriter(mcap, recording, arguments.namespace, arguments.probabilities)
            yield bag.write
            bag.finish()
    else:
        from temporal_smoothing.recordings.folder_writer import write_files

        yield partial(write_files, path, probabilities=arguments.probabilities)
