"""Notices truth that numbers its classes differently from the classifier."""

from collections import Counter
from typing import NamedTuple

import numpy as np

_STRIDE = 2  # pixels between those that are sampled
_IDS = 2**16


class Mismatch(NamedTuple):
    labels: dict[int, int]  # the classifier's id for each true id that differs, largest first
    dominant: bool  # these classes cover more of the image than all that agree


class IdCheck:
    """Counts how often each true id meets each of the classifier's."""

    def __init__(self) -> None:
        self._pixels: Counter[tuple[int, int]] = Counter()

    def add(self, truth: np.ndarray, predicted: np.ndarray) -> None:
        """In both, the largest value of the type means "unlabelled"."""
        truth, predicted = truth[::_STRIDE, ::_STRIDE], predicted[::_STRIDE, ::_STRIDE]
        known = (truth != np.iinfo(truth.dtype).max) & (predicted != np.iinfo(predicted.dtype).max)
        pairs = truth[known].astype(np.int64) * _IDS + predicted[known]
        for pair, count in zip(*np.unique(pairs, return_counts=True), strict=True):
            self._pixels[divmod(int(pair), _IDS)] += int(count)

    def mismatch(self) -> Mismatch | None:
        """None if the classifier's mistakes look like any classifier's."""
        true_areas: Counter[int] = Counter()
        predicted_areas: Counter[int] = Counter()
        partners: dict[int, int] = {}  # of two ids that each meet the other more than any third
        for (true, predicted), count in self._pixels.most_common():
            if true not in true_areas and predicted not in predicted_areas and true != predicted:
                partners[true] = predicted
            true_areas[true] += count
            predicted_areas[predicted] += count

        renumbered = sum(self._pixels[pair] for pair in partners.items())
        agreeing = sum(self._pixels[true, true] for true in true_areas)
        if renumbered > max(agreeing, true_areas.total() / 3):
            return Mismatch(partners, dominant=True)
        # A classifier may well take one class for another throughout, but seldom two.
        close = {
            true: predicted
            for true, predicted in partners.items()
            if 3 * self._pixels[true, predicted] > true_areas[true] + predicted_areas[predicted]
        }  # which is an IoU above 0.5
        return Mismatch(close, dominant=False) if len(close) > 1 else None
