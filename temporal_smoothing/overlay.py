"""Labels drawn over their image, with a legend."""

from functools import lru_cache

import cv2
import numpy as np

from temporal_smoothing.classes import Classes
from temporal_smoothing.errors import InputError
from temporal_smoothing.limits import MAX_CLASSES

_TINT = 0.55
_MOST_LEGEND_ENTRIES = 20
_LONGEST_NAME = 24
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_BACKGROUND, _TEXT = 24, (240, 240, 240)


def overlay(image: np.ndarray, labels: np.ndarray, classes: Classes) -> np.ndarray:
    """A new BGR image of the same size, with the legend along its top."""
    picture = tinted(image, labels, classes)
    _draw_legend(picture, labels, classes)
    return picture


def side_by_side(
    image: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
    classes: Classes,
    titles: tuple[str, str] = ("per frame", "smoothed"),
) -> np.ndarray:
    """Two label images over one frame: BGR, twice as wide, with one legend."""
    halves = [tinted(image, labels, classes) for labels in (before, after)]
    for half, title in zip(halves, titles, strict=True):
        caption = _strip(((title, None),), half.shape[1], _line_height(half) * 5 // 4)
        if 4 * len(caption) <= len(half):
            half[-len(caption) :] = caption
    picture = cv2.hconcat(halves)
    _draw_legend(picture, after, classes)
    return picture


def tinted(image: np.ndarray, labels: np.ndarray, classes: Classes) -> np.ndarray:
    """The image (BGR or grey) tinted by class. Unlabelled pixels keep their own colour."""
    if labels.shape != image.shape[:2] or labels.dtype not in (np.uint8, np.uint16):
        raise InputError(
            f"The labels are {labels.dtype} {labels.shape}: "
            f"pass uint8 or uint16 of the image's shape {image.shape[:2]}."
        )
    if image.shape[2:] != (3,):
        image = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
    if labels.dtype == np.uint8:
        colours = cv2.applyColorMap(labels, _palette(classes, 256)[:, None])
    else:
        colours = _palette(classes, MAX_CLASSES).take(labels, axis=0, mode="clip")
    picture = cv2.addWeighted(colours, _TINT, image, 1 - _TINT, 0, dst=colours)
    unlabelled = labels == np.iinfo(labels.dtype).max
    return cv2.copyTo(image, unlabelled.view(np.uint8), picture) if unlabelled.any() else picture


_palette = lru_cache(8)(Classes.palette)


def _draw_legend(picture: np.ndarray, labels: np.ndarray, classes: Classes) -> None:
    palette = _palette(classes, 256 if labels.dtype == np.uint8 else MAX_CLASSES)
    shown = _legend_labels(labels, classes)
    entries = tuple((classes.name(label), tuple(palette[label].tolist())) for label in shown)
    legend = _strip(entries, picture.shape[1], _line_height(picture))
    if 3 * len(legend) <= len(picture):  # a thumbnail has no room for one
        picture[: len(legend)] = legend


def _legend_labels(labels: np.ndarray, classes: Classes) -> list[int]:
    """Every class if there are few, so that the legend never changes. Else the largest in view."""
    if 0 < len(classes) <= _MOST_LEGEND_ENTRIES:
        return list(range(len(classes)))
    sample = labels[::4, ::4]
    areas = np.bincount(sample[sample < min(np.iinfo(labels.dtype).max, MAX_CLASSES)])
    largest = np.argsort(-areas, kind="stable")[:_MOST_LEGEND_ENTRIES]
    return sorted(largest[areas[largest] > 0].tolist())


def _line_height(picture: np.ndarray) -> int:
    return max(min(picture.shape[:2]) // 28, 16)


@lru_cache(32)
def _strip(
    entries: tuple[tuple[str, tuple[int, ...] | None], ...], width: int, line: int
) -> np.ndarray:
    """A strip of texts, each after a swatch of its colour if it has one, on one or more lines."""
    scale, thickness, gap = line / 42, max(line // 24, 1), line // 4
    lines: list[np.ndarray] = []
    left = width
    for text, colour in entries:
        text = text if len(text) <= _LONGEST_NAME else text[: _LONGEST_NAME - 2] + ".."
        indent = line - gap if colour else 0
        length = indent + cv2.getTextSize(text, _FONT, scale, thickness)[0][0]
        if left + length > width:
            lines.append(np.full((line, width, 3), _BACKGROUND, np.uint8))
            left = gap
        if colour:
            cv2.rectangle(lines[-1], (left, gap), (left + 2 * gap, line - gap), colour, cv2.FILLED)
        origin = left + indent, line - gap
        cv2.putText(lines[-1], text, origin, _FONT, scale, _TEXT, thickness, cv2.LINE_AA)
        left += length + 2 * gap
    return np.vstack(lines) if lines else np.empty((0, width, 3), np.uint8)
