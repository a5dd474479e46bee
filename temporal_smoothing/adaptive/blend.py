"""The last step, on the scores' own grid: blend, and let a label that persists win."""

from typing import NamedTuple

import numpy as np

from temporal_smoothing.adaptive.neighbours import Shifts
from temporal_smoothing.adaptive.streaks import Streaks
from temporal_smoothing.kernels.compute import Workers, inlined, kernel, lean_kernel
from temporal_smoothing.kernels.distributions import likeliest, make_legal
from temporal_smoothing.kernels.lane_math import WIDTH, filled, first, floats_at, larger
from temporal_smoothing.kernels.lanes import load, store_within, where
from temporal_smoothing.kernels.resample import Between, centre_on, lerp, read_only, spans
from temporal_smoothing.warp import Warp, warp_row_in_runs


class Plan(NamedTuple):
    """What to do around each cell of the gate's grid."""

    keep: np.ndarray  # history's share
    shifts: Shifts
    areas: np.ndarray  # of each class in the whole frame, and last of "none of these"
    deadline: float  # the streak that wins


def blend(
    new: np.ndarray,
    old: np.ndarray,
    warp: Warp | None,
    plan: Plan,
    streaks: Streaks,
    workers: Workers,
) -> tuple[np.ndarray, np.ndarray]:
    """The probabilities and their labels.

    A fine history is too large for the caches, so it comes with its `warp` still to do, row by row.
    """
    fused, labels = np.empty(new.shape, np.float32), np.empty(new.shape[:2], np.uint16)
    offsets = warp.offsets if warp else np.empty((0, 0, 2), np.float32)
    history, cells = (read_only(old), offsets), (plan.keep, *plan.shifts, plan.areas, plan.deadline)
    workers.in_bands(
        _blend_rows, len(new), read_only(new), *history, *cells, *streaks, fused, labels
    )
    return fused, labels


@kernel
def _blend_rows(
    top: int,
    bottom: int,
    new: np.ndarray,
    history: np.ndarray,
    offsets: np.ndarray,
    keep: np.ndarray,
    shifts: np.ndarray,
    slots: np.ndarray,
    areas: np.ndarray,
    deadline: float,
    said: np.ndarray,
    seconds: np.ndarray,
    fused: np.ndarray,
    labels: np.ndarray,
) -> None:
    starts, shares = spans(new.shape[1], keep.shape[1])
    cell = max(round(new.shape[1] / keep.shape[1]), 1)
    old = np.zeros(new[0].size + WIDTH, np.float32)
    for y in range(top, bottom):
        if len(offsets):
            warp_row_in_runs(history, offsets, y, old)
        else:
            _copy(history[y].reshape(-1), old)
        new_row, row = new[y].reshape(-1), fused[y].reshape(-1)
        between = centre_on(y, len(new), len(keep))
        _blend_row(new_row, old, keep, shifts, slots, between, starts, shares, row)
        _label_row(new_row, said, y, seconds[y], deadline, areas, cell, row, labels[y])


@lean_kernel
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for at in range(len(source)):
        target[at] = source[at]


@lean_kernel
def _blend_row(
    new: np.ndarray,
    old: np.ndarray,
    keep: np.ndarray,
    shifts: np.ndarray,
    slots: np.ndarray,
    between: Between,
    starts: np.ndarray,
    shares: np.ndarray,
    out: np.ndarray,
) -> None:
    """Span by span, each the few pixels between the centres of two cells."""
    above, below, down = between
    below, classes = below if down > 0 else above, len(new) // len(shares)
    for left in range(keep.shape[1]):
        start, end = starts[left], starts[left + 1]
        if start == end:
            continue
        right = left + 1 if shares[end - 1] > 0 else left
        left_keep = lerp(keep[above, left], keep[below, left], down)
        right_keep = lerp(keep[above, right], keep[below, right], down)
        a, b, c, d = (
            slots[above, left],
            slots[below, left],
            slots[above, right],
            slots[below, right],
        )
        if a | b | c | d == 0:  # away from boundaries the span is one flat loop
            share = lerp(left_keep, right_keep, (shares[start] + shares[end - 1]) / np.float32(2))
            for at in range(start * classes, end * classes, WIDTH):
                store_within(out, at, lerp(floats_at(new, at), load(old, (at,), WIDTH), share))
            continue
        for x in range(start, end):
            at, across = x * classes, shares[np.uint64(x)]
            share, sums, kept = lerp(left_keep, right_keep, across), filled(0), filled(0)
            for k in range(0, classes, WIDTH):
                mixed = lerp(floats_at(new, at + k), load(old, (at + k,), WIDTH), share)
                on_left = lerp(load(shifts, (a, k), WIDTH), load(shifts, (b, k), WIDTH), down)
                on_right = lerp(load(shifts, (c, k), WIDTH), load(shifts, (d, k), WIDTH), down)
                mixed = where(
                    first(classes - k), mixed + lerp(on_left, on_right, across), filled(0)
                )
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
