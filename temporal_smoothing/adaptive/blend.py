"""The last step, on the scores' own grid: blend, and let a label that persists win."""

from typing import NamedTuple

import cv2
import numpy as np

from temporal_smoothing.adaptive.streaks import Streaks
from temporal_smoothing.compute import Workers, inlined, kernel, lean_kernel
from temporal_smoothing.distributions import likeliest, make_legal
from temporal_smoothing.lane_math import WIDTH, filled, first, floats_at, larger
from temporal_smoothing.lanes import store_within, where
from temporal_smoothing.resample import between_cells, lerp, resize_between_rows, spans

LEAST_SHIFT = 0.02  # a smaller one cannot move a boundary by a tenth of a cell


class Plan(NamedTuple):
    """What to do around each cell of the gate's grid."""

    keep: np.ndarray  # history's share
    shifts: np.ndarray  # what the neighbours add to each class
    shift_sizes: np.ndarray
    areas: np.ndarray  # of each class in the whole frame, and last of "none of these"


def blend(
    new: np.ndarray,
    old: np.ndarray,
    plan: Plan,
    streaks: Streaks,
    deadline: float,
    workers: Workers,
) -> np.ndarray:
    """Turn `old`, the warped history, into the result. Return its labels."""
    # A pixel lies between a cell and the three to its right and below.
    large = (plan.shift_sizes > LEAST_SHIFT).view(np.uint8)
    shifted = (
        large if large.shape == new.shape[:2] else cv2.dilate(large, np.ones((2, 2)), anchor=(0, 0))
    )
    labels = np.empty(new.shape[:2], np.uint16)
    cells = plan.keep, plan.shifts, shifted, plan.areas
    workers.in_bands(_blend_rows, len(new), new, *cells, *streaks, deadline, old, labels)
    return labels


@kernel
def _blend_rows(
    top: int,
    bottom: int,
    new: np.ndarray,
    keep: np.ndarray,
    shifts: np.ndarray,
    shifted: np.ndarray,
    areas: np.ndarray,
    said: np.ndarray,
    seconds: np.ndarray,
    deadline: float,
    fused: np.ndarray,
    labels: np.ndarray,
) -> None:
    columns = spans(new.shape[1], keep.shape[1])
    cell = max(round(new.shape[1] / keep.shape[1]), 1)
    keep_row, shift_row = np.empty_like(keep[0]), np.empty(shifts[0].size, np.float32)
    for y in range(top, bottom):
        resize_between_rows(keep, y, len(new), keep_row)
        above = resize_between_rows(shifts, y, len(new), shift_row)
        new_row, row = new[y].reshape(-1), fused[y].reshape(-1)
        _blend_row(new_row, row.copy(), keep_row, shift_row, shifted[above], *columns, row)
        _label_row(new_row, said, y, seconds[y], deadline, areas, cell, row, labels[y])


@lean_kernel
def _blend_row(
    new: np.ndarray,
    old: np.ndarray,
    keep: np.ndarray,
    shifts: np.ndarray,
    shifted: np.ndarray,
    starts: np.ndarray,
    shares: np.ndarray,
    out: np.ndarray,
) -> None:
    classes = len(new) // len(shares)
    for left in range(len(keep)):
        right, start, end = min(left + 1, len(keep) - 1), starts[left], starts[left + 1]
        if not shifted[left] and start < end:
            # Away from boundaries the few pixels between two cells share one flat loop.
            share = lerp(keep[left], keep[right], (shares[start] + shares[end - 1]) / np.float32(2))
            for at in range(start * classes, end * classes, WIDTH):
                store_within(out, at, lerp(floats_at(new, at), floats_at(old, at), share))
            continue
        for x in range(start, end):
            at, share = x * classes, lerp(keep[left], keep[right], shares[x])
            sums = kept = filled(0)
            for k in range(0, classes, WIDTH):
                mixed = lerp(floats_at(new, at + k), floats_at(old, at + k), share)
                shift = between_cells(shifts, left * classes + k, right * classes + k, shares[x])
                mixed = where(first(classes - k), mixed + shift, filled(0))
                sums, kept = sums + mixed, kept + larger(mixed, filled(0))
                store_within(out, at + k, mixed)
            make_legal(out, at, classes, sums, kept)


@lean_kernel
def _label_row(
    new: np.ndarray,
    said: np.ndarray,
    y: int,
    seconds: np.ndarray,
    deadline: float,
    areas: np.ndarray,
    cell: int,
    fused: np.ndarray,
    labels: np.ndarray,
) -> None:
    """Where the classifier has insisted for long enough, its scores replace the blend.

    All that the blend may then still do is let a rarer class keep the rim of a commoner one.
    """
    classes = len(new) // len(labels)
    for x in range(len(labels)):
        proposed = said[y, x]
        label = likeliest(fused, x * classes, classes, proposed)
        if label != proposed and seconds[x] >= deadline:
            rarer = areas[min(label, classes)] < areas[min(proposed, classes)]
            if not (rarer and _is_rim(said, y, x, label, cell)):
                label = proposed
                for at in range(x * classes, (x + 1) * classes):
                    fused[at] = new[at]
        labels[x] = label


@lean_kernel
def _is_rim(said: np.ndarray, y: int, x: int, other: int, cell: int) -> bool:
    """Whether `other` is said one cell to a side, and this label for two cells the opposite way."""
    for down, across in ((0, cell), (0, -cell), (cell, 0), (-cell, 0)):
        if (
            _said_at(said, y + down, x + across) == other
            and _said_at(said, y - down, x - across) == said[y, x]
            and _said_at(said, y - 2 * down, x - 2 * across) == said[y, x]
        ):
            return True
    return False


@inlined
def _said_at(said: np.ndarray, y: int, x: int) -> int:
    return said[min(max(y, 0), said.shape[0] - 1), min(max(x, 0), said.shape[1] - 1)]
