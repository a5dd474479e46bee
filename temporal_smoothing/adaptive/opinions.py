"""New and old probabilities on the gate's grid, and where they need a decision."""

from typing import NamedTuple

import numpy as np

from temporal_smoothing.kernels.compute import lean_kernel
from temporal_smoothing.kernels.distributions import NO_CLASS, NO_EVIDENCE, probability_of
from temporal_smoothing.kernels.lane_math import WIDTH, filled, floats_at, smaller
from temporal_smoothing.kernels.lanes import converted, scratch, store_within, where
from temporal_smoothing.kernels.resample import read_only
from temporal_smoothing.kernels.tiles import label_tile, padded, read_tile

SURE = 0.6  # the probability from which an opinion counts as settled


class Opinions(NamedTuple):
    new: np.ndarray
    old: np.ndarray  # the history, warped
    proposed: np.ndarray  # the label of `new`
    held: np.ndarray  # the label of `old`
    areas: np.ndarray  # each class's share of `new`, and last that of "none of these"
    contested: np.ndarray  # flat indices

    @classmethod
    def of(cls, new: np.ndarray, old: np.ndarray) -> "Opinions":
        """Cells are contested unless both are sure of one label, there and in the four beside.

        That leaves about a quarter of them, and only those cost a decision.
        """
        new, old = read_only(new), read_only(old)
        proposed, held, agreed = np.empty((3, *new.shape[:2]), np.uint16)
        areas, cells = np.zeros(new.shape[2] + 1, np.float32), np.empty(agreed.size, np.int64)
        _compare(new, old, proposed, held, agreed)
        _measure_areas(new, areas)
        return cls(new, old, proposed, held, areas, cells[: _list_contested(agreed, cells)])


@lean_kernel
def _compare(
    new: np.ndarray, old: np.ndarray, proposed: np.ndarray, held: np.ndarray, agreed: np.ndarray
) -> None:
    rows, columns, classes = new.shape
    tile = scratch(WIDTH * padded(classes))
    for y in range(rows):
        for x in range(0, columns, WIDTH):
            read_tile(new.reshape(-1), y * columns + x, classes, tile)
            new_peaks = label_tile(tile, classes, proposed[y], x)[0]
            read_tile(old.reshape(-1), y * columns + x, classes, tile)
            old_peaks = label_tile(tile, classes, held[y], x)[0]
            labels, unsure = floats_at(proposed[y], x), filled(NO_EVIDENCE)
            sure = where(smaller(new_peaks, old_peaks) > SURE, labels, unsure)
            shared = where(floats_at(held[y], x) == labels, sure, unsure)
            store_within(agreed[y], x, converted(shared, np.uint16))


@lean_kernel
def _measure_areas(probabilities: np.ndarray, areas: np.ndarray) -> None:
    sample, classes = probabilities[::2, ::4], probabilities.shape[2]
    share = np.float32(classes / sample.size)
    for row in sample:
        for cell in row:
            for k in range(classes):
                areas[k] += share * cell[k]
    areas[classes] = max(probability_of(areas, 0, classes, NO_CLASS), 0)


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
