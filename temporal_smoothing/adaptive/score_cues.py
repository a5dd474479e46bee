"""What the scores say of a cell. No cue names a class, so one gate serves any classifier."""

from math import log

import numpy as np

from temporal_smoothing.adaptive.opinions import Opinions
from temporal_smoothing.kernels.compute import inlined
from temporal_smoothing.kernels.distributions import classes_at, probability_of
from temporal_smoothing.kernels.lane_math import WIDTH, Real, filled, total
from temporal_smoothing.kernels.memory import flattened

# The classifier proposes a label and history holds one. Each cue comes for both, in that order.
_PAIRED_CUES = (
    "new_probability",
    "old_probability",
    "new_support_near",
    "old_support_near",
    "new_support_far",
    "old_support_far",
    "area",
)
SCORE_CUES = (
    *(f"{cue}_of_{label}" for cue in _PAIRED_CUES for label in ("proposed", "held")),
    "overlap",
    "disagreement",
)
FAR = 3  # cells


@inlined
def fill_score_cues(opinions: Opinions, cells: np.ndarray, cues: np.ndarray) -> None:
    """Fill cues x cells for these flat indices."""
    new, old, proposed, held, areas, _ = opinions
    classes, flat_new, flat_old = new.shape[2], flattened(new), flattened(old)
    for index, cell in enumerate(cells):
        y, x = divmod(cell, np.uint32(new.shape[1]))
        near, far = _cross(new.shape, int(y), int(x), 1), _cross(new.shape, int(y), int(x), FAR)
        differ = proposed[y, x] != held[y, x]
        for which in range(1 + differ):
            label = held[y, x] if which else proposed[y, x]
            values = (
                probability_of(flat_new, cell * classes, classes, label),
                probability_of(flat_old, cell * classes, classes, label),
                _support(flat_new, near, classes, label),
                _support(flat_old, near, classes, label),
                _support(flat_new, far, classes, label),
                _support(flat_old, far, classes, label),
                log(areas[min(label, classes)] + np.float32(1e-3)) * np.float32(1 / 3)
                + np.float32(1),
            )
            for cue in range(len(values)):
                cues[2 * cue + which, index] = cues[2 * cue + 1, index] = values[cue]
        cues[-2, index] = _overlap(flat_new, flat_old, cell * classes, classes)
        cues[-1, index] = differ


@inlined
def _cross(shape: tuple[int, ...], y: int, x: int, reach: int) -> tuple[int, int, int, int]:
    """Where the four cells at this distance start."""
    rows, columns, classes = shape
    return (
        classes * (max(y - reach, 0) * columns + x),
        classes * (min(y + reach, rows - 1) * columns + x),
        classes * (y * columns + max(x - reach, 0)),
        classes * (y * columns + min(x + reach, columns - 1)),
    )


@inlined
def _support(flat: np.ndarray, starts: tuple[int, ...], classes: int, label: int) -> Real:
    summed = np.float32(0)
    for start in starts:
        summed += probability_of(flat, start, classes, label)
    return summed / np.float32(len(starts))


@inlined
def _overlap(new: np.ndarray, old: np.ndarray, start: int, classes: int) -> float:
    """The chance that labels drawn from the two agree."""
    products = new_sums = old_sums = filled(0)
    for k in range(0, classes, WIDTH):
        some_new, some_old = classes_at(new, start, k, classes), classes_at(old, start, k, classes)
        products = products + some_new * some_old
        new_sums, old_sums = new_sums + some_new, old_sums + some_old
    return total(products) + (np.float32(1) - total(new_sums)) * (np.float32(1) - total(old_sums))
