"""Eight neighbouring pixels at a time, transposed so that each class has one vector.

Sums and comparisons over the classes then serve eight pixels at once, for any number of classes.
"""

import numpy as np

from temporal_smoothing.kernels.compute import inlined, lean_kernel, rarely_called
from temporal_smoothing.kernels.distributions import NO_CLASS
from temporal_smoothing.kernels.lane_math import WIDTH, Floats, filled, larger, transpose
from temporal_smoothing.kernels.lanes import converted, load, store, store_within, where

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
def read_tile(row: np.ndarray, x: int, classes: int, tile: Tile) -> None:
    """From pixel `x` of a flat float32 or uint8 row. Pixels past its end are zero."""
    for k in range(0, classes, WIDTH):
        _transpose_within(row, x * classes + k, classes, tile, k * WIDTH, WIDTH)


@inlined
def write_tile(tile: Tile, classes: int, row: np.ndarray, x: int) -> None:
    """It spills into the next pixels, so a row must be written from left to right."""
    for k in range(padded(classes) - WIDTH, -1, -WIDTH):  # the first classes mend the spill
        _transpose_within(tile, k * WIDTH, WIDTH, row, x * classes + k, classes)


@inlined
def label_tile(tile: Tile, classes: int, labels: np.ndarray, x: int) -> tuple[Floats, Floats]:
    """Store the labels from `x` on. Return their probabilities, and the sums over the classes."""
    winners, sums, best = filled(0), filled(0), filled(-1)
    for k in range(classes):
        probabilities = plane(tile, k)
        winners = where(probabilities > best, k, winners)
        sums, best = sums + probabilities, larger(probabilities, best)
    rest = filled(1) - sums
    store_within(labels, x, converted(where(rest > best, NO_CLASS, winners), np.uint16))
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
def _transpose_within(
    source: np.ndarray, start: int, stride: int, target: np.ndarray, place: int, step: int
) -> None:
    last = WIDTH - 1
    if start + last * stride + last < len(source) and place + last * step + last < len(target):
        transpose(source, start, stride, target, place, step)
    else:
        _transpose_at_end(source, start, stride, target, place, step)


@lean_kernel
def _transpose_at_end(
    source: np.ndarray, start: int, stride: int, target: np.ndarray, place: int, step: int
) -> None:
    rarely_called()
    for j in range(WIDTH):
        for i in range(min(WIDTH, len(target) - place - j * step)):
            at = start + i * stride + j
            target[place + j * step + i] = source[at] if at < len(source) else 0
