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
from temporal_smoothing.kernels.memory import flattened, scratch
from temporal_smoothing.kernels.resample import lerp
from temporal_smoothing.kernels.workers import Block, Workers

RING = (0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)
COLOUR_SCALE = 24  # the summed difference in B, G and R at which likeness is one half
LEAST_SHIFT = 0.01  # a smaller one hardly moves a boundary, and is not worth the work


class Shifts(NamedTuple):
    """What to add to the blend of new and old."""

    values: np.ndarray  # slots x classes, padded to whole lanes; slot 0 is not used
    slots: np.ndarray  # for each cell; 0 for no shift

    @classmethod
    def of(
        cls,
        opinions: Opinions,
        keep: np.ndarray,
        colours: np.ndarray,
        pulls: np.ndarray,
        workers: Workers,
    ) -> "Shifts":
        """`pulls` has two for each contested cell: towards all, and towards the alike."""
        cells, classes = len(opinions.contested), opinions.new.shape[2]
        values = workers.empty((cells + 1, classes + -classes % WIDTH))
        shifts = cls(values, workers.placed(np.zeros(keep.shape, np.int32)))
        given = opinions, keep, colours, pulls
        workers.cover(_fill, (cells, 1), *given, shifts, effort=64 + 4 * classes)
        return shifts


@lean_kernel
def _fill(
    block: Block,
    opinions: Opinions,
    keep: np.ndarray,
    colours: np.ndarray,
    pulls: np.ndarray,
    shifts: Shifts,
) -> None:
    new, old, shares = flattened(opinions.new), flattened(opinions.old), flattened(keep)
    weights, classes = scratch(len(RING)), opinions.new.shape[2]
    for index in range(block.top, block.bottom):
        cell = opinions.contested[index]
        around = _ring(cell, keep.shape)
        _weigh(flattened(colours), cell, around, pulls[index], weights)
        size = _pull(new, old, shares, classes, cell, around, weights, shifts.values[index + 1])
        flattened(shifts.slots)[cell] = index + 1 if size > LEAST_SHIFT else 0


@inlined
def _ring(cell: int, shape: tuple[int, ...]) -> tuple[int, ...]:
    """The flat indices of RING, clamped at the border."""
    rows, columns = shape
    y, x = divmod(np.uint32(cell), np.uint32(columns))
    up, down = cell - columns * int(y > 0), cell + columns * int(y < rows - 1)
    left, right = int(x > 0), int(x < columns - 1)
    return cell + right, cell - left, down, up, down + right, down - left, up + right, up - left


@inlined
def _weigh(
    colours: np.ndarray, cell: int, around: tuple[int, ...], pulls: np.ndarray, weights: np.ndarray
) -> None:
    scale = np.float32(COLOUR_SCALE**2)
    for n in range(len(RING)):
        gap = 0
        for channel in range(3):
            other = np.int32(colours[np.uint64(3 * around[n] + channel)])
            gap += int(abs(other - np.int32(colours[np.uint64(3 * cell + channel)])))
        likeness = scale / (scale + np.float32(gap * gap))
        weights[n] = (pulls[0] + pulls[1] * likeness) / np.float32(len(RING))


@inlined
def _pull(
    new: np.ndarray,
    old: np.ndarray,
    keep: np.ndarray,
    classes: int,
    cell: int,
    around: tuple[int, ...],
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
