"""The last step, on the scores' own grid: blend, and let a label that persists win."""

from typing import NamedTuple

import numpy as np

from temporal_smoothing.adaptive.neighbours import Shifts
from temporal_smoothing.adaptive.persistence import overrule
from temporal_smoothing.adaptive.streaks import Streaks
from temporal_smoothing.kernels.compute import inlined, lean_kernel
from temporal_smoothing.kernels.lane_math import WIDTH, Floats, filled, floats_at, larger
from temporal_smoothing.kernels.lanes import load, scratch, store
from temporal_smoothing.kernels.resample import Between, centre_on, lerp, neighbours, read_only
from temporal_smoothing.kernels.tiles import (
    Tile,
    label_tile,
    make_legal,
    padded,
    plane,
    read_tile,
    set_plane,
    write_tile,
)
from temporal_smoothing.kernels.workers import Workers, bands_for
from temporal_smoothing.warp import Warp, warp_run

_EVEN = 0.1  # a run of pixels whose shares of history differ by less takes its middle one's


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
    arrays = read_only(new), read_only(old), offsets, plan, streaks, fused, labels
    workers.in_bands(_blend_rows, len(new), *arrays, each=bands_for(new))
    return fused, labels


@lean_kernel
def _blend_rows(
    top: int,
    bottom: int,
    new: np.ndarray,
    history: np.ndarray,
    offsets: np.ndarray,
    plan: Plan,
    streaks: Streaks,
    fused: np.ndarray,
    labels: np.ndarray,
) -> None:
    """In runs of eight pixels: most as one flat loop, and those near a boundary as a tile."""
    (rows, columns, classes), cells = new.shape, plan.keep.shape[1]
    size, flat_new, flat_history = WIDTH * padded(classes), new.reshape(-1), history.reshape(-1)
    warped, tile, old_tile = scratch(size + WIDTH), scratch(size), scratch(size)
    keep, shifted, positions = scratch(cells), scratch(cells), scratch(columns + WIDTH)
    for x in range(len(positions)):
        left, _, across = centre_on(min(x, columns - 1), columns, cells)
        positions[x] = left + across

    for y in range(top, bottom):
        between, out = centre_on(y, rows, len(plan.keep)), fused[y].reshape(-1)
        _read_plan(plan, between, keep, shifted)
        for x in range(0, columns, WIDTH):
            at = (y * columns + x) * classes
            old = warped[:] if len(offsets) else flat_history[at:]
            if len(offsets):
                warp_run(flat_history, history.shape, offsets, y, x, warped, 0)
            near = int(positions[x]), min(int(positions[x + WIDTH - 1]) + 2, cells)

            if x + WIDTH <= columns and _is_plain(keep, shifted, near):
                left, right, across = neighbours(positions[x + WIDTH // 2], cells)
                share = lerp(keep[left], keep[right], across)
                for k in range(0, WIDTH * classes, WIDTH):
                    ends = load(flat_new, (at + k,), WIDTH), load(old, (k,), WIDTH)
                    store(out, (x * classes + k,), lerp(ends[0], ends[1], share))
                if not _confirmed(out, x, classes, streaks.labels[y], labels[y]):
                    read_tile(out, x, classes, tile)
                    label_tile(tile, classes, labels[y], x)
            else:
                read_tile(flat_new, y * columns + x, classes, tile)
                read_tile(old, 0, classes, old_tile)
                run = floats_at(positions, x)
                _blend_tile(tile, old_tile, classes, keep, run, near)
                _shift_tile(tile, classes, plan.shifts, between, run, near)
                label_tile(tile, classes, labels[y], x)
                write_tile(tile, classes, out, x)
        cell = max(round(columns / cells), 1)
        overrule(y, new, streaks, plan.deadline, plan.areas, cell, fused, labels)


@inlined
def _read_plan(plan: Plan, between: Between, keep: np.ndarray, shifted: np.ndarray) -> None:
    """For each cell of a row that lies between two of the plan's."""
    (above, below, down), slots = between, plan.shifts.slots
    below = below if down > 0 else above
    for x in range(len(keep)):
        keep[x] = lerp(plan.keep[above, x], plan.keep[below, x], down)
        shifted[x] = (slots[above, x] | slots[below, x]) != 0


@inlined
def _is_plain(keep: np.ndarray, shifted: np.ndarray, near: tuple[int, int]) -> bool:
    middle, unevenness = keep[np.uint64((near[0] + near[1]) >> 1)], np.float32(0)
    for cell in range(np.uint64(near[0]), np.uint64(near[1])):
        unevenness = max(abs(keep[cell] - middle) + shifted[cell], unevenness)
    return bool(unevenness < _EVEN)


@inlined
def _confirmed(row: np.ndarray, x: int, classes: int, said: np.ndarray, labels: np.ndarray) -> bool:
    """Take the classifier's labels if each has over one half, which saves the search."""
    sure = True
    for pixel in range(WIDTH):
        label = said[np.uint64(x + pixel)]
        probability = row[np.uint64((x + pixel) * classes + min(label, classes - 1))]
        sure &= (label < classes) & (probability > np.float32(0.501))
    store(labels, (x,), load(said, (x,), WIDTH))
    return sure


@inlined
def _blend_tile(
    tile: Tile, old: Tile, classes: int, keep: np.ndarray, run: Floats, near: tuple[int, int]
) -> None:
    shares = filled(0)
    for cell in range(*near):
        shares = shares + _nearness(run, cell) * keep[np.uint64(cell)]
    for k in range(classes):
        set_plane(tile, k, lerp(plane(tile, k), plane(old, k), shares))


@inlined
def _shift_tile(
    tile: Tile, classes: int, shifts: Shifts, between: Between, run: Floats, near: tuple[int, int]
) -> None:
    above, below, down = between
    for cell in range(*near):
        upper, lower = np.uint32(shifts.slots[above, cell]), np.uint32(shifts.slots[below, cell])
        if upper | lower:
            weights = _nearness(run, cell)
            of_upper, of_lower = weights * (1 - down), weights * down
            for k in range(classes):
                shift = of_upper * shifts.values[upper, k] + of_lower * shifts.values[lower, k]
                set_plane(tile, k, plane(tile, k) + shift)
    make_legal(tile, classes)


@inlined
def _nearness(positions: Floats, cell: int) -> Floats:
    """The cell's weight in linear interpolation."""
    distances = positions - cell
    return larger(filled(1) - larger(distances, distances * -1), filled(0))
