"""New and old probabilities on the gate's grid, and where they need a decision."""

from math import ceil
from typing import NamedTuple

import numpy as np

from temporal_smoothing.kernels.compute import lean_kernel
from temporal_smoothing.kernels.distributions import NO_EVIDENCE
from temporal_smoothing.kernels.lane_math import WIDTH, filled, floats_at, smaller, store_floats
from temporal_smoothing.kernels.lanes import where
from temporal_smoothing.kernels.memory import flattened, scratch
from temporal_smoothing.kernels.resample import read_only
from temporal_smoothing.kernels.tiles import label_tile, padded, read_tile
from temporal_smoothing.kernels.workers import Block, Workers

SURE = 0.6  # the probability from which an opinion counts as settled


class Opinions(NamedTuple):
    new: np.ndarray
    old: np.ndarray  # the history, warped
    proposed: np.ndarray  # the label of `new`
    held: np.ndarray  # the label of `old`
    areas: np.ndarray  # each class's share of `new`, and last that of "none of these"
    contested: np.ndarray  # flat indices

    @classmethod
    def of(cls, new: np.ndarray, old: np.ndarray, workers: Workers) -> "Opinions":
        """Cells are contested unless both are sure of one label, there and in the four beside.

        That leaves about a quarter of them, and only those cost a decision.
        """
        new, old, (rows, columns, classes) = read_only(new), read_only(old), new.shape
        proposed, held, agreed = (workers.empty((rows, columns), np.uint16) for _ in range(3))
        sums = workers.empty((ceil(rows / 2), classes))
        workers.cover(_compare, new.shape, new, old, proposed, held, agreed)
        workers.cover(_sum_rows, sums.shape, new, sums)
        areas = np.asarray(sums).sum(axis=0) / np.float32(len(sums) * ceil(columns / 4))
        cells = np.empty(rows * columns, np.uint32)
        areas = np.append(areas, np.float32(max(1 - areas.sum(), 0)))
        contested = cells[: _list_contested(np.asarray(agreed), cells)]
        return cls(new, old, proposed, held, workers.placed(areas), workers.placed(contested))


@lean_kernel
def _compare(
    block: Block,
    new: np.ndarray,
    old: np.ndarray,
    proposed: np.ndarray,
    held: np.ndarray,
    agreed: np.ndarray,
) -> None:
    _, columns, classes = new.shape
    tile = scratch(WIDTH * padded(classes))
    for y in range(block.top, block.bottom):
        for x in range(block.left, block.right, WIDTH):
            read_tile(flattened(new), y * columns + x, classes, tile)
            new_peaks = label_tile(tile, classes, proposed[y], x)[0]
            read_tile(flattened(old), y * columns + x, classes, tile)
            old_peaks = label_tile(tile, classes, held[y], x)[0]
            labels, unsure = floats_at(proposed[y], x), filled(NO_EVIDENCE)
            sure = where(smaller(new_peaks, old_peaks) > SURE, labels, unsure)
            store_floats(agreed[y], x, where(floats_at(held[y], x) == labels, sure, unsure))


@lean_kernel
def _sum_rows(block: Block, probabilities: np.ndarray, sums: np.ndarray) -> None:
    """Every fourth cell of every other row is enough. The block's columns are classes."""
    (_, columns, classes), flat = probabilities.shape, flattened(probabilities)
    for y in range(block.top, block.bottom):
        for k in range(block.left, block.right, WIDTH):
            summed = filled(0)
            for x in range(0, columns, 4):
                summed = summed + floats_at(flat, (2 * y * columns + x) * classes + k)
            store_floats(sums[y], k, summed)


@lean_kernel
def _list_contested(agreed: np.ndarray, cells: np.ndarray) -> int:
    (rows, columns), count = agreed.shape, np.uint64(0)
    for y in range(rows):
        above, row, below = agreed[max(y - 1, 0)], agreed[y], agreed[min(y + 1, rows - 1)]
        for x in range(columns):
            left, label, right = row[max(x - 1, 0)], row[x], row[min(x + 1, columns - 1)]
            others = (left ^ label) | (right ^ label) | (above[x] ^ label) | (below[x] ^ label)
            cells[count] = y * columns + x
            count += np.uint64((others != 0) | (label == NO_EVIDENCE))  # with no branch to miss
    return int(count)
