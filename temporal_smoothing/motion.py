"""Where each pixel was in an earlier frame, and how far to believe it."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from temporal_smoothing.frame import Shape

OUT_OF_VIEW = 1e6  # the round trip of a pixel that the earlier frame did not show


@dataclass(frozen=True)
class Motion:
    """On a coarse grid that covers the image; lengths are in the image's pixels."""

    flow: np.ndarray  # rows x columns x (x, y), to the earlier frame
    round_trip: np.ndarray  # rows x columns: the left side of Eq. 10
    image_shape: Shape

    @classmethod
    def from_flows(cls, backward: np.ndarray, forward: np.ndarray, image_shape: Shape) -> "Motion":
        rows, columns = backward.shape[:2]
        cell = np.float32([image_shape[1] / columns, image_shape[0] / rows])
        at = _grid(rows, columns) + backward
        gap = (backward + _sample(forward, at)) * cell
        round_trip = np.hypot(gap[..., 0], gap[..., 1])
        round_trip[((at < -1) | (at > (columns, rows))).any(axis=2)] = OUT_OF_VIEW
        return cls(backward * cell, round_trip, image_shape)

    def then(self, earlier: "Motion") -> "Motion":
        """This motion followed further back, by one that starts where it ends."""
        at = self.sources(self.round_trip.shape)
        worst = np.maximum(self.round_trip, _sample(earlier.round_trip, at))
        return Motion(self.flow + _sample(earlier.flow, at), worst, self.image_shape)

    def sources(self, shape: Shape) -> np.ndarray:
        rows, columns = shape
        cells = np.float32([columns / self.image_shape[1], rows / self.image_shape[0]])
        return _grid(rows, columns) + cv2.resize(self.flow, (columns, rows)) * cells

    def warp(self, array: np.ndarray) -> np.ndarray:
        at = self.sources(array.shape[:2])
        if array.ndim == 2:
            return _sample(array, at)
        parts = range(0, array.shape[2], 128)
        return np.dstack([_sample(array[..., first : first + 128], at) for first in parts])


@lru_cache(8)
def _grid(rows: int, columns: int) -> np.ndarray:
    return np.dstack(np.meshgrid(np.arange(columns), np.arange(rows))).astype(np.float32)


def _sample(array: np.ndarray, at: np.ndarray) -> np.ndarray:
    return cv2.remap(array, at, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
