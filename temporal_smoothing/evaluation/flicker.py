"""Flicker: the share of tracked pixels whose label changes from one frame to the next."""

from collections import defaultdict
from collections.abc import Mapping
from math import nan

import numpy as np

from temporal_smoothing.evaluation.tracks import Tracker, Tracks, measuring_grid


def percent(part: float, whole: float) -> float:
    return 100 * float(part) / float(whole) if whole else nan


class Flicker:
    """The flicker of one stream of labels on the measuring grid. It needs no ground truth."""

    def __init__(self) -> None:
        self.heat: np.ndarray = np.empty(0)  # label changes in each cell, at the newest size
        self._last = np.zeros((1, 1), np.uint8)
        self._changed = self._tracked = 0

    def add(self, labels: np.ndarray, tracks: Tracks | None) -> float:
        """Take the next frame, and return its own flicker in percent."""
        last, self._last = self._last, labels
        if self.heat.shape != labels.shape:
            self.heat = np.zeros(labels.shape, np.uint32)
        elif tracks is not None:
            changes = (tracks.carry(last) != labels) & tracks.tracked
            changed, tracked = int(np.count_nonzero(changes)), int(np.count_nonzero(tracks.tracked))
            self.heat += changes
            self._changed += changed
            self._tracked += tracked
            return percent(changed, tracked)
        return nan

    @property
    def percent(self) -> float:
        """Over all frames so far; NaN before any pixel was tracked."""
        return percent(self._changed, self._tracked)


class FlickerMeter:
    """The flicker of several streams of labels of one video, by name."""

    def __init__(self) -> None:
        self._tracker = Tracker()
        self._streams: dict[str, Flicker] = defaultdict(Flicker)

    def add(self, image: np.ndarray, labels: Mapping[str, np.ndarray]) -> None:
        tracks = self._tracker.follow(image)
        for name, frame in labels.items():
            self._streams[name].add(measuring_grid(frame), tracks)

    @property
    def percent(self) -> dict[str, float]:
        return {name: stream.percent for name, stream in self._streams.items()}
