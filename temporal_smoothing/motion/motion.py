"""Where each pixel was in an earlier frame, and how far to believe it."""

from dataclasses import dataclass, replace
from functools import lru_cache

import cv2
import numpy as np

from temporal_smoothing.kernels.compute import lean_kernel
from temporal_smoothing.kernels.resample import flow_at, neighbours
from temporal_smoothing.motion.frame import Shape

OUT_OF_VIEW = 1e6  # the round trip of a pixel that the earlier frame did not show

_SHARPENING = 0.7


@dataclass(frozen=True)
class Motion:
    """On a coarse grid that covers the image; lengths are in the image's pixels."""

    flow: np.ndarray  # rows x columns x (x, y), to the earlier frame
    round_trip: np.ndarray  # rows x columns: the left side of Eq. 10
    image_shape: Shape
    is_known: bool = True

    def unknown(self) -> "Motion":
        """For flow that cannot be believed: nothing moves, and nothing is tracked."""
        untracked = np.full_like(self.round_trip, OUT_OF_VIEW)
        return Motion(np.zeros_like(self.flow), untracked, self.image_shape, is_known=False)

    @classmethod
    def from_flows(cls, backward: np.ndarray, forward: np.ndarray, image_shape: Shape) -> "Motion":
        """From two float32 flows on one grid, in that grid's cells."""
        rows, columns = backward.shape[:2]
        cell = image_shape[1] / columns, image_shape[0] / rows
        unchecked = np.zeros((rows, columns), np.float32)
        there, back = (cls(_scaled(f, *cell), unchecked, image_shape) for f in (backward, forward))
        loop = there.then(back)
        gap = lengths(loop.flow)
        return cls(there.flow, np.maximum(gap, loop.round_trip), image_shape)

    def then(self, *earlier: "Motion") -> "Motion":
        """This motion followed further, by others that each start where the last one ends.

        Each point is tracked through them. Chaining from the other end would blur the flow.
        """
        flow, round_trip = self.flow.copy(), self.round_trip.copy()
        for motion in earlier:
            _follow(flow, round_trip, motion.flow, motion.round_trip, *self.image_shape)
        return Motion(flow, round_trip, self.image_shape, all(m.is_known for m in (self, *earlier)))

    def sharpened(self) -> "Motion":
        """Patches blur the edges of motion, and along a chain that error would add up."""
        blurred = cv2.GaussianBlur(self.flow, (3, 3), 0, borderType=cv2.BORDER_REPLICATE)
        return replace(
            self, flow=cv2.addWeighted(self.flow, 1 + _SHARPENING, blurred, -_SHARPENING, 0)
        )

    def offsets(self, shape: Shape, at: Shape | None = None) -> np.ndarray:
        """The flow in the cells of a grid of this shape; for each cell, or sampled `at` another."""
        cells = _scaled(self.flow, shape[1] / self.image_shape[1], shape[0] / self.image_shape[0])
        return cv2.resize(cells, (at or shape)[::-1], interpolation=cv2.INTER_CUBIC)

    def warped(self, earlier: np.ndarray) -> np.ndarray:
        """An image or a map of up to four channels, brought to this frame."""
        shape = earlier.shape[0], earlier.shape[1]
        at = self.offsets(shape) + _cells(shape)
        return cv2.remap(earlier, at, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def lengths(flow: np.ndarray) -> np.ndarray:
    # Not cv2.magnitude, whose rounding depends on where the arrays lie in memory.
    return np.sqrt(flow[..., 0] ** 2 + flow[..., 1] ** 2)


def _scaled(flow: np.ndarray, across: float, down: float) -> np.ndarray:
    return cv2.transform(flow, np.array([[across, 0], [0, down]]))


@lru_cache(8)
def _cells(shape: Shape) -> np.ndarray:
    """Each cell's own (x, y)."""
    return cv2.merge([*np.indices(shape, np.float32)[::-1]])


@lean_kernel
def _follow(
    flow: np.ndarray,
    round_trip: np.ndarray,
    next_flow: np.ndarray,
    next_round_trip: np.ndarray,
    height: int,
    width: int,
) -> None:
    (rows, columns), (next_rows, next_columns) = round_trip.shape, next_round_trip.shape
    half, cell = np.float32(0.5), (np.float32(width / columns), np.float32(height / rows))
    scale = np.float32(next_columns / width), np.float32(next_rows / height)
    for row in range(rows):
        for column in range(columns):
            x = (np.float32(column) + half) * cell[0] + flow[row, column, 0]  # in pixels
            y = (np.float32(row) + half) * cell[1] + flow[row, column, 1]
            left, right, across = between_columns = neighbours(x * scale[0] - half, next_columns)
            top, bottom, down = between_rows = neighbours(y * scale[1] - half, next_rows)
            u, v = flow_at(next_flow, between_rows, between_columns)
            flow[row, column, 0] += u
            flow[row, column, 1] += v
            nearest = (
                np.uint64(bottom if down > half else top),
                np.uint64(right if across > half else left),
            )
            in_view = 0 <= x <= width and 0 <= y <= height
            worst = max(round_trip[row, column], next_round_trip[nearest])
            round_trip[row, column] = worst if in_view else OUT_OF_VIEW
