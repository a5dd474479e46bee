"""report.html: the paper's rankings, curves and pictures, in a page that needs no other file."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from temporal_smoothing.evaluation.page import jpeg, write_page
from temporal_smoothing.robustness import pictures
from temporal_smoothing.robustness.experiment import Experiment
from temporal_smoothing.robustness.names import (
    FLOW_ALGORITHMS,
    METRICS,
    STEREO_ALGORITHMS,
    UNSMOOTHED,
)
from temporal_smoothing.robustness.results import ALL, Results

_PALETTE = ("#e07b00", "#1b9e57", "#c22536", "#1769d1", "#9c4dcc", "#8c5a2b", "#00a6b8", "#8a929c")
_COLOURS = {UNSMOOTHED: _PALETTE[-1]} | {
    name: colour
    for names in (FLOW_ALGORITHMS, STEREO_ALGORITHMS)
    for name, colour in zip(names, _PALETTE, strict=False)
}
_OWN_COLOURS = ("#000000", "#e8439b", "#e0c000", "#6b7d00")
_INPUTS = {"flow": ("first", "second"), "stereo": ("left", "right"), "labels": ("image",)}
_LOGARITHMIC_SPAN = 30  # errors that differ by more than this factor get a log axis
_MOST_CURVES = 6  # sequences of one task


@dataclass(frozen=True)
class _Gallery:
    experiment: Experiment
    truth: str
    by_corruption: dict[str, list[tuple[str, str]]]  # captions and data URLs


def write_report(file: Path, results: Results, experiments: Sequence[Experiment]) -> None:
    spare = cycle(_OWN_COLOURS)
    colours = {name: _COLOURS.get(name) or next(spare) for name in results.distinct("algorithm")}

    def sequences(task: str) -> list[str]:
        scenes = results.distinct("scene", task=task)
        long = [s for s in scenes if len(results.distinct("frame", task=task, scene=s)) > 1]
        return long[:_MOST_CURVES]

    write_page(
        file,
        __package__,
        "robustness.html",
        results=results,
        titles=METRICS,
        ALL=ALL,
        colours=colours,
        sequences=sequences,
        curves=lambda *which: _curves(results, colours, *which),
        galleries=list(_galleries(results, experiments)),
        colour_key=pictures.colour_key(),
    )


def _curves(
    results: Results, colours: dict[str, str], task: str, scene: str, metric: str
) -> Figure:
    """The error against the frame, with a panel for each corruption."""
    rows = results.select(task=task, scene=scene, metric=metric)
    points = defaultdict(list)
    for row in rows:
        points[row.corruption, row.algorithm].append((row.frame, row.value))
    corruptions = results.distinct("corruption", task=task)
    figure = Figure((11, 3.1), layout="constrained")
    panels = figure.subplots(1, len(corruptions), sharey=True, squeeze=False)[0]
    for (corruption, algorithm), curve in points.items():
        panels[corruptions.index(corruption)].plot(
            *zip(*curve, strict=True),
            color=colours[algorithm],
            linewidth=1.1,
            marker="." if len(curve) < 20 else "",
        )
    for axes, corruption in zip(panels, corruptions, strict=True):
        axes.set(title=corruption, xlabel="frame")
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="#e8ebef")
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    first, errors = panels[0], [row.value for row in rows]
    first.set_ylabel(METRICS[task][metric])
    if 0 < _LOGARITHMIC_SPAN * min(errors) < max(errors):
        first.set_yscale("log")
        first.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        first.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        first.yaxis.set_minor_formatter(NullFormatter())
    else:
        first.set_ylim(bottom=0)
    return figure


def _galleries(results: Results, experiments: Sequence[Experiment]) -> Iterator[_Gallery]:
    for experiment in experiments:
        if (frame := experiment.shown_frame) is None:
            continue
        scene, (sample,) = experiment.scene, experiment.scene.read([frame])
        if sample.scored is None or not sample.scored.any():
            continue
        metric, by_corruption = next(iter(METRICS[scene.task])), {}
        for corruption in experiment.corruptions:
            inputs = zip(
                _INPUTS[scene.task], experiment.images(sample, frame, corruption), strict=True
            )
            outcomes = {
                algorithm.name: results.outcomes[experiment.key(algorithm, corruption, frame)]
                for algorithm in experiment.algorithms
            }
            ranked = sorted(outcomes.items(), key=lambda entry: entry[1].errors[metric])
            by_corruption[corruption] = [
                *((caption, jpeg(pictures.thumbnail(image))) for caption, image in inputs),
                *((f"{name}: {done.errors[metric]:.2f}", done.picture) for name, done in ranked),
            ]
        yield _Gallery(experiment, jpeg(pictures.picture_of_truth(scene, sample)), by_corruption)
