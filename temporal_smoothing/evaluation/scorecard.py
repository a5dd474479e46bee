"""Every measure of one stream of labels."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from temporal_smoothing.classes import Classes
from temporal_smoothing.evaluation.accuracy import Accuracy, Ranking
from temporal_smoothing.evaluation.delay import Delay
from temporal_smoothing.evaluation.flicker import Flicker, percent
from temporal_smoothing.evaluation.reference import Reference
from temporal_smoothing.evaluation.regions import Misses, Phantoms, Presence
from temporal_smoothing.evaluation.time_series import TimeSeries
from temporal_smoothing.evaluation.tracks import measuring_grid
from temporal_smoothing.evaluation.truth import UNLABELLED


class Scorecard:
    def __init__(self, rate: float, absent: Collection[int] = ()) -> None:
        self.flicker, self.delay, self.over_time = Flicker(), Delay(rate), TimeSeries()
        self._steady_flicker, self._accuracy = Flicker(), Accuracy()
        self._presence, self._phantoms, self._misses = Presence(), Phantoms(absent), Misses()
        # The paper's protocol looks only at the pixels that smoothing changed.
        self._changed_before, self._changed_after = Accuracy(), Accuracy()
        self._confidence, self._top_probability = Ranking(), Ranking()
        self._changed = self._pixels = 0

    def add(self, labels: np.ndarray, reference: Reference) -> dict[str, float]:
        """Take the next frame, and return that frame's own figures."""
        small_labels, changed = measuring_grid(labels), labels != reference.labels
        count = int(np.count_nonzero(changed))
        self._changed, self._pixels = self._changed + count, self._pixels + changed.size
        self.delay.add(small_labels, reference.changes)
        self._steady_flicker.add(small_labels, reference.steady_tracks)
        self._presence.add(labels)
        self._phantoms.add(labels, reference.truth)
        figures = {
            "flicker": self.flicker.add(small_labels, reference.tracks),
            "changed": percent(count, changed.size),
        }
        if (truth := reference.truth) is not None:
            known = truth != UNLABELLED
            changed &= known
            figures["accuracy"] = self._accuracy.add(truth[known], labels[known])
            self._changed_before.add(truth[changed], reference.labels[changed])
            self._changed_after.add(truth[changed], labels[changed])
            self._misses.add(labels, truth)
        self.over_time.add(figures)
        return figures

    def add_confidence(
        self, labels: np.ndarray, truth: np.ndarray, confidence: np.ndarray, top: np.ndarray
    ) -> None:
        """Measure how well `confidence`, and the classifier's `top` probability, predict errors."""
        known = truth != UNLABELLED
        right = (labels == truth)[known]
        self._confidence.add(confidence[known], right)
        self._top_probability.add(top[known], right)

    @property
    def classes_seen(self) -> set[int]:
        """In these labels or in the truth."""
        return {*self._presence.pixels, *self._accuracy.present}

    def summary(self, classes: Classes, seen: Sequence[int], base: "Scorecard") -> dict[str, Any]:
        """One entry of report.json's `methods`. `base` is the card of the classifier alone."""
        accuracy, phantoms, misses = self._accuracy, self._phantoms, self._misses
        return {
            "flicker": self.flicker.percent,
            "delay_ms": self.delay.milliseconds,
            "missed": self.delay.missed,
            "followed": self.delay.followed,
            "changed": percent(self._changed, self._pixels),
            "accuracy": accuracy.overall,
            "miou": accuracy.miou,
            "steady_flicker": self._steady_flicker.percent,
            "changed_accuracy_before": self._changed_before.overall,
            "changed_accuracy_after": self._changed_after.overall,
            "confidence_auc": self._confidence.auc,
            "top_probability_auc": self._top_probability.auc,
            **phantoms.of_small_classes(),
            "phantom_ratios": phantoms.over(base._phantoms)._asdict(),
            "missed_regions": misses.percent(list(filter(phantoms.is_small, seen))),
            "classes": [self._accuracy_of(label, classes) for label in accuracy.present],
            "presence": [self._presence_of(label, classes) for label in seen],
            "timeline": self.over_time.series(),
        }

    def _accuracy_of(self, label: int, classes: Classes) -> dict[str, Any]:
        accuracy = self._accuracy
        return {
            "id": label,
            "name": classes.name(label),
            "share": percent(accuracy.true[label], accuracy.true.sum()),
            "iou": accuracy.iou(label),
            "f1": accuracy.f1(label),
            "changed_f1_before": self._changed_before.f1(label),
            "changed_f1_after": self._changed_after.f1(label),
        }

    def _presence_of(self, label: int, classes: Classes) -> dict[str, Any]:
        return {
            "id": label,
            "name": classes.name(label),
            **self._presence.of_class(label),
            "small": self._phantoms.is_small(label),
            **self._phantoms.of_class(label),
            "missed_regions": self._misses.percent([label]),
        }
