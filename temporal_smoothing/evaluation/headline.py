"""The main table, which the terminal and the page both show."""

from dataclasses import dataclass, replace
from typing import Any

from rich.box import SIMPLE_HEAD
from rich.table import Table
from rich.text import Text

from temporal_smoothing.evaluation.comparison import PER_FRAME

Figures = dict[str, Any]  # one method's entry in the summary


@dataclass(frozen=True)
class Cell:
    text: str
    change: str = ""  # against the classifier alone
    verdict: str = ""  # "better" or "worse"


@dataclass(frozen=True)
class Row:
    title: str
    meaning: str
    cells: list[Cell]


def compared(value: float | None, base: float | None, digits: int = 2) -> Cell:
    """A figure of which more is better."""
    if value is None or base is None:
        return Cell("-" if value is None else f"{value:.{digits}f}")
    gain = round(value - base, digits) or 0.0
    return Cell(f"{value:.{digits}f}", f"{gain:+.{digits}f}", _verdict(gain))


def headline(summary: dict[str, Any]) -> list[Row]:
    """The rows that could be measured, with a cell for each method."""
    base, methods = summary["methods"][PER_FRAME], summary["methods"].values()
    rows = [
        Row(title, meaning, [cell(each, {} if each is base else base) for each in methods])
        for title, meaning, cell in _ROWS
    ]
    return [row for row in rows if any(cell.text != "-" for cell in row.cells)]


def terminal_table(summary: dict[str, Any]) -> Table:
    table = Table("", box=SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for method in summary["methods"]:
        table.add_column(method, justify="right")
    colours = {"better": "green", "worse": "red", "": "dim"}
    for row in headline(summary):
        texts = [Text(cell.text) for cell in row.cells]
        for text, cell in zip(texts, row.cells, strict=True):
            text.append(cell.change and f" ({cell.change})", colours[cell.verdict])
        table.add_row(row.title, *texts)
    return table


def _verdict(gain: float) -> str:
    return "better" if gain > 0 else "worse" if gain < 0 else ""


def _flicker(value: float | None, base: float | None) -> Cell:
    if value is None or not base:
        return compared(value, None)
    return Cell(f"{value:.2f}", f"x{value / base:.2f}", _verdict(round(1 - value / base, 2)))


def _worst_class(figures: Figures, base: Figures) -> Cell:
    pairs = zip(figures["classes"], base.get("classes", ()), strict=False)
    worst = min(pairs, key=lambda pair: pair[0]["iou"] - pair[1]["iou"], default=None)
    if worst is None:
        return Cell("-")
    return replace(compared(worst[0]["iou"], worst[1]["iou"]), text=worst[0]["name"])


_ROWS: tuple[tuple[str, str, Any], ...] = (
    (
        "mIoU, %",
        "Overlap with the truth, averaged over its classes.",
        lambda each, base: compared(each["miou"], base.get("miou")),
    ),
    (
        "Accuracy, %",
        "Labelled pixels that are right.",
        lambda each, base: compared(each["accuracy"], base.get("accuracy")),
    ),
    ("Worst class, IoU", "The class that gained least or lost most.", _worst_class),
    (
        "Flicker, %",
        "Tracked pixels whose label changes from one frame to the next.",
        lambda each, base: _flicker(each["flicker"], base.get("flicker")),
    ),
    (
        "Steady flicker, %",
        "The same, only where the true class stays.",
        lambda each, base: _flicker(each["steady_flicker"], base.get("steady_flicker")),
    ),
    (
        "Delay, ms",
        "How much later than the classifier a lasting change shows, on average.",
        lambda each, _: compared(each["delay_ms"], None, 0),
    ),
    (
        "Missed changes, %",
        "Lasting changes that still do not show after half a second.",
        lambda each, _: compared(each["missed"], None, 1),
    ),
    (
        "Pixels changed, %",
        "Where the label differs from the classifier's own.",
        lambda each, _: compared(each["changed"], None),
    ),
    (
        "Right where changed, %",
        "Accuracy on those pixels, against the classifier's on the same ones.",
        lambda each, _: compared(
            each["changed_accuracy_after"], each["changed_accuracy_before"], 1
        ),
    ),
    (
        "Confidence, AUC",
        "How well confidence tells right labels from wrong (0.5 is chance), against the "
        "classifier's own top probability for its own labels.",
        lambda each, base: compared(each["confidence_auc"], base.get("confidence_auc"), 3),
    ),
)
