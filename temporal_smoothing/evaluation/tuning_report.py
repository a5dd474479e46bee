"""What `tune` shows of its trials: a verdict, a table and a plot."""

from dataclasses import asdict

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from rich.box import SIMPLE_HEAD
from rich.table import Column, Table

from temporal_smoothing.evaluation.plots import new_plot
from temporal_smoothing.evaluation.tuning import STEPS, Trial, Tuning


def verdict(tuning: Tuning) -> str:
    start, best, frames = tuning.start, tuning.best, tuning.excerpt.frames
    if best is start:
        return f"Nothing was clearly better on {frames} frames, so the settings stay as they were."
    change = f"{_measure(tuning)} goes from {start.miou:.2f} to {best.miou:.2f}"
    mended = tuning.exceeds_classifier(start) and not tuning.exceeds_classifier(best)
    phantoms = ", with no more phantoms than the classifier" if mended else ""
    return f"Tuned on {frames} frames: {change}{phantoms}."


def trials_table(tuning: Tuning) -> Table:
    headers = *STEPS, _measure(tuning), "flicker", "delay, ms", "phantoms"
    table = Table(
        *(Column(header, justify="right") for header in headers),
        "",
        box=SIMPLE_HEAD,
        padding=(0, 0, 0, 1),
    )
    for trial in tuning.trials.values():
        values = [f"{getattr(trial.settings, name):g}" for name in STEPS]
        figures = [f"{trial.miou:.2f}%", f"{trial.flicker:.2f}%", f"{trial.delay:.1f}"]
        figures.append(f"x{trial.phantoms.over(tuning.excerpt.classifier_phantoms).pixels:.2f}")
        cells = ["-" if "nan" in text else text for text in (*values, *figures)]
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
    figure.colorbar(dots, label=f"{_measure(tuning)}, %")
    for trial in _far_apart([tuning.best, *trials], axes):
        name = _changes(trial, tuning)
        axes.annotate(name, (trial.delay, trial.flicker), (9, 3), "data", "offset points", size=8)
    best = tuning.best
    axes.scatter(best.delay, best.flicker, 240, "none", edgecolors="#c22536", label="chosen")
    if any(map(tuning.is_late, trials)):
        axes.axvline(tuning.max_delay, color="#8a929c", linestyle=":", label="most delay allowed")
    if any(map(tuning.is_unsteady, trials)):
        axes.axhline(
            tuning.max_flicker, color="#8a929c", dashes=(6, 3), label="most flicker allowed"
        )
    if ruled_out := [(each.delay, each.flicker) for each in trials if tuning.adds_phantoms(each)]:
        axes.scatter(
            *zip(*ruled_out, strict=True), marker="x", color="#c22536", label="adds phantoms"
        )
    axes.margins(0.12)
    axes.set_title(verdict(tuning), size=9, loc="left")
    axes.legend(frameon=False)
    return figure


def _far_apart(trials: list[Trial], axes: Axes) -> list[Trial]:
    """The trials whose captions can be drawn without overlapping."""
    width, height = axes.dataLim.width / 5, axes.dataLim.height / 30
    named: list[Trial] = []
    for trial in trials:
        gaps = (
            (abs(trial.delay - each.delay), abs(trial.flicker - each.flicker)) for each in named
        )
        if not any(across <= width and up <= height for across, up in gaps):
            named.append(trial)
    return named


def _measure(tuning: Tuning) -> str:
    return "mIoU" if tuning.excerpt.has_truth else "agreement"


def _changes(trial: Trial, tuning: Tuning) -> str:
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
        "phantoms": tuning.adds_phantoms(trial),
    }
    return ", ".join(fact for fact, holds in facts.items() if holds)
