"""Where the classifier has insisted for long enough, its scores replace the blend."""

import numpy as np

from temporal_smoothing.adaptive.streaks import PATIENCE, Streaks
from temporal_smoothing.kernels.compute import inlined, lean_kernel
from temporal_smoothing.kernels.lane_math import WIDTH, filled, floats_at
from temporal_smoothing.kernels.lanes import as_integer, set_bits, where


def deadline(elapsed: float) -> float:
    """The streak that wins, which is met at the frame nearest to PATIENCE but never the first."""
    return max(PATIENCE - elapsed / 2 - 1e-4, elapsed / 2)


@lean_kernel
def overrule(
    y: int,
    new: np.ndarray,
    streaks: Streaks,
    deadline: float,
    areas: np.ndarray,
    cell: int,
    fused: np.ndarray,
    labels: np.ndarray,
) -> None:
    """All that the blend may still do is let a rarer class keep the rim of a commoner one."""
    classes = new.shape[2]
    for start in range(0, labels.shape[1], WIDTH):
        due = where(floats_at(streaks.seconds[y], start) > deadline, 1, filled(0))
        gaps = floats_at(labels[y], start) - floats_at(streaks.labels[y], start)
        lanes = as_integer(due * gaps * gaps > 0)
        while lanes:
            x, lanes = start + set_bits(~lanes & (lanes - 1)), lanes & (lanes - 1)  # the lowest bit
            label, proposed = labels[y, x], streaks.labels[y, x]
            rarer = areas[min(label, classes)] < areas[min(proposed, classes)]
            if not (rarer and _is_rim(streaks.labels, y, x, label, cell)):
                labels[y, x] = proposed
                for k in range(classes):
                    fused[y, x, k] = new[y, x, k]


@lean_kernel
def _is_rim(said: np.ndarray, y: int, x: int, other: int, cell: int) -> bool:
    """Whether `other` is said one cell to a side, and this label for two cells the opposite way."""
    for down, across in ((0, cell), (0, -cell), (cell, 0), (-cell, 0)):
        behind = _said_at(said, y - down, x - across), _said_at(said, y - 2 * down, x - 2 * across)
        if behind[0] == behind[1] == said[y, x]:
            for aside in (0, 1, -1):  # straight ahead, and the two corners
                if _said_at(said, y + down + aside * across, x + across + aside * down) == other:
                    return True
    return False


@inlined
def _said_at(said: np.ndarray, y: int, x: int) -> int:
    return said[min(max(y, 0), said.shape[0] - 1), min(max(x, 0), said.shape[1] - 1)]
