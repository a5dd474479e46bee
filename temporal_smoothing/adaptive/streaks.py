"""How long the classifier has given each pixel its label."""

from typing import NamedTuple

import numpy as np

from temporal_smoothing.kernels.compute import inlined, lean_kernel
from temporal_smoothing.kernels.lane_math import WIDTH, Floats, filled, floats_at, larger
from temporal_smoothing.kernels.lanes import load_within, store_within, where
from temporal_smoothing.kernels.resample import neighbours
from temporal_smoothing.warp import Warp

PATIENCE = 0.25  # seconds after which a label that the classifier keeps giving wins


class Streaks(NamedTuple):
    labels: np.ndarray  # the classifier's own
    seconds: np.ndarray

    def extended(self, labels: np.ndarray, warp: Warp, elapsed: float) -> "Streaks":
        """A streak follows the flow or stays in place: the flow may not see what it is about."""
        now = Streaks(labels, np.empty(labels.shape, np.float32))
        _extend(*self, *now, *warp, elapsed)
        return now


@lean_kernel
def _extend(
    old_labels: np.ndarray,
    old_seconds: np.ndarray,
    labels: np.ndarray,
    seconds: np.ndarray,
    offsets: np.ndarray,
    run: int,
    elapsed: float,
) -> None:
    rows, columns = labels.shape
    for y in range(rows):
        for index in range(offsets.shape[1]):
            x = index * run
            i = neighbours(y + offsets[y, index, 1] + 0.5, rows)[0]
            j = neighbours(x + offsets[y, index, 0] + 0.5, columns)[0]
            said = load_within(labels[y], x, WIDTH)
            moved = _continued(said, old_labels[i], old_seconds[i], j, elapsed)
            stayed = _continued(said, old_labels[y], old_seconds[y], x, elapsed)
            store_within(seconds[y], x, larger(moved, stayed))


@inlined
def _continued(
    said: Floats, labels: np.ndarray, seconds: np.ndarray, x: int, elapsed: float
) -> Floats:
    return where(load_within(labels, x, WIDTH) == said, floats_at(seconds, x) + elapsed, filled(0))
