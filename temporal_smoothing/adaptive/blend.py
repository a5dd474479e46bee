"""The last step, on the scores' own grid: blend, and let a label that persists win."""

from typing import NamedTuple

import numpy as np

from temporal_smoothing.adaptive.neighbours import Shifts
from temporal_smoothing.adaptive.streaks import Streaks
from temporal_smoothing.kernels.compute import Workers, inlined, kernel, lean_kernel
from temporal_smoothing.kernels.distributions import likeliest, make_legal
from temporal_smoothing.kernels.lane_math import WIDTH, filled, first, floats_at, larger
from temporal_smoothing.kernels.lanes import load, store, store_within, where
from temporal_smoothing.kernels.resample import Between, centre_on, lerp, read_only
from temporal_smoothing.warp import Warp, warp_run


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

    A fine history is too large for the caches, so it comes with its `warp` still to do.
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
    (rows, columns, classes), cells = new.shape, keep.shape[1]
    lefts, shares = np.empty(columns, np.uint32), np.empty(columns, np.float32)
    for x in range(columns):
        lefts[x], _, shares[x] = centre_on(x, columns, cells)
    # A row of the plan, with its last cell repeated so that every cell has one to its right.
    keep_row, corners = np.empty(cells + 1, np.float32), np.empty((cells + 1, 2), np.int32)
    old, cell = np.zeros((WIDTH + 1) * classes + WIDTH, np.float32), max(round(columns / cells), 1)
    for y in range(top, bottom):
        down = _plan_row(keep, slots, centre_on(y, rows, len(keep)), keep_row, corners)
        new_row, row = new[y].reshape(-1), fused[y].reshape(-1)
        plan = keep_row, shifts, corners, down, lefts, shares
        _blend_row(new_row, history, offsets, y, *plan, old, row)
        _label_row(new_row, said, y, seconds[y], deadline, areas, cell, row, labels[y])


@lean_kernel
def _plan_row(
    keep: np.ndarray, slots: np.ndarray, between: Between, keep_row: np.ndarray, corners: np.ndarray
) -> float:
    above, below, down = between
    below = below if down > 0 else above
    for x in range(keep.shape[1]):
        keep_row[x] = lerp(keep[above, x], keep[below, x], down)
        corners[x, 0], corners[x, 1] = slots[above, x], slots[below, x]
    keep_row[-1], corners[-1, 0], corners[-1, 1] = keep_row[-2], corners[-2, 0], corners[-2, 1]
    return down


@lean_kernel
def _blend_row(
    new: np.ndarray,
    history: np.ndarray,
    offsets: np.ndarray,
    y: int,
    keep: np.ndarray,
    shifts: np.ndarray,
    corners: np.ndarray,
    down: float,
    lefts: np.ndarray,
    shares: np.ndarray,
    scratch: np.ndarray,
    out: np.ndarray,
) -> None:
    """In runs of eight pixels, each warped into `scratch` unless the history is warped already."""
    (_, columns, classes), flat, fine = history.shape, history.reshape(-1), len(offsets) > 0
    for start in range(0, columns, WIDTH):
        end, base = min(start + WIDTH, columns), start * classes
        old = scratch[:] if fine else flat[y * len(out) + base :]
        if fine:
            warp_run(flat, history.shape, offsets, y, start, scratch, 0)
            if end - start == WIDTH and not _any_slot(corners, lefts[start], lefts[end - 1] + 2):
                # Away from boundaries, the run is one flat loop with its middle pixel's share.
                left = lefts[start + WIDTH // 2]
                share = lerp(keep[left], keep[left + 1], shares[start + WIDTH // 2])
                for k in range(0, WIDTH * classes, WIDTH):
                    ends = load(new, (base + k,), WIDTH), load(scratch, (k,), WIDTH)
                    store(out, (base + k,), lerp(ends[0], ends[1], share))
                continue

        for x in range(np.uint64(start), np.uint64(end)):
            left, across, at = lefts[x], shares[x], (np.int64(x) - start) * classes
            right = left + np.uint32(across > 0)
            share = lerp(keep[left], keep[right], across)
            a, b, c, d = corners[left, 0], corners[left, 1], corners[right, 0], corners[right, 1]
            if a | b | c | d == 0:
                for k in range(at, at + classes, WIDTH):
                    store_within(
                        out, base + k, lerp(floats_at(new, base + k), floats_at(old, k), share)
                    )
                continue
            sums = kept = filled(0)
            for k in range(0, classes, WIDTH):
                mixed = lerp(floats_at(new, base + at + k), floats_at(old, at + k), share)
                on_left = lerp(load(shifts, (a, k), WIDTH), load(shifts, (b, k), WIDTH), down)
                on_right = lerp(load(shifts, (c, k), WIDTH), load(shifts, (d, k), WIDTH), down)
                mixed = where(
                    first(classes - k), mixed + lerp(on_left, on_right, across), filled(0)
                )
                sums, kept = sums + mixed, kept + larger(mixed, filled(0))
                store_within(out, base + at + k, mixed)
            make_legal(out, base + at, classes, sums, kept)


@inlined
def _any_slot(corners: np.ndarray, start: int, stop: int) -> bool:
    found = 0
    for cell in range(np.uint64(start), np.uint64(stop)):
        found |= corners[cell, 0] | corners[cell, 1]
    return found != 0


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
        behind = _said_at(said, y - down, x - across), _said_at(said, y - 2 * down, x - 2 * across)
        if behind[0] == behind[1] == said[y, x]:
            for aside in (0, 1, -1):  # straight ahead, and the two corners
                if _said_at(said, y + down + aside * across, x + across + aside * down) == other:
                    return True
    return False


@inlined
def _said_at(said: np.ndarray, y: int, x: int) -> int:
    return said[min(max(y, 0), said.shape[0] - 1), min(max(x, 0), said.shape[1] - 1)]
