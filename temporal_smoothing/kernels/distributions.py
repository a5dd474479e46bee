"""Per-pixel functions on one pixel's probabilities, which start at an index of a flat row."""

import numpy as np

from temporal_smoothing.kernels.compute import inlined
from temporal_smoothing.kernels.lane_math import (
    Floats,
    Real,
    filled,
    first,
    floats_at,
)
from temporal_smoothing.kernels.lanes import where

# Labels inside the package are uint16 channel numbers, or one of these.
NO_EVIDENCE = 65534
NO_CLASS = 65535  # "none of these", which has whatever the probabilities lack of 1


@inlined
def classes_at(row: np.ndarray, start: int, k: int, classes: int) -> Floats:
    """Classes k to k + 7, with zeros past the last."""
    return where(first(classes - k), floats_at(row, start + k), filled(0))


@inlined
def probability_of(row: np.ndarray, start: int, classes: int, label: int) -> Real:
    if label != NO_CLASS:
        return row[np.uint64(start + label)]  # unsigned, or numba checks for a negative index
    rest = np.float32(1)
    for k in range(classes):
        rest -= row[np.uint64(start + k)]
    return rest
