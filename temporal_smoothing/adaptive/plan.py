"""The gate's decisions, stretched to the width of the scores. The blend does the height."""

from typing import NamedTuple

import numpy as np

from temporal_smoothing.adaptive.neighbours import Shifts
from temporal_smoothing.kernels.compute import inlined, lean_kernel
from temporal_smoothing.kernels.lane_math import (
    WIDTH,
    Floats,
    counting_from,
    filled,
    larger,
    smaller,
)
from temporal_smoothing.kernels.lanes import store
from temporal_smoothing.kernels.resample import centre_on
from temporal_smoothing.kernels.tiles import plane, set_plane
from temporal_smoothing.kernels.workers import Block, Workers


class Plan(NamedTuple):
    """With the rows of the gate's grid, and the scores' columns in runs of eight."""

    keep: np.ndarray  # rows x columns: history's share
    is_shifted: np.ndarray  # rows x runs
    shifts: np.ndarray  # rows x runs x a tile, which only the shifted runs have filled

    @classmethod
    def of(
        cls, keep: np.ndarray, shifts: Shifts, columns: int, classes: int, workers: Workers
    ) -> "Plan":
        rows, runs = len(keep), -(-columns // WIDTH)
        plan = cls(
            workers.empty((rows, runs * WIDTH)),
            workers.empty((rows, runs), np.uint8),
            workers.empty((rows, runs, classes * WIDTH)),
        )
        workers.cover(
            _stretch, (rows, columns), keep, shifts, columns, plan, effort=2 + classes // 4
        )
        return plan


@lean_kernel
def _stretch(block: Block, keep: np.ndarray, shifts: Shifts, columns: int, plan: Plan) -> None:
    cells, classes = keep.shape[1], plan.shifts.shape[2] // WIDTH
    for y in range(block.top, block.bottom):
        for x in range(block.left, block.right, WIDTH):
            positions = counting_from(x + 0.5) * (cells / columns) - 0.5
            positions = smaller(larger(positions, filled(0)), filled(cells - 1))
            near = centre_on(x, columns, cells)[0], centre_on(x + WIDTH - 1, columns, cells)[1] + 1
            shares, tile, is_shifted = filled(0), plan.shifts[y, x // WIDTH], False
            for cell in range(*near):
                weights, slot = _nearness(positions, cell), shifts.slots[y, np.uint64(cell)]
                shares = shares + weights * keep[y, np.uint64(cell)]
                if slot:
                    for k in range(classes):
                        so_far = plane(tile, k) if is_shifted else filled(0)
                        set_plane(tile, k, so_far + weights * shifts.values[np.uint32(slot), k])
                    is_shifted = True
            store(plan.keep, (y, x), shares)
            plan.is_shifted[y, x // WIDTH] = is_shifted


@inlined
def _nearness(positions: Floats, cell: int) -> Floats:
    """The cell's weight in linear interpolation."""
    distances = positions - cell
    return larger(filled(1) - larger(distances, distances * -1), filled(0))
