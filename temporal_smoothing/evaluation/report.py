"""Writes report.json and report.html."""

import json
from pathlib import Path

import cv2
import numpy as np

from temporal_smoothing.classes import Classes
from temporal_smoothing.evaluation import plots, tables
from temporal_smoothing.evaluation.comparison import PER_FRAME, Comparison
from temporal_smoothing.evaluation.examples import Example
from temporal_smoothing.evaluation.page import write_page
from temporal_smoothing.evaluation.truth import UNLABELLED
from temporal_smoothing.overlay import tinted

_FIXED, _BROKEN, _CHANGED = (110, 220, 40), (70, 60, 255), (40, 200, 255)  # BGR


def write_report(comparison: Comparison, folder: Path) -> None:
    summary, classes = comparison.summary(), comparison.classes
    (folder / "report.json").write_text(json.dumps(summary, indent=1, allow_nan=False) + "\n")

    write_page(
        folder / "report.html",
        __package__,
        "report.html",
        **summary,
        summary=summary,
        tables=tables,
        plots=plots,
        heat=_heat_maps(comparison),
        best=[(example, _panels(example, classes)) for example in comparison.best.kept],
        worst=[(example, _panels(example, classes)) for example in comparison.worst.kept],
        legend=_legend(comparison),
    )


def _heat_maps(comparison: Comparison) -> dict[str, np.ndarray]:
    """Where each method's labels flicker, all on the scale of the classifier's own."""
    heats = {
        method: cv2.GaussianBlur(card.flicker.heat.astype(np.float32), (0, 0), 1.5)
        for method, card in comparison.cards.items()
    }
    hottest = max(float(np.percentile(heats[PER_FRAME], 99.5)), 1)
    backdrop = _dimmed(comparison.backdrop) // 2
    return {
        method: cv2.add(
            cv2.applyColorMap(cv2.convertScaleAbs(heat, alpha=255 / hottest), cv2.COLORMAP_INFERNO),
            backdrop,
        )
        for method, heat in heats.items()
    }


def _panels(example: Example, classes: Classes) -> list[np.ndarray]:
    """Before, after, their difference and, if there is one, the truth."""
    difference, changed = _dimmed(example.image), example.before != example.after
    shown = [example.before, example.after]
    difference[changed] = _CHANGED
    if (truth := example.truth) is not None:
        changed &= truth != UNLABELLED
        difference[changed & (example.after == truth)] = _FIXED
        difference[changed & (example.before == truth)] = _BROKEN
        shown.append(truth)
    return [*(tinted(example.image, labels, classes) for labels in shown), difference]


def _legend(comparison: Comparison) -> list[tuple[str, str]]:
    """The name and CSS colour of each class that the examples show."""
    shown: set[int] = set()
    for example in (*comparison.best.kept, *comparison.worst.kept):
        for labels in (example.before, example.after, example.truth):
            if labels is not None:
                shown.update(np.unique(labels[labels < np.iinfo(labels.dtype).max]).tolist())
    palette = comparison.classes.palette(max(shown, default=0) + 1)[:, ::-1]
    return [
        (comparison.classes.name(at), f"#{palette[at].tobytes().hex()}") for at in sorted(shown)
    ]


def _dimmed(image: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) // 2, cv2.COLOR_GRAY2BGR)
