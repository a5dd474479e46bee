"""The few frames that the report shows."""

from dataclasses import dataclass
from math import isnan

import cv2
import numpy as np

from temporal_smoothing.evaluation.reference import Reference
from temporal_smoothing.evaluation.tracks import measuring_grid

_KEPT = 3
_APART = 1.0  # seconds; closer frames show the same thing


@dataclass(frozen=True)
class Example:
    """Its arrays are on the measuring grid."""

    index: int
    name: str
    value: float
    image: np.ndarray
    before: np.ndarray
    after: np.ndarray
    truth: np.ndarray | None


class Examples:
    """Keeps the frames with the highest values, or with `sign` -1 the lowest."""

    def __init__(self, rate: float, sign: int = 1) -> None:
        self.kept: list[Example] = []  # the most extreme first
        self._apart, self._sign = _APART * rate, sign

    def offer(self, value: float, reference: Reference, labels: np.ndarray) -> None:
        """Keep this frame if it beats a kept one nearby, or else the least extreme one."""
        frame = reference.frame
        near = [kept for kept in self.kept if frame.index - kept.index < self._apart]
        to_beat = near or self.kept[_KEPT - 1 :]
        if isnan(value) or any(self._sign * (kept.value - value) >= 0 for kept in to_beat):
            return
        example = Example(
            frame.index,
            frame.name,
            value,
            measuring_grid(frame.image, cv2.INTER_AREA),
            reference.changes.labels,
            measuring_grid(labels),
            None if reference.truth is None else measuring_grid(reference.truth),
        )
        others = [kept for kept in self.kept if not any(kept is beaten for beaten in to_beat)]
        self.kept = sorted([*others, example], key=lambda kept: -self._sign * kept.value)
