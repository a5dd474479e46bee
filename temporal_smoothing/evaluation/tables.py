"""The tables of `evaluate`, which the terminal and the page both show."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from rich import box, table
from rich.text import Text

from temporal_smoothing.evaluation.comparison import PER_FRAME

Figures = dict[str, Any]  # a method's entry in the summary, or one class's part of that

_NOTABLE_CHANGE = 0.1  # of a figure that is neither good nor bad in itself
_TERMINAL_STYLES = {"better": "green", "worse": "red", "notable": "bold yellow", "": "dim"}


@dataclass(frozen=True)
class Cell:
    text: str
    change: str = ""  # against the classifier alone
    verdict: str = ""  # better, worse or notable


@dataclass(frozen=True)
class Row:
    title: str
    cells: list[Cell]
    meaning: str = ""


@dataclass(frozen=True)
class Table:
    title: str
    columns: list[str]
    rows: list[Row]

    def for_terminal(self) -> table.Table:
        drawn = table.Table(self.title, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for column in self.columns:
            drawn.add_column(column, justify="right")
        for row in self.rows:
            texts = [Text(cell.text) for cell in row.cells]
            for text, cell in zip(texts, row.cells, strict=True):
                text.append(cell.change and f" ({cell.change})", _TERMINAL_STYLES[cell.verdict])
            drawn.add_row(Text(row.title), *texts)
        return drawn


def main_table(summary: dict[str, Any]) -> Table:
    """A column for each method, and a row for each measure that could be taken."""
    base, methods = summary["methods"][PER_FRAME], summary["methods"].values()
    rows = [
        Row(title, [cell(each, {} if each is base else base) for each in methods], meaning)
        for title, meaning, cell in _MAIN_ROWS
    ]
    measured = [row for row in rows if any(cell.text != "-" for cell in row.cells)]
    return Table("", list(summary["methods"]), measured)


def presence_tables(summary: dict[str, Any]) -> list[Table]:
    """For each method: how much of each class it shows."""
    return _class_tables(summary, _PRESENCE_COLUMNS, lambda _: True)


def phantom_tables(summary: dict[str, Any]) -> list[Table]:
    """For each method: the phantoms and misses of each small class."""
    columns = _PHANTOM_COLUMNS | (_MISS_COLUMNS if summary["truth"] else {})
    return _class_tables(summary, columns, lambda figures: figures["small"])


def compared(value: float | None, base: float | None, digits: int = 2, sign: int = 1) -> Cell:
    """A figure with its difference from the base. More is better, or with `sign` -1 less."""
    if value is None or base is None:
        return Cell("-" if value is None else f"{value:.{digits}f}")
    gain = round(value - base, digits) or 0.0
    return Cell(f"{value:.{digits}f}", f"{gain:+.{digits}f}", _verdict(sign * gain))


def _class_tables(
    summary: dict[str, Any],
    columns: dict[str, Callable[[Figures, Figures], Cell]],
    is_listed: Callable[[Figures], bool],
) -> list[Table]:
    base, tables = summary["methods"][PER_FRAME]["presence"], []
    for method, figures in summary["methods"].items():
        rows = [
            Row(own["name"], [cell(own, before) for cell in columns.values()])
            for own, before in zip(figures["presence"], base, strict=True)
            if is_listed(own)
        ]
        if rows and method != PER_FRAME:
            tables.append(Table(method, list(columns), rows))
    return tables


def _verdict(gain: float) -> str:
    return "better" if gain > 0 else "worse" if gain < 0 else ""


def _with_ratio(value: float | None, ratio: float | None, digits: int = 2) -> Cell:
    """A figure of which less is better."""
    if value is None or ratio is None:
        return compared(value, None, digits)
    return Cell(f"{value:.{digits}f}", f"x{ratio:.2f}", _verdict(round(1 - ratio, 2)))


def _relative(value: float | None, base: float | None, digits: int = 2) -> Cell:
    if value and base == 0:
        return Cell(f"{value:.{digits}f}", "new", "worse")
    return _with_ratio(value, value / base if value is not None and base else None, digits)


def _neutral(cell: Cell, value: float, base: float) -> Cell:
    """Without truth a change is neither better nor worse, but a large one deserves a look."""
    return replace(cell, verdict="notable" if abs(value - base) > _NOTABLE_CHANGE * base else "")


def _worst_class(figures: Figures, base: Figures) -> Cell:
    pairs = zip(figures["classes"], base.get("classes", ()), strict=False)
    worst = min(pairs, key=lambda pair: pair[0]["iou"] - pair[1]["iou"], default=None)
    if worst is None:
        return Cell("-")
    return replace(compared(worst[0]["iou"], worst[1]["iou"]), text=worst[0]["name"])


def _phantoms(figures: Figures, base: Figures, unit: str, digits: int) -> Cell:
    ratio = figures["phantom_ratios"][unit] if base else None
    return _with_ratio(figures[f"phantom_{unit}"], ratio, digits)


def _worst_phantoms(figures: Figures, base: Figures) -> Cell:
    ratio = figures["phantom_ratios"]["worst_class"]
    return Cell(f"x{ratio:.2f}" if base and ratio is not None else "-")


_MAIN_ROWS: tuple[tuple[str, str, Callable[[Figures, Figures], Cell]], ...] = (
    (
        "mIoU, %",
        "Overlap with the truth, averaged over its classes.",
        lambda own, base: compared(own["miou"], base.get("miou")),
    ),
    (
        "Accuracy, %",
        "Labelled pixels that are right.",
        lambda own, base: compared(own["accuracy"], base.get("accuracy")),
    ),
    ("Worst class, IoU", "The class that gained least or lost most.", _worst_class),
    (
        "Phantom pixels",
        "Pixels in a frame that are given a small class far from any true pixel of it. "
        "The ratio is the geometric mean over those classes.",
        lambda own, base: _phantoms(own, base, "pixels", 0),
    ),
    (
        "Worst class, phantoms",
        "The largest ratio of phantom pixels in any one of those classes.",
        _worst_phantoms,
    ),
    (
        "Phantom regions",
        "Whole regions in a frame that are such phantoms.",
        lambda own, base: _phantoms(own, base, "regions", 2),
    ),
    (
        "Missed regions, %",
        "True regions of small classes with no label of their class nearby.",
        lambda own, base: compared(own["missed_regions"], base.get("missed_regions"), 1, -1),
    ),
    (
        "Flicker, %",
        "Tracked pixels whose label changes from one frame to the next.",
        lambda own, base: _relative(own["flicker"], base.get("flicker")),
    ),
    (
        "Steady flicker, %",
        "Flicker of only those pixels whose true class stays.",
        lambda own, base: _relative(own["steady_flicker"], base.get("steady_flicker")),
    ),
    (
        "Delay, ms",
        "How much later than the classifier a lasting change shows, on average.",
        lambda own, _: compared(own["delay_ms"], None, 0),
    ),
    (
        "Missed changes, %",
        "Lasting changes that still do not show after half a second.",
        lambda own, _: compared(own["missed"], None, 1),
    ),
    (
        "Pixels changed, %",
        "Where the label differs from the classifier's own.",
        lambda own, _: compared(own["changed"], None),
    ),
    (
        "Right where changed, %",
        "Accuracy on the changed pixels, against the classifier's on the same pixels.",
        lambda own, _: compared(own["changed_accuracy_after"], own["changed_accuracy_before"], 1),
    ),
    (
        "Confidence, AUC",
        "How well confidence tells right labels from wrong ones; 0.5 is chance. "
        "The classifier's confidence is its top probability.",
        lambda own, base: compared(own["confidence_auc"], base.get("confidence_auc"), 3),
    ),
)

_PRESENCE_COLUMNS: dict[str, Callable[[Figures, Figures], Cell]] = {
    "area, %": lambda own, base: _neutral(
        _relative(own["area"], base["area"], 3), own["area"], base["area"]
    ),
    "regions a frame": lambda own, base: _neutral(
        _relative(own["regions"], base["regions"]), own["regions"], base["regions"]
    ),
    "in frames, %": lambda own, base: _neutral(
        compared(own["frames"], base["frames"], 1), own["frames"], base["frames"]
    ),
}

_PHANTOM_COLUMNS: dict[str, Callable[[Figures, Figures], Cell]] = {
    "phantom pixels": lambda own, base: _relative(own["phantom_pixels"], base["phantom_pixels"], 1),
    "phantom regions": lambda own, base: _relative(own["phantom_regions"], base["phantom_regions"]),
}

_MISS_COLUMNS: dict[str, Callable[[Figures, Figures], Cell]] = {
    "missed regions, %": lambda own, base: compared(
        own["missed_regions"], base["missed_regions"], 1, -1
    ),
}
