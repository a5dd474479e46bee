"""How long the classifier has given each pixel its label."""

from typing import Any, NamedTuple

import numpy as np

from temporal_smoothing.kernels.compute import inlined, lean_kernel
from temporal_smoothing.kernels.lane_math import WIDTH, Floats, filled, first, floats_at, larger
from temporal_smoothing.kernels.lanes import store_within, where
from temporal_smoothing.kernels.memory import prefetch, scratch
from temporal_smoothing.kernels.resample import neighbours
from temporal_smoothing.kernels.tiles import plane
from temporal_smoothing.kernels.workers import Block, Workers
from temporal_smoothing.motion.frame import Shape
from temporal_smoothing.motion.warp import Warp

PATIENCE = 0.25  # seconds after which a label that the classifier keeps giving wins


class Streaks(NamedTuple):
    labels: np.ndarray  # the classifier's own
    seconds: np.ndarray

    def extended(
        self, labels: np.ndarray, warp: Warp, elapsed: float, workers: Workers
    ) -> "Streaks":
        """A streak follows the flow or stays in place: the flow may not see what it is about."""
        now, effort = Streaks(labels, workers.empty(labels.shape)), 6 if warp.coarse else 2
        workers.cover(_extend, labels.shape, self, warp, elapsed, now, effort=effort)
        return now

    def seconds_on(self, grid: Shape, workers: Workers) -> np.ndarray:
        """Those of the pixel nearest to each cell."""
        if self.seconds.shape == grid:
            return self.seconds
        picked = workers.empty(grid)
        workers.cover(_pick, grid, self.seconds, picked, effort=2)
        return picked


@lean_kernel
def _extend(block: Block, before: Streaks, warp: Warp, elapsed: float, now: Streaks) -> None:
    columns, gathered = now.labels.shape[1], scratch(2 * WIDTH)
    for y in range(block.top, block.bottom):
        offsets, said_now, seconds = warp.offsets[y], now.labels[y], now.seconds[y]
        old_labels, old_seconds = before.labels[y], before.seconds[y]
        for x in range(block.left, block.right, WIDTH):
            if warp.run == WIDTH:
                i, j = _origin(before.labels, y, x, offsets[np.uint64(x // WIDTH)])
                prefetch(before.labels[i], j + columns)
                prefetch(before.seconds[i], j + columns)
                labels = where(first(columns - j), floats_at(before.labels[i], j), filled(-1))
                moved = labels, floats_at(before.seconds[i], j)
            else:
                for lane in range(min(WIDTH, columns - x)):
                    at = _origin(before.labels, y, x + lane, offsets[np.uint64(x + lane)])
                    gathered[lane], gathered[WIDTH + lane] = before.labels[at], before.seconds[at]
                moved = plane(gathered, 0), plane(gathered, 1)
            said, stayed = (
                floats_at(said_now, x),
                (floats_at(old_labels, x), floats_at(old_seconds, x)),
            )
            longest = larger(_continued(said, moved, elapsed), _continued(said, stayed, elapsed))
            store_within(seconds, x, longest)


@inlined
def _origin(grid: np.ndarray, y: int, x: int, offset: np.ndarray) -> tuple[Any, Any]:
    half = np.float32(0.5)
    return (
        np.uint32(neighbours(np.float32(y) + offset[1] + half, grid.shape[0])[0]),
        np.uint32(neighbours(np.float32(x) + offset[0] + half, grid.shape[1])[0]),
    )


@inlined
def _continued(said: Floats, before: tuple[Floats, Floats], elapsed: float) -> Floats:
    return where(before[0] == said, before[1] + elapsed, filled(0))


@lean_kernel
def _pick(block: Block, source: np.ndarray, out: np.ndarray) -> None:
    tall, wide = source.shape[0] / out.shape[0], source.shape[1] / out.shape[1]
    for y in range(block.top, block.bottom):
        row = source[int((y + 0.5) * tall)]
        for x in range(block.left, block.right):
            out[y, x] = row[np.uint32((x + 0.5) * wide)]
