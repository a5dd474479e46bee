"""What a contested cell takes from its eight neighbours, more from those that look like it."""

from typing import NamedTuple

import numpy as np

from temporal_smoothing.adaptive.opinions import Opinions
from temporal_smoothing.compute import inlined, lean_kernel
from temporal_smoothing.lane_math import WIDTH, Floats, filled, first, floats_at, larger, largest
from temporal_smoothing.lanes import store, where
from temporal_smoothing.resample import lerp

RING = (0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)
COLOUR_SCALE = 24  # the summed difference in B, G and R at which likeness is one half
LEAST_SHIFT = 0.02  # a smaller one cannot move a boundary by a tenth of a cell


class Shifts(NamedTuple):
    """What to add to the blend of new and old."""

    values: np.ndarray  # slots x classes, padded to whole lanes; slot 0 is all zeros
    slots: np.ndarray  # for each cell

    @classmethod
    def blank(cls, opinions: Opinions) -> "Shifts":
        rows, columns, classes = opinions.new.shape
        values = np.empty((len(opinions.contested) + 1, classes + -classes % WIDTH), np.float32)
        values[0] = 0
        return cls(values, np.zeros((rows, columns), np.int32))


def fill_shifts(
    start: int,
    stop: int,
    opinions: Opinions,
    keep: np.ndarray,
    colours: np.ndarray,
    pulls: np.ndarray,
    shifts: Shifts,
) -> None:
    """For these of the contested cells. `pulls` has a row towards all, and one towards the alike."""
    scratch = np.empty(len(RING), np.int64), np.empty(len(RING), np.float32)
    _fill(start, stop, opinions, keep, colours, pulls, shifts, *scratch)


@lean_kernel
def _fill(
    start: int,
    stop: int,
    opinions: Opinions,
    keep: np.ndarray,
    colours: np.ndarray,
    pulls: np.ndarray,
    shifts: Shifts,
    around: np.ndarray,
    weights: np.ndarray,
) -> None:
    new, old, shares = opinions.new.reshape(-1), opinions.old.reshape(-1), keep.reshape(-1)
    for index in range(start, stop):
        cell = opinions.contested[index]
        _weigh(colours, cell, pulls[0, index], pulls[1, index], around, weights)
        size = _pull(new, old, shares, cell, around, weights, shifts.values, index + 1)
        shifts.slots.reshape(-1)[cell] = index + 1 if size > LEAST_SHIFT else 0


@inlined
def _weigh(
    colours: np.ndarray,
    cell: int,
    pull: float,
    pull_of_alike: float,
    around: np.ndarray,
    weights: np.ndarray,
) -> None:
    rows, columns = colours.shape[:2]
    y, x, levels = cell // columns, cell % columns, colours.reshape(-1)
    for n, (down, across) in enumerate(RING):
        around[n] = min(max(y + down, 0), rows - 1) * columns + min(max(x + across, 0), columns - 1)
        gap = 0
        for channel in range(3):
            gap += abs(
                np.int32(levels[np.uint64(3 * around[n] + channel)])
                - np.int32(levels[np.uint64(3 * cell + channel)])
            )
        likeness = np.float32(COLOUR_SCALE**2) / np.float32(COLOUR_SCALE**2 + gap * gap)
        weights[n] = (pull + pull_of_alike * likeness) / np.float32(len(RING))


@inlined
def _pull(
    new: np.ndarray,
    old: np.ndarray,
    keep: np.ndarray,
    cell: int,
    around: np.ndarray,
    weights: np.ndarray,
    values: np.ndarray,
    slot: int,
) -> float:
    """Fill the slot, and return the size of its largest part."""
    classes, size = len(new) // len(keep), filled(0)
    for k in range(0, classes, WIDTH):
        own, shift = _blended(new, old, cell * classes + k, keep[cell]), filled(0)
        for n in range(len(RING)):
            other = _blended(new, old, around[n] * classes + k, keep[np.uint64(around[n])])
            shift = shift + (other - own) * weights[n]
        shift = where(first(classes - k), shift, filled(0))
        store(values, (slot, k), shift)
        size = larger(larger(shift, shift * -1), size)
    return largest(size)


@inlined
def _blended(new: np.ndarray, old: np.ndarray, at: int, keep: float) -> Floats:
    return lerp(floats_at(new, at), floats_at(old, at), keep)
