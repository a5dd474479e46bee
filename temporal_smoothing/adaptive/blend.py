"""The last step, on the scores' own grid: blend, shift, and let a label that persists win."""

import numpy as np

from temporal_smoothing.adaptive.persistence import Deadline, overrule
from temporal_smoothing.adaptive.plan import Plan
from temporal_smoothing.adaptive.streaks import Streaks
from temporal_smoothing.kernels.compute import inlined, lean_kernel
from temporal_smoothing.kernels.lane_math import WIDTH, Real, filled
from temporal_smoothing.kernels.lanes import load, where
from temporal_smoothing.kernels.memory import flattened, prefetch, row_in, scratch
from temporal_smoothing.kernels.resample import Between, centre_on, lerp, read_only
from temporal_smoothing.kernels.tiles import (
    Tile,
    fetch_ahead,
    label_tile,
    make_legal,
    padded,
    plane,
    read_tile,
    set_plane,
    write_tile,
)
from temporal_smoothing.kernels.workers import Block, Workers
from temporal_smoothing.motion.warp import Warp, warp_stretch

_STRETCH = 8 * WIDTH  # pixels warped ahead, since a load that follows its stores too soon stalls
_MANY_CLASSES = 256  # a whole stretch of more would be too much for a small stack
_NEGLIGIBLE = 1e-20  # a probability left to fade would turn subnormal, which many CPUs crawl over


def blend(
    new: np.ndarray,
    old: np.ndarray,
    warp: Warp,
    plan: Plan,
    streaks: Streaks,
    deadline: Deadline,
    workers: Workers,
) -> tuple[np.ndarray, np.ndarray]:
    """The probabilities and their labels.

    A coarse `old` is warped already. A fine one is too large for the caches, so it is warped here.
    """
    fused, labels = workers.empty(new.shape), workers.empty(new.shape[:2], np.uint16)
    offsets = workers.empty((0, 0, 2)) if warp.coarse else warp.offsets
    given = read_only(new), read_only(old), offsets, plan, streaks, deadline
    workers.cover(_blend, new.shape, *given, fused, labels)
    return fused, labels


@lean_kernel
def _blend(
    block: Block,
    new: np.ndarray,
    old: np.ndarray,
    offsets: np.ndarray,
    plan: Plan,
    streaks: Streaks,
    deadline: Deadline,
    fused: np.ndarray,
    labels: np.ndarray,
) -> None:
    (rows, columns, classes), flat_new = new.shape, flattened(new)
    tile, old_tile = scratch(WIDTH * padded(classes)), scratch(WIDTH * padded(classes))
    stretch = min(_STRETCH if classes <= _MANY_CLASSES else WIDTH, padded(block.right - block.left))
    warped = scratch(stretch * classes + WIDTH)
    for y in range(block.top, block.bottom):
        between, row = centre_on(y, rows, len(plan.keep)), row_in(block, fused, y)
        for start in range(block.left, block.right, stretch):
            stop = min(start + stretch, block.right)
            history = (
                warped[:] if len(offsets) else flattened(old)[(y * columns + start) * classes :]
            )
            if len(offsets):
                warp_stretch(old, offsets, y, start, stop, warped)
            for x in range(start, stop, WIDTH):
                fetch_ahead(flat_new, y * columns + x, classes)
                fetch_ahead(row, x, classes)
                prefetch(streaks.seconds[y], x)
                prefetch(streaks.labels[y], x)
                read_tile(flat_new, y * columns + x, classes, tile)
                read_tile(history, x - start, classes, old_tile)
                _blend_tile(tile, old_tile, classes, plan, between, x)
                label_tile(tile, classes, labels[y], x)
                write_tile(tile, classes, row, x)
        overrule(block, y, new, streaks, deadline, fused, labels)


@inlined
def _blend_tile(tile: Tile, old: Tile, classes: int, plan: Plan, between: Between, x: int) -> None:
    (above, below, down), run = between, np.uint64(x // WIDTH)
    keep = lerp(load(plan.keep, (above, x), WIDTH), load(plan.keep, (below, x), WIDTH), down)
    for k in range(classes):
        blended = lerp(plane(tile, k), plane(old, k), keep)
        set_plane(tile, k, where(blended > _NEGLIGIBLE, blended, filled(0)))

    from_above = plan.is_shifted[np.uint64(above), run]
    from_below = plan.is_shifted[np.uint64(below), run] and down > 0
    if from_above:
        _add(tile, classes, plan.shifts[above, run], np.float32(1) - down)
    if from_below:
        _add(tile, classes, plan.shifts[below, run], down)
    if from_above or from_below:
        make_legal(tile, classes)


@inlined
def _add(tile: Tile, classes: int, shifts: Tile, weight: Real) -> None:
    for k in range(classes):
        set_plane(tile, k, plane(tile, k) + plane(shifts, k) * weight)
