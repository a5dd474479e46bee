"""Per-pixel functions on one pixel's probabilities, which start at an index of a flat row.

Stores spill past the pixel's last class, so a row must be written from left to right.
"""

import numpy as np

from temporal_smoothing.kernels.compute import inlined
from temporal_smoothing.kernels.lane_math import (
    WIDTH,
    Floats,
    Real,
    filled,
    first,
    floats_at,
    larger,
    total,
)
from temporal_smoothing.kernels.lanes import store_within, where

# Labels inside the package are uint16 channel numbers, or one of these.
NO_EVIDENCE = 65534
NO_CLASS = 65535  # "none of these", which has whatever the probabilities lack of 1


def any_unknown(labels: np.ndarray) -> bool:
    return bool(labels.max() >= NO_EVIDENCE and (labels == NO_EVIDENCE).any())


@inlined
def classes_at(row: np.ndarray, start: int, k: int, classes: int) -> Floats:
    """Classes k to k + 7, with zeros past the last."""
    return where(first(classes - k), floats_at(row, start + k), filled(0))


@inlined
def likeliest(row: np.ndarray, start: int, classes: int, guess: int) -> int:
    """The label. A guess that has over one half saves the search, and most guesses do."""
    if guess < classes and row[np.uint64(start + guess)] > np.float32(0.501):
        return guess
    label, best, rest = 0, np.float32(-1), np.float32(1)
    for k in range(classes):
        probability = row[np.uint64(start + k)]  # unsigned, or numba checks for a negative index
        rest -= probability
        if probability > best:
            label, best = k, probability
    return NO_CLASS if rest > best else label


@inlined
def probability_of(row: np.ndarray, start: int, classes: int, label: int) -> Real:
    if label != NO_CLASS:
        return row[np.uint64(start + label)]
    rest = np.float32(1)
    for k in range(classes):
        rest -= row[np.uint64(start + k)]
    return rest


@inlined
def make_legal(row: np.ndarray, start: int, classes: int, sums: Floats, kept: Floats) -> None:
    """Clip overshoot to 0 and rescale, "none of these" included.

    `sums` adds up the pixel's values, and `kept` those above 0.
    """
    scale = np.float32(1) / (total(kept) + max(np.float32(1) - total(sums), np.float32(0)))
    for k in range(0, classes, WIDTH):
        store_within(row, start + k, larger(floats_at(row, start + k), filled(0)) * scale)
