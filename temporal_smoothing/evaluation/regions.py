"""Each class's connected regions: how many there are, and which are phantoms or misses.

Pixel counts hide small things. A false cyclist costs almost no mIoU, but a robot brakes for it.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from math import nan
from typing import NamedTuple

import cv2
import numpy as np

from temporal_smoothing.evaluation.flicker import percent
from temporal_smoothing.evaluation.truth import UNLABELLED

SMALLEST_REGION = 16  # pixels, or one cell of scores at stride 4; anything less is a speck
SMALL_CLASS = 0.05  # of the true pixels

_REACH = 4  # pixels by which an outline may be off
_NEIGHBOURHOOD = np.ones((2 * _REACH + 1, 2 * _REACH + 1), np.uint8)


class Presence:
    """How much of each class a stream of labels shows. It needs no ground truth."""

    def __init__(self) -> None:
        self.pixels: Counter[int] = Counter()
        self._regions: Counter[int] = Counter()
        self._frames_shown: Counter[int] = Counter()
        self._frames = self._all_pixels = 0

    def add(self, labels: np.ndarray) -> None:
        self._frames, self._all_pixels = self._frames + 1, self._all_pixels + labels.size
        for label, mask in _masks(labels):
            regions = _count_regions(mask)
            self.pixels[label] += int(np.count_nonzero(mask))
            self._regions[label] += regions
            self._frames_shown[label] += regions > 0

    def of_class(self, label: int) -> dict[str, float]:
        return {
            "area": percent(self.pixels[label], self._all_pixels),
            "regions": self._regions[label] / self._frames,
            "frames": percent(self._frames_shown[label], self._frames),
        }


class PhantomRatios(NamedTuple):
    """One stream's phantoms over another's, in the small classes. NaN where there are too few."""

    pixels: float  # the geometric mean over the classes
    worst_class: float  # of pixels
    regions: float


class Phantoms:
    """Labels of a class that lie away from every true pixel of it."""

    def __init__(self, absent: Collection[int] = ()) -> None:
        """Every pixel of an `absent` class is a phantom, so those classes need no truth."""
        self._absent = set(absent)
        self._pixels: Counter[int] = Counter()
        self._regions: Counter[int] = Counter()
        self._true_pixels: Counter[int] = Counter()
        self._frames = 0

    def add(self, labels: np.ndarray, truth: np.ndarray | None) -> None:
        if truth is None and not self._absent:
            return
        self._frames += 1
        if truth is not None:
            areas = np.bincount(truth[truth != UNLABELLED])
            self._true_pixels.update({int(at): int(areas[at]) for at in np.flatnonzero(areas)})
        for label, mask in _masks(labels):
            if label in self._absent:
                excused = np.zeros_like(mask)
            elif truth is not None:
                excused = _near(truth == label) | (truth == UNLABELLED)
            else:
                continue
            self._pixels[label] += int(np.count_nonzero(mask & ~excused))
            self._regions[label] += _count_regions(mask, apart_from=excused)

    def is_small(self, label: int) -> bool:
        """A class that the truth never shows is small too."""
        share = SMALL_CLASS * self._true_pixels.total()
        return label in self._absent or self._true_pixels[label] < share

    def of_class(self, label: int) -> dict[str, float]:
        """Means a frame."""
        frames = self._frames if self._true_pixels or label in self._absent else nan
        return {
            "phantom_pixels": self._pixels[label] / frames,
            "phantom_regions": self._regions[label] / frames,
        }

    def of_small_classes(self) -> dict[str, float]:
        """Means a frame."""
        small = [label for label in self._pixels if self.is_small(label)]
        frames = self._frames or nan
        return {
            "phantom_pixels": sum(self._pixels[label] for label in small) / frames,
            "phantom_regions": sum(self._regions[label] for label in small) / frames,
        }

    def over(self, other: "Phantoms") -> PhantomRatios:
        """Both must have seen the same truth."""
        small = [label for label in {*self._pixels, *other._pixels} if self.is_small(label)]
        # A ratio of two specks is chance, so a class must reach a region's worth in each frame.
        floor = SMALLEST_REGION * self._frames
        ratios = [
            max(self._pixels[label], self._frames) / max(other._pixels[label], self._frames)
            for label in small
            if max(self._pixels[label], other._pixels[label]) >= floor
        ]
        # Half a region stands in for none, so that the first one counts as a rise.
        own, others = (sum(each._regions[label] for label in small) for each in (self, other))
        return PhantomRatios(
            float(np.exp(np.log(ratios).mean())) if ratios else nan,
            max(ratios, default=nan),
            own / max(others, 0.5) if own or others else nan,
        )


class Misses:
    """True regions of a class that lie away from every pixel labelled as it."""

    def __init__(self) -> None:
        self.true_regions: Counter[int] = Counter()
        self._missed: Counter[int] = Counter()

    def add(self, labels: np.ndarray, truth: np.ndarray) -> None:
        for label, mask in _masks(truth):
            found = _near((labels == label) & (labels != np.iinfo(labels.dtype).max))
            self.true_regions[label] += _count_regions(mask)
            self._missed[label] += _count_regions(mask, apart_from=found)

    def percent(self, classes: Collection[int]) -> float:
        missed = sum(self._missed[label] for label in classes)
        return percent(missed, sum(self.true_regions[label] for label in classes))


def _masks(labels: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    for label in np.flatnonzero(np.bincount(labels.ravel())).tolist():
        if label != np.iinfo(labels.dtype).max:
            yield label, labels == label


def _near(mask: np.ndarray) -> np.ndarray:
    return cv2.dilate(mask.view(np.uint8), _NEIGHBOURHOOD).view(bool)


def _count_regions(mask: np.ndarray, apart_from: np.ndarray | None = None) -> int:
    """The regions that are more than a speck, and that have no pixel in `apart_from`."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    box = np.s_[top : top + height, left : left + width]  # most classes fill little of a frame
    count, regions = cv2.connectedComponents(mask[box].view(np.uint8))
    inside = regions[mask[box]]
    counted = np.bincount(inside, minlength=count) >= SMALLEST_REGION
    if apart_from is not None:
        counted[inside[apart_from[box][mask[box]]]] = False
    return int(np.count_nonzero(counted))
