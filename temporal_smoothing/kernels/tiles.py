"""Eight neighbouring pixels at a time, transposed so that each class has one vector.

Sums and comparisons over the classes then serve eight pixels at once, for any number of classes.
"""

import numpy as np

from temporal_smoothing.kernels.compute import inlined, lean_kernel, rarely_called
from temporal_smoothing.kernels.distributions import NO_CLASS
from temporal_smoothing.kernels.lane_math import (
    WIDTH,
    Floats,
    filled,
    high_half,
    joined,
    larger,
    low_half,
    store_floats,
    transposed,
)
from temporal_smoothing.kernels.lanes import converted, load, store, where
from temporal_smoothing.kernels.memory import AHEAD, prefetch

_GROUP = 4  # classes transposed at once
_CACHE_LINE = 16  # values

Tile = np.ndarray  # flat float32, classes x pixels, `WIDTH * padded(classes)` long


@inlined
def padded(classes: int) -> int:
    return (classes + WIDTH - 1) // WIDTH * WIDTH


@inlined
def plane(tile: Tile, k: int) -> Floats:
    return load(tile, (k * WIDTH,), WIDTH)


@inlined
def set_plane(tile: Tile, k: int, lanes: Floats) -> None:
    store(tile, (k * WIDTH,), lanes)


@inlined
def fetch_ahead(row: np.ndarray, x: int, classes: int) -> None:
    """A tile's work is too long for the CPU to look past it, so it would wait for each next one."""
    for k in range(0, WIDTH * classes, _CACHE_LINE):
        prefetch(row, x * classes + k + AHEAD)


@inlined
def read_tile(row: np.ndarray, x: int, classes: int, tile: Tile) -> None:
    """From pixel `x` of a flat float32 or uint8 row. Pixels past its end are zero."""
    if (x + WIDTH) * classes + _GROUP > len(row):
        _read_at_end(row, x, classes, tile)
        return
    for k in range(0, classes, _GROUP):
        at = x * classes + k
        planes = transposed(
            _pair(row, at, classes),
            _pair(row, at + classes, classes),
            _pair(row, at + 2 * classes, classes),
            _pair(row, at + 3 * classes, classes),
        )
        for i in range(_GROUP):
            set_plane(tile, k + i, planes[i])


@inlined
def write_tile(tile: Tile, classes: int, row: np.ndarray, x: int) -> None:
    """It spills into the next pixels: write from left to right, to a row cut off at the block."""
    if (x + WIDTH) * classes + _GROUP > len(row):
        _write_at_end(tile, classes, row, x)
        return
    for k in range((classes - 1) // _GROUP * _GROUP, -1, -_GROUP):  # the first mend the spill
        pairs = transposed(
            plane(tile, k), plane(tile, k + 1), plane(tile, k + 2), plane(tile, k + 3)
        )
        for i in range(_GROUP):
            store(row, ((x + i) * classes + k,), low_half(pairs[i], pairs[i]))
        for i in range(_GROUP):
            store(row, ((x + _GROUP + i) * classes + k,), high_half(pairs[i], pairs[i]))


@inlined
def label_tile(
    tile: Tile, classes: int, labels: np.ndarray, x: int, whole: float = 1.0
) -> tuple[Floats, Floats]:
    """Store the labels from `x` on. Return their scores, and the sums over the classes.

    "None of these" has what a sum lacks of `whole`.
    """
    winners, sums, best = filled(0), filled(0), filled(-np.inf)
    for k in range(classes):
        probabilities = plane(tile, k)
        winners = where(probabilities > best, k, winners)
        sums, best = sums + probabilities, larger(probabilities, best)
    rest = filled(whole) - sums
    store_floats(labels, x, where(rest > best, NO_CLASS, winners))
    return larger(rest, best), sums


@inlined
def scale_tile(tile: Tile, classes: int, factors: Floats) -> None:
    for k in range(classes):
        set_plane(tile, k, plane(tile, k) * factors)


@inlined
def make_legal(tile: Tile, classes: int) -> None:
    """Clip overshoot to 0 and rescale, "none of these" included."""
    rest, kept = filled(1), filled(0)
    for k in range(classes):
        clipped = larger(plane(tile, k), filled(0))
        rest, kept = rest - plane(tile, k), kept + clipped
        set_plane(tile, k, clipped)
    scale_tile(tile, classes, filled(1) / (kept + larger(rest, filled(0))))


@inlined
def _pair(row: np.ndarray, at: int, classes: int) -> Floats:
    """Four classes of one pixel, and of the fourth after it."""
    both = joined(load(row, (at,), _GROUP), load(row, (at + _GROUP * classes,), _GROUP))
    return converted(both, np.float32)


@lean_kernel
def _read_at_end(row: np.ndarray, x: int, classes: int, tile: Tile) -> None:
    rarely_called()
    for pixel in range(WIDTH):
        at = (x + pixel) * classes
        for k in range(classes):
            tile[np.uint64(k * WIDTH + pixel)] = row[np.uint64(at + k)] if at < len(row) else 0


@lean_kernel
def _write_at_end(tile: Tile, classes: int, row: np.ndarray, x: int) -> None:
    rarely_called()
    for pixel in range(min(WIDTH, len(row) // classes - x)):
        for k in range(classes):
            row[np.uint64((x + pixel) * classes + k)] = tile[np.uint64(k * WIDTH + pixel)]
