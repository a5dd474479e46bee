"""Time a frame on this machine, stage by stage.

Runs on the synthetic drive, in turns with a plain OpenCV flow average and with copying the
scores. It times every combination of --size, --stride, --classes and --form, or without those
flags a list of common inputs.
"""

import argparse
import json
import os
import platform
import re
from dataclasses import asdict
from itertools import product

from temporal_smoothing.cli.progress import track
from temporal_smoothing.cli.settings_flags import add_settings_flags, settings_from
from temporal_smoothing.errors import InputError

EXAMPLE = """
temporal-smoothing benchmark
temporal-smoothing benchmark --size 1280x720 --stride 4 8 --classes 19 --threads 1 --features
"""

FEATURES = (
    "carry",
    "correct",
    "labels",
    "tvl1",
    "paper",
    "confidence",
    "probabilities",
    "overlay",
)
_WORKLOAD_FLAGS = {"size": "size", "stride": "stride", "classes": "class_counts", "form": "form"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--size", nargs="+", type=_size, metavar="WxH", help="Of the image. Default: 640x480.")
    add("--stride", nargs="+", type=int, metavar="N", help="Of the scores' grid. Default: 4.")
    add("--classes", nargs="+", type=int, dest="class_counts", metavar="N", help="Default: 19.")
    add(
        "--form",
        nargs="+",
        choices=("logits", "float32", "uint8", "labels"),
        help="Of the scores; float32 and uint8 are probabilities. Default: logits.",
    )
    add(
        "--features",
        nargs="*",
        choices=FEATURES,
        metavar="NAME",
        help=f"Also time these, or with no name all of them: {', '.join(FEATURES)}.",
    )
    add("--frames", type=int, default=20, metavar="N", help="Frames in a round. Default: 20.")
    add("--rounds", type=int, default=3, metavar="N", help="The best one counts. Default: 3.")
    add("--json", action="store_true", help="Print JSON in place of tables.")
    add_settings_flags(parser, names=("method", "flow", "metric", "threads", "device"))


def run(arguments: argparse.Namespace) -> None:
    import cv2
    from rich.console import Console

    from temporal_smoothing.evaluation.benchmark import jobs_for
    from temporal_smoothing.evaluation.benchmark_tables import timing_tables
    from temporal_smoothing.evaluation.stopwatch import time_in_turns
    from temporal_smoothing.evaluation.workload import DEFAULT_WORKLOADS, LoopedClip, Workload
    from temporal_smoothing.kernels.workers import Workers

    if min(arguments.frames, arguments.rounds) < 1:
        raise InputError("There is nothing to time: make --frames and --rounds 1 or more.")
    settings = settings_from(arguments)
    threads = Workers(settings.threads).threads
    cv2.setNumThreads(threads)  # the flow average gets as many as the smoother

    given = {name: vars(arguments)[flag] for name, flag in _WORKLOAD_FLAGS.items()}
    given = {name: values for name, values in given.items() if values}
    workloads = [Workload(**dict(zip(given, mix, strict=True))) for mix in product(*given.values())]
    features = FEATURES if arguments.features == [] else arguments.features or ()
    timings = {
        str(workload): time_in_turns(
            jobs_for(LoopedClip(workload), settings, features), arguments.frames, arguments.rounds
        )
        for workload in track(workloads if given or features else DEFAULT_WORKLOADS, "Timing")
    }

    machine = f"{platform.machine()}, {os.cpu_count()} cores, OpenCV {cv2.__version__}"
    setup = {name: getattr(settings, name) for name in ("method", "flow", "device")}
    setup["threads"] = threads
    if arguments.json:
        print(json.dumps({"machine": machine, **setup, "ms": timings}, default=asdict, indent=1))
        return
    print(f"{machine}.", *(f"{name.title()}: {value}." for name, value in setup.items()))
    for table in timing_tables(timings):
        Console().print("", table, sep="\n")


def _size(text: str) -> tuple[int, int]:
    if match := re.fullmatch(r"(\d+)[xX×](\d+)", text):
        return int(match[1]), int(match[2])
    raise argparse.ArgumentTypeError(f"write {text!r} as width and height, such as 640x480")
