"""What each cell takes from its eight neighbours, more from those that look like it."""

import cv2
import numpy as np

from temporal_smoothing.compute import Workers, kernel, lean_kernel
from temporal_smoothing.distributions import classes_at
from temporal_smoothing.lane_math import WIDTH, filled, floats_at, larger, largest, quotient
from temporal_smoothing.lanes import load, store, store_within
from temporal_smoothing.resample import lerp

COLOUR_SCALE = 24  # the summed difference in B, G and R at which likeness is one half


def neighbour_shifts(
    new: np.ndarray,
    old: np.ndarray,
    keep: np.ndarray,
    colours: np.ndarray,
    pull: np.ndarray,
    pull_of_alike: np.ndarray,
    workers: Workers,
) -> tuple[np.ndarray, np.ndarray]:
    """What to add to each cell's blend of new and old, and the size of its largest part."""
    shifts, sizes = np.empty(new.shape, np.float32), np.empty(keep.shape, np.float32)
    planes = np.stack(cv2.split(cv2.copyMakeBorder(colours, 1, 1, 1, 1, cv2.BORDER_REPLICATE)))
    workers.in_bands(
        _shift_rows, len(new), new, old, keep, planes, pull, pull_of_alike, shifts, sizes
    )
    return shifts, sizes


@kernel
def _shift_rows(
    top: int,
    bottom: int,
    new: np.ndarray,
    old: np.ndarray,
    keep: np.ndarray,
    colours: np.ndarray,
    pull: np.ndarray,
    pull_of_alike: np.ndarray,
    shifts: np.ndarray,
    sizes: np.ndarray,
) -> None:
    rows, columns, classes = new.shape
    # Three rows of blends in rotation, and of weights towards each of the nine cells.
    blends = np.zeros((3, columns + 2, classes + WIDTH), np.float32)
    weights = np.empty((3, 3, columns), np.float32)
    for y in range(top - 2, bottom):
        _blend_row(new, old, keep, min(max(y + 1, 0), rows - 1), blends[(y + 1) % 3])
        if y < top:
            continue
        for i in range(3):
            for j in range(3):
                _weigh_row(colours, y, i - 1, j - 1, pull[y], pull_of_alike[y], weights[i, j])
        around = blends[(y + 2) % 3], blends[y % 3], blends[(y + 1) % 3]
        _shift_row(around, weights, shifts[y], sizes[y])


@lean_kernel
def _shift_row(
    blends: tuple[np.ndarray, ...], weights: np.ndarray, shifts: np.ndarray, sizes: np.ndarray
) -> None:
    (columns, classes), row = shifts.shape, shifts.reshape(-1)
    for x in range(columns):
        size = filled(0)
        for k in range(0, classes, WIDTH):
            own, shift = load(blends[1], (x + 1, k), WIDTH), filled(0)
            for i in range(3):
                for j in range(3):
                    shift = shift + (load(blends[i], (x + j, k), WIDTH) - own) * weights[i, j, x]
            store_within(row, x * classes + k, shift)
            size = larger(larger(shift, shift * -1), size)
        sizes[x] = largest(size)


@lean_kernel
def _blend_row(new: np.ndarray, old: np.ndarray, keep: np.ndarray, y: int, out: np.ndarray) -> None:
    """With the first and last cell repeated."""
    columns, classes = new.shape[1:]
    new_row, old_row = new[y].reshape(-1), old[y].reshape(-1)
    for place in range(columns + 2):
        x = min(max(place - 1, 0), columns - 1)
        for k in range(0, classes, WIDTH):
            ends = (
                classes_at(new_row, x * classes, k, classes),
                classes_at(old_row, x * classes, k, classes),
            )
            store(out, (place, k), lerp(ends[0], ends[1], keep[y, x]))


@lean_kernel
def _weigh_row(
    colours: np.ndarray,
    y: int,
    down: int,
    across: int,
    pull: np.ndarray,
    pull_of_alike: np.ndarray,
    out: np.ndarray,
) -> None:
    """`colours` is 3 x rows x columns, with a border of one cell."""
    for x in range(0, len(out), WIDTH):
        gap = filled(0)
        for channel in range(3):
            own, other = colours[channel, y + 1], colours[channel, y + 1 + down]
            step = floats_at(other, x + 1 + across) - floats_at(own, x + 1)
            gap = gap + larger(step, step * -1) * (1 / COLOUR_SCALE)
        alike = quotient(floats_at(pull_of_alike, x), gap * gap + 1)
        store_within(out, x, (floats_at(pull, x) + alike) * (1 / 8))
