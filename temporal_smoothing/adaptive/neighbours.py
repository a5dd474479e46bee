"""What a contested cell takes from its eight neighbours, more from those that look like it."""

from typing import NamedTuple

import numpy as np

from temporal_smoothing.adaptive.opinions import Opinions
from temporal_smoothing.kernels.compute import inlined, lean_kernel
from temporal_smoothing.kernels.lane_math import (
    WIDTH,
    Floats,
    filled,
    first,
    floats_at,
    larger,
    largest,
)
from temporal_smoothing.kernels.lanes import store, where
from temporal_smoothing.kernels.resample import lerp

RING = (0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)
COLOUR_SCALE = 24  # the summed difference in B, G and R at which likeness is one half
LEAST_SHIFT = 0.01  # a smaller one hardly moves a boundary, and is not worth the work


class Shifts(NamedTuple):
    """What to add to the blend of new and old."""

    values: np.ndarray  # slots x classes, padded to whole lanes; slot 0 is all zeros
    slots: np.ndarray  # for each cell

    @classmethod
    def of(
        cls,
        opinions: Opinions,
        keep: np.ndarray,
        colours: np.ndarray,
        pulls: np.ndarray,
    ) -> "Shifts":
        """For the contested cells. `pulls` has a row towards all, and one towards the alike."""
        cells, classes = len(opinions.contested), opinions.new.shape[2]
        values = np.empty((cells + 1, classes + -classes % WIDTH), np.float32)
        values[0] = 0
        shifts = cls(values, np.zeros(keep.shape, np.int32))

        scratch = np.empty(len(RING), np.int64), np.empty(len(RING), np.float32)
        _fill(opinions, keep, colours, pulls, shifts, *scratch)
        return shifts


@lean_kernel
def _fill(
    opinions: Opinions,
    keep: np.ndarray,
    colours: np.ndarray,
    pulls: np.ndarray,
    shifts: Shifts,
    around: np.ndarray,
    weights: np.ndarray,
) -> None:
    new, old, shares = opinions.new.reshape(-1), opinions.old.reshape(-1), keep.reshape(-1)
    for index, cell in enumerate(opinions.contested):
        y, x = divmod(np.uint32(cell), np.uint32(keep.shape[1]))
        _weigh(colours, int(y), int(x), pulls[0, index], pulls[1, index], around, weights)
        size = _pull(
            new, old, shares, opinions.new.shape[2], cell, around, weights, shifts.values[index + 1]
        )
        shifts.slots[y, x] = index + 1 if size > LEAST_SHIFT else 0


@inlined
def _weigh(
    colours: np.ndarray,
    y: int,
    x: int,
    pull: float,
    pull_of_alike: float,
    around: np.ndarray,
    weights: np.ndarray,
) -> None:
    rows, columns = colours.shape[:2]
    for n, (down, across) in enumerate(RING):
        i, j = min(max(y + down, 0), rows - 1), min(max(x + across, 0), columns - 1)
        gap = np.float32(0)
        for channel in range(3):
            gap += abs(np.float32(colours[i, j, channel]) - np.float32(colours[y, x, channel]))
        likeness = np.float32(COLOUR_SCALE**2) / (np.float32(COLOUR_SCALE**2) + gap * gap)
        around[n], weights[n] = (
            i * columns + j,
            (pull + pull_of_alike * likeness) / np.float32(len(RING)),
        )


@inlined
def _pull(
    new: np.ndarray,
    old: np.ndarray,
    keep: np.ndarray,
    classes: int,
    cell: int,
    around: np.ndarray,
    weights: np.ndarray,
    slot: np.ndarray,
) -> float:
    """Fill the slot, and return the size of its largest part."""
    size = filled(0)
    for k in range(0, classes, WIDTH):
        own, shift = _blended(new, old, cell * classes + k, keep[cell]), filled(0)
        for n in range(len(RING)):
            other = _blended(new, old, around[n] * classes + k, keep[np.uint64(around[n])])
            shift = shift + (other - own) * weights[n]
        shift = where(first(classes - k), shift, filled(0))
        store(slot, (k,), shift)
        size = larger(larger(shift, shift * -1), size)
    return largest(size)


@inlined
def _blended(new: np.ndarray, old: np.ndarray, at: int, keep: float) -> Floats:
    return lerp(floats_at(new, at), floats_at(old, at), keep)
