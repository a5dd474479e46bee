"""Learn the paper method's pixel metric from unlabelled video.

Keypoints are tracked between consecutive frames, and the metric learns to tell their matches
from mismatches. Give the file to the smoother as its metric setting.
"""

import argparse
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path

from temporal_smoothing.cli.input_flags import add_input_flags, open_input
from temporal_smoothing.cli.output_flags import add_output_flags, output_from
from temporal_smoothing.cli.progress import track
from temporal_smoothing.errors import InputError

EXAMPLE = "temporal-smoothing learn-metric drive.mp4 --out metric.json --figure metric.png"

_FIGURE_SUFFIXES = ".png", ".pdf", ".svg"
_MOST_PIXELS = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_flags(parser, scores=False)
    add_output_flags(parser, "FILE", "The metric, as JSON.")
    parser.add_argument(
        "--full", action="store_true", help="A full matrix: more exact, but slower to smooth with."
    )
    parser.add_argument(
        "--triplets",
        action="store_true",
        help="Also keep each match nearer than its own mismatch, by a margin (the paper's Eq. 8).",
    )
    parser.add_argument(
        "--figure",
        type=Path,
        metavar="FILE",
        help="Draw Euclidean and learned distances over the first frame, as .png, .pdf or .svg.",
    )
    parser.add_argument(
        "--pixel",
        type=int,
        nargs=2,
        action="append",
        metavar=("X", "Y"),
        help="A pixel that the figure measures from; repeat for more. Default: two fixed ones.",
    )


def run(arguments: argparse.Namespace) -> None:
    import numpy as np

    from temporal_smoothing.learning.metric import learn
    from temporal_smoothing.learning.triplets import collect_triplets
    from temporal_smoothing.paper.metric import Metric

    _check_figure_flags(arguments)
    recording = open_input(arguments)
    with ExitStack() as outputs:
        metric_file = outputs.enter_context(output_from(arguments, folder=False))
        if arguments.figure:
            from temporal_smoothing.learning.metric_figure import draw_figure

            # With the two names swapped, the figure is the output and the metric an input.
            swapped = vars(arguments) | {"out": arguments.figure, "figure": arguments.out}
            figure = outputs.enter_context(output_from(argparse.Namespace(**swapped), folder=False))
            frame = next(recording.frames()).image
            pixels = np.array(_pixels(arguments.pixel, *frame.shape[:2]))

        frames = track(recording.frames(), "Tracking keypoints", recording.frame_count)
        examples = collect_triplets(pairwise(each.image for each in frames))
        learned = learn(examples, full=arguments.full, triplets=arguments.triplets)
        metric_file.write_text(learned.to_json(source=arguments.input.name))
        if arguments.figure:
            draw_figure(frame, pixels, learned.metric, figure)
    print(learned.report(shipped=Metric.load()))
    print(f"Wrote {arguments.out}. To use it, set method to paper and metric to this file.")


def _check_figure_flags(arguments: argparse.Namespace) -> None:
    if not arguments.figure:
        if arguments.pixel:
            raise InputError("--pixel only affects the figure: give --figure too.")
    elif arguments.figure.suffix.lower() not in _FIGURE_SUFFIXES:
        raise InputError(f"Cannot draw {arguments.figure}: end it in .png, .pdf or .svg.")
    elif arguments.figure.resolve() == arguments.out.resolve():
        raise InputError("--figure and --out are the same file: give each its own.")


def _pixels(given: list[list[int]] | None, rows: int, columns: int) -> list[list[int]]:
    pixels = given or [[columns // 2, rows * 7 // 8], [columns // 4, rows // 3]]
    if len(pixels) > _MOST_PIXELS or not all(0 <= x < columns and 0 <= y < rows for x, y in pixels):
        raise InputError(
            f"Cannot draw the pixels {pixels}: give up to {_MOST_PIXELS}, "
            f"inside the {columns}x{rows} frame."
        )
    return pixels
