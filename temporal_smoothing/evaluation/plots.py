"""The plots of `evaluate` and `tune`."""

from collections.abc import Mapping
from dataclasses import fields
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from temporal_smoothing.evaluation.comparison import FLOW_AVERAGE, PER_FRAME
from temporal_smoothing.settings import Settings

_METHODS = next(each.metadata["choices"] for each in fields(Settings) if each.name == "method")

COLOURS = {PER_FRAME: "#8a929c", FLOW_AVERAGE: "#9c4dcc"}
COLOURS |= zip(_METHODS, cycle(("#1769d1", "#e07b00", "#12917a")), strict=False)


def new_plot(across: str, up: str, size: tuple[float, float] = (10, 2.7)) -> tuple[Figure, Axes]:
    figure = Figure(size, layout="constrained")
    axes = figure.add_subplot(xlabel=across, ylabel=up)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e8ebef")
    axes.set_axisbelow(True)
    return figure, axes


def over_time(summary: Mapping[str, Any], measure: str, title: str, gain: bool = False) -> Figure:
    """One measure of each method. With `gain`, its difference from the classifier alone."""
    figure, axes = new_plot("seconds", title)
    base = np.array(summary["methods"][PER_FRAME]["timeline"][measure], float)
    for method, figures in summary["methods"].items():
        seconds = np.array(figures["timeline"]["frame"]) / summary["recording"]["rate"]
        values = np.array(figures["timeline"][measure], float) - (base if gain else 0)
        known = np.isfinite(values)
        marker = "o" if known.sum() < 40 else ""
        axes.plot(seconds[known], values[known], marker=marker, **_style(method, summary))
    if not gain:
        axes.set_ylim(bottom=0)
    return _with_legend(figure)


def changes_shown(summary: Mapping[str, Any]) -> Figure:
    """How many lasting changes each method shows, against the time since the change."""
    figure, axes = new_plot("milliseconds after the classifier", "changes shown, %")
    for method, figures in summary["methods"].items():
        milliseconds = 1000 * np.arange(len(figures["followed"])) / summary["recording"]["rate"]
        axes.plot(milliseconds, figures["followed"], marker="o", **_style(method, summary))
    return _with_legend(figure)


def _style(method: str, summary: Mapping[str, Any]) -> dict[str, Any]:
    featured = method == summary["settings"]["method"]
    return {
        "label": method,
        "color": COLOURS[method],
        "linewidth": 1.8 if featured else 1.1,
        "zorder": 2 + featured,
        "markersize": 3.5,
    }


def _with_legend(figure: Figure) -> Figure:
    figure.axes[0].legend(loc="lower left", bbox_to_anchor=(0, 1), ncol=4, frameon=False)
    return figure
