"""Figures over time, in bounded memory however long the recording."""

from collections import defaultdict
from collections.abc import Mapping
from math import isnan, nan

import numpy as np


class TimeSeries:
    """When it is full, neighbouring points merge, so that each averages twice as many frames."""

    def __init__(self, capacity: int = 1024) -> None:
        self._capacity, self._stride, self._frames = capacity, 1, 0
        # Each figure's sums and counts, by point.
        self._totals: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((capacity, 2)))

    def add(self, figures: Mapping[str, float]) -> None:
        if self._frames == self._capacity * self._stride:
            self._stride *= 2
            for totals in self._totals.values():
                half = self._capacity // 2
                totals[:half], totals[half:] = totals[::2] + totals[1::2], 0
        for name, value in {"frame": self._frames, **figures}.items():
            totals = self._totals[name]
            if not isnan(value):
                totals[self._frames // self._stride] += value, 1
        self._frames += 1

    def series(self) -> dict[str, list[float]]:
        """Lists of one length, with `frame` among them; NaN where a point has no such figure."""
        points = -(-self._frames // self._stride)
        return {
            name: [total / count if count else nan for total, count in totals[:points].tolist()]
            for name, totals in self._totals.items()
        }
