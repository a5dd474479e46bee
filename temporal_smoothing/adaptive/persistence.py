"""Where the classifier has insisted for long enough, its scores replace the blend."""

from typing import NamedTuple

import numpy as np

from temporal_smoothing.adaptive.streaks import PATIENCE, Streaks
from temporal_smoothing.kernels.compute import inlined, lean_kernel
from temporal_smoothing.kernels.lane_math import WIDTH, floats_at, lowest_bit
from temporal_smoothing.kernels.lanes import as_integer, load_within
from temporal_smoothing.kernels.workers import Block


class Deadline(NamedTuple):
    seconds: float  # the streak that wins
    areas: np.ndarray  # of each class in the whole frame, and last of "none of these"
    rim: int  # pixels

    @classmethod
    def of(cls, elapsed: float, areas: np.ndarray, cell: float) -> "Deadline":
        """It is met at the frame nearest to PATIENCE, but never the first."""
        return cls(max(PATIENCE - elapsed / 2 - 1e-4, elapsed / 2), areas, max(round(cell), 1))


@lean_kernel
def overrule(
    block: Block,
    y: int,
    new: np.ndarray,
    streaks: Streaks,
    deadline: Deadline,
    fused: np.ndarray,
    labels: np.ndarray,
) -> None:
    """All that the blend may still do is let a rarer class keep the rim of a commoner one."""
    classes, areas = new.shape[2], deadline.areas
    row, said, seconds = labels[y], streaks.labels[y], streaks.seconds[y]
    for start in range(block.left, block.right, WIDTH):
        lanes = as_integer(load_within(row, start, WIDTH) ^ load_within(said, start, WIDTH) > 0)
        if lanes:
            lanes &= as_integer(floats_at(seconds, start) > deadline.seconds)
        while lanes:
            x, lanes = start + lowest_bit(lanes), lanes & (lanes - 1)
            rarer = areas[min(row[x], classes)] < areas[min(said[x], classes)]
            if not (rarer and _is_rim(streaks.labels, y, x, row[x], deadline.rim)):
                row[x] = said[x]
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
