"""What `tune` hands back: a parameter file, a table and a plot."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from rich.box import SIMPLE_HEAD
from rich.table import Column, Table

from temporal_smoothing.evaluation.plots import new_plot
from temporal_smoothing.evaluation.tuning import STEPS, Trial, Tuning
from temporal_smoothing.settings import Settings


def parameter_file(tuning: Tuning, node_parameters: Mapping[str, Any]) -> str:
    """The searched settings, and whatever else differs from the defaults."""
    chosen = {
        name: value
        for name, value in asdict(tuning.best.settings).items()
        if name in (*STEPS, "method") or value != getattr(Settings, name)
    }
    for name in ("classes", "metric"):
        if isinstance(chosen.get(name), str):  # the node starts in another folder
            chosen[name] = str(Path(chosen[name]).expanduser().absolute())
    # JSON quotes every text, so that ROS cannot take a class named "y" or "1e3" for anything else.
    lines = [
        f"    {name}: {json.dumps(value, ensure_ascii=False)}"
        for name, value in {**chosen, **node_parameters}.items()
    ]
    return "\n".join([f"# {verdict(tuning)}", "/**:", "  ros__parameters:", *lines, ""])


def verdict(tuning: Tuning) -> str:
    start, best, frames = tuning.start, tuning.best, tuning.excerpt.frames
    if best is start:
        return f"Nothing was clearly better on {frames} frames, so the settings stay as they were."
    return (
        f"Tuned on {frames} frames: {_judge(tuning)} goes from {start.miou:.2f} to {best.miou:.2f}."
    )


def trials_table(tuning: Tuning) -> Table:
    headers = *STEPS, f"{_judge(tuning)}, %", "flicker, %", "delay, ms"
    table = Table(*(Column(header, justify="right") for header in headers), "", box=SIMPLE_HEAD)
    for trial in tuning.trials.values():
        values = [f"{getattr(trial.settings, name):g}" for name in STEPS]
        figures = [f"{trial.miou:.2f}", f"{trial.flicker:.2f}", f"{trial.delay:.1f}"]
        cells = [text.replace("nan", "-") for text in (*values, *figures)]
        table.add_row(*cells, _remark(trial, tuning), style="bold" if trial is tuning.best else "")
    return table


def trade_off(tuning: Tuning) -> Figure:
    figure, axes = new_plot("delay, ms", "flicker, %", (8, 5))
    trials = list(tuning.trials.values())
    dots = axes.scatter(
        [trial.delay for trial in trials],
        [trial.flicker for trial in trials],
        c=[trial.miou for trial in trials],
        s=70,
        plotnonfinite=True,
    )
    figure.colorbar(dots, label=f"{_judge(tuning)}, %")
    for trial in _far_apart([tuning.best, *trials], axes):
        name = _name(trial, tuning)
        axes.annotate(name, (trial.delay, trial.flicker), (9, 3), "data", "offset points", size=8)
    best = tuning.best
    axes.scatter(best.delay, best.flicker, 240, "none", edgecolors="#c22536", label="chosen")
    if any(map(tuning.is_late, trials)):
        axes.axvline(tuning.max_delay, color="#8a929c", linestyle=":", label="most delay allowed")
    if any(map(tuning.is_unsteady, trials)):
        axes.axhline(
            tuning.max_flicker, color="#8a929c", dashes=(6, 3), label="most flicker allowed"
        )
    axes.margins(0.12)
    axes.set_title(verdict(tuning), size=9, loc="left")
    axes.legend(frameon=False)
    return figure


def _far_apart(trials: list[Trial], axes: Axes) -> list[Trial]:
    """Those whose names would not overprint an earlier one's."""
    width, height = axes.dataLim.width / 5, axes.dataLim.height / 30
    named: list[Trial] = []
    for trial in trials:
        gaps = (
            (abs(trial.delay - each.delay), abs(trial.flicker - each.flicker)) for each in named
        )
        if not any(across <= width and up <= height for across, up in gaps):
            named.append(trial)
    return named


def _judge(tuning: Tuning) -> str:
    return "mIoU" if tuning.excerpt.has_truth else "agreement"


def _name(trial: Trial, tuning: Tuning) -> str:
    own, start = asdict(trial.settings), asdict(tuning.start.settings)
    return (
        ", ".join(f"{name} {own[name]:g}" for name in STEPS if own[name] != start[name]) or "start"
    )


def _remark(trial: Trial, tuning: Tuning) -> str:
    facts = {
        "start": trial is tuning.start,
        "chosen": trial is tuning.best,
        "too late": tuning.is_late(trial),
        "unsteady": tuning.is_unsteady(trial),
    }
    return ", ".join(fact for fact, holds in facts.items() if holds)
