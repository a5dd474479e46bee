"""Whether the values of a one-channel image are levels of a probability, or class ids.

A probability map is a hill, so its neighbouring pixels have near values. Ids have no such order.
"""

from dataclasses import dataclass

import cv2
import numpy as np

_UNRELATED = 0.75  # the leap from which values are in no order
# Borders for each pixel: a square n pixels across has 4 / n.
_SOLID, _NARROW, _SPECK = 0.25, 0.5, 1.5
_FEW = 12  # values


@dataclass(frozen=True)
class Levels:
    values: np.ndarray  # those in view, rising
    areas: np.ndarray  # pixels of each
    leap: float = 0.0  # across a border: 0 if values always differ by 1, about 1 if at random
    thinness: float = 0.0  # borders for each pixel that has not the commonest value

    @classmethod
    def of(cls, image: np.ndarray) -> "Levels":
        """`image` is uint8."""
        areas = cv2.calcHist([image], [0], None, [256], [0, 256]).ravel()
        values = np.flatnonzero(areas)
        if (count := len(values)) < 3:
            return cls(values, areas[values])
        padded = cv2.copyMakeBorder(image, 1, 0, 1, 0, cv2.BORDER_REPLICATE)
        borders, climb = 0, 0.0
        for neighbours in (padded[1:, :-1], padded[:-1, 1:]):
            steps = cv2.threshold(cv2.absdiff(image, neighbours), count, 0, cv2.THRESH_TRUNC)[1]
            borders, climb = borders + cv2.countNonZero(steps), climb + cv2.sumElems(steps)[0]
        by_chance = (count + 1) / 3  # the mean step between shuffled values
        leap = (climb / borders - 1) / (by_chance - 1)
        return cls(values, areas[values], leap, borders / max(image.size - int(areas.max()), 1))

    @property
    def are_graded(self) -> bool:
        """With solid regions or few values, only a strict order rules out chance."""
        loosest = min(self.thinness, len(self.values) / _FEW, _UNRELATED)
        return self.leap < loosest or self._are_peaks

    @property
    def are_solid(self) -> bool:
        return self.thinness < _SOLID

    @property
    def are_regions(self) -> bool:
        """Of unrelated ids, as no probability map has."""
        return len(self.values) > 3 and self.are_solid and self.leap > _UNRELATED

    @property
    def are_even(self) -> bool:
        """In area, as are both stripes of classes and a ramp of probability."""
        areas = self.areas[self.values < 255]  # which may stand for all that is unlabelled
        return bool(areas.max() < 4 * np.median(areas))

    @property
    def _are_peaks(self) -> bool:
        """On a floor, the higher the rarer, and too steep for the grid to show their slopes."""
        if self.thinness < (_SPECK if len(self.values) <= _FEW else _NARROW):
            return False
        floor, lowest, *higher = self.areas[:_FEW]
        # A count of a few pixels is mostly chance.
        return bool(floor > self.areas.sum() / 2 and lowest + 3 > 1.25 * max(higher))
