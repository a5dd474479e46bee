"""Delay: how much later than the classifier a stream of labels shows a change that lasts.

Changes are measured at fixed pixels, so an edge that lags counts as well as a late obstacle.
"""

from dataclasses import dataclass
from math import ceil, nan

import numpy as np

from temporal_smoothing.evaluation.flicker import percent

SETTLED = 0.2  # seconds that the old label must have held
LASTING = 0.5  # seconds that the new one must hold
_FEWEST_FRAMES, _MOST_FRAMES = 3, 250


@dataclass(frozen=True)
class Changes:
    """The classifier's own labels in one frame, on the measuring grid."""

    labels: np.ndarray
    began: np.ndarray  # bool: the label is new in this frame
    lasted: np.ndarray  # bool: a label that replaced a settled one has now held for LASTING


class ChangeFinder:
    def __init__(self, rate: float) -> None:
        self._settled, self._lasting = _frames(SETTLED, rate), _frames(LASTING, rate)
        self._last = np.empty(0)

    def add(self, labels: np.ndarray) -> Changes:
        if self._last.shape == labels.shape:
            began = labels != self._last
        else:
            began = np.ones(labels.shape, bool)
            self._held = np.zeros(labels.shape, np.uint8)  # frames
            self._replaced_settled = np.zeros(labels.shape, bool)
        self._last = labels
        np.copyto(self._replaced_settled, self._held >= self._settled, where=began)
        self._held = np.minimum(self._held * ~began, self._lasting) + np.uint8(1)
        return Changes(labels, began, self._replaced_settled & (self._held == self._lasting))


class Delay:
    """The delay of one stream of labels on the measuring grid. It needs no ground truth."""

    def __init__(self, rate: float) -> None:
        self._rate = rate
        # A histogram of delays in frames. The last bin has the changes that were missed.
        self._counts = np.zeros(_frames(LASTING, rate) + 1, np.int64)
        self._waiting: np.ndarray = np.empty(0)
        self._waited: np.ndarray = np.empty(0)

    def add(self, labels: np.ndarray, changes: Changes) -> None:
        if self._waiting.shape != labels.shape:
            self._waiting = np.zeros(labels.shape, bool)
            self._waited = np.zeros(labels.shape, np.uint8)
        self._waiting = (self._waiting | changes.began) & (labels != changes.labels)
        self._waited = self._waited * ~changes.began + self._waiting
        self._counts += np.bincount(self._waited[changes.lasted], minlength=len(self._counts))

    @property
    def changes(self) -> int:
        return int(self._counts.sum())

    @property
    def followed(self) -> list[float]:
        """The percentage of changes shown at once, within one frame, within two, and so on."""
        return [percent(count, self.changes) for count in self._counts[:-1].cumsum()]

    @property
    def missed(self) -> float:
        return percent(self._counts[-1], self.changes)

    @property
    def milliseconds(self) -> float:
        """The mean, in which a missed change counts as LASTING."""
        frames = self._counts @ np.arange(len(self._counts))
        return float(1000 * frames / self.changes / self._rate) if self.changes else nan


def _frames(seconds: float, rate: float) -> int:
    return min(max(ceil(seconds * rate - 0.01), _FEWEST_FRAMES), _MOST_FRAMES)
