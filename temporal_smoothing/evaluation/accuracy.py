"""How accurate labels are, and how well confidence predicts which ones are right."""

from math import nan

import numpy as np

from temporal_smoothing.evaluation.flicker import percent
from temporal_smoothing.limits import MAX_CLASSES

_BINS = 4096
_FLOAT_STEP = 2.0**-24  # between 1 and the float32 below it


class Accuracy:
    """Pixel counts by class. An unlabelled output is a false negative, not a false positive."""

    def __init__(self) -> None:
        self.true, self._predicted, self._hits = np.zeros((3, MAX_CLASSES), np.int64)

    def add(self, truth: np.ndarray, labels: np.ndarray) -> float:
        """Take pixels that all have a true class, and return their own accuracy in percent."""
        hits = truth[truth == labels]
        self.true += np.bincount(truth, minlength=MAX_CLASSES)
        self._predicted += np.bincount(
            labels[labels < np.iinfo(labels.dtype).max], minlength=MAX_CLASSES
        )
        self._hits += np.bincount(hits, minlength=MAX_CLASSES)
        return percent(hits.size, truth.size)

    @property
    def overall(self) -> float:
        return percent(self._hits.sum(), self.true.sum())

    def iou(self, label: int) -> float:
        return percent(
            self._hits[label], self.true[label] + self._predicted[label] - self._hits[label]
        )

    def f1(self, label: int) -> float:
        return percent(2 * self._hits[label], self.true[label] + self._predicted[label])

    @property
    def present(self) -> list[int]:
        """The classes that occur in the truth. They are the same for every method."""
        return np.flatnonzero(self.true).tolist()

    @property
    def miou(self) -> float:
        return self.common_miou(0)

    def common_miou(self, rarest: float) -> float:
        """The mIoU of the classes that have at least this share of the true pixels."""
        common = [label for label in self.present if self.true[label] >= rarest * self.true.sum()]
        return float(np.mean([self.iou(label) for label in common] or nan))


class Ranking:
    """How well a confidence in 0..1 ranks right labels above wrong ones."""

    def __init__(self) -> None:
        self._counts = np.zeros((_BINS, 2), np.int64)  # wrong, right

    def add(self, confidence: np.ndarray, right: np.ndarray) -> None:
        # Most of a network's probabilities lie just below 1, so the bins narrow towards 1.
        depth = np.log(np.clip(1 - confidence, _FLOAT_STEP, 1)) / np.log(_FLOAT_STEP)
        bins = (np.sqrt(np.abs(depth)) * (_BINS - 1)).astype(np.intp)
        self._counts += np.bincount(2 * bins + right, minlength=2 * _BINS).reshape(_BINS, 2)

    @property
    def auc(self) -> float:
        """The area under the ROC curve: 0.5 is chance, and 1 is perfect."""
        wrong, right = self._counts.T.astype(float)
        return percent(right @ (wrong.cumsum() - wrong / 2), right.sum() * wrong.sum()) / 100
