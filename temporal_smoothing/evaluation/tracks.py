"""Pixels followed from one frame to the next, for measuring.

This flow is finer than the smoother's, and independent of it. Otherwise labels that follow the
smoother's errors in flow would look steady.
"""

from dataclasses import dataclass
from math import sqrt
from typing import Any

import cv2
import numpy as np

_MOST_PIXELS = 480 * 360
_SHORTEST_SIDE = 64  # DIS needs 32 at its finest scale, which is half of this
_ROUND_TRIP = 1.0  # cells by which forward and backward flow may disagree


def measuring_grid(array: np.ndarray, interpolation: int = cv2.INTER_NEAREST_EXACT) -> np.ndarray:
    """Resize an image-sized array to the grid where flicker and delay are measured."""
    scale = min(sqrt(_MOST_PIXELS / (array.shape[0] * array.shape[1])), 1)
    size = [max(round(side * scale), _SHORTEST_SIDE) for side in array.shape[1::-1]]
    return cv2.resize(array, size, interpolation=interpolation)


@dataclass(frozen=True)
class Tracks:
    """For each cell of the measuring grid, where it lies in a neighbouring frame."""

    sources: np.ndarray  # int16, rows x columns x (x, y)
    tracked: np.ndarray  # bool; False where the forward and backward flow disagree

    @classmethod
    def along(cls, there: np.ndarray, back: np.ndarray) -> "Tracks":
        rows, columns = there.shape[:2]
        at = there + np.indices((rows, columns), np.float32)[::-1].transpose(1, 2, 0)
        gap = there + cv2.remap(back, at, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        sources = np.rint(at).astype(np.int16)
        in_view = cv2.inRange(sources, (0, 0), (columns - 1, rows - 1)) > 0
        return cls(sources, in_view & (np.hypot(gap[..., 0], gap[..., 1]) < _ROUND_TRIP))

    def carry(self, other: np.ndarray) -> np.ndarray:
        """The other frame's array, moved onto this frame."""
        return cv2.remap(
            other, self.sources, None, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE
        )


class Tracker:
    def __init__(self) -> None:
        self._dis: Any = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
        self._last: tuple[tuple[int, ...], np.ndarray] | None = None

    def follow(self, image: np.ndarray) -> Tracks | None:
        """Tracks back to the image before; None for the first image, or the first of a new size."""
        grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if image.shape[2:] == (3,) else image
        now = measuring_grid(grey, cv2.INTER_AREA)
        last, self._last = self._last, (image.shape[:2], now)
        if last is None or last[0] != image.shape[:2]:
            return None

        self._flows = self._dis.calc(now, last[1], None), self._dis.calc(last[1], now, None)
        return Tracks.along(*self._flows)

    def reversed(self) -> Tracks:
        """The reverse of the last tracks, which moves the newer frame onto the older."""
        return Tracks.along(*self._flows[::-1])
