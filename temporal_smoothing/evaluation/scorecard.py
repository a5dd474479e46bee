"""Every measure of one stream of labels."""

from typing import Any

import numpy as np

from temporal_smoothing.classes import Classes
from temporal_smoothing.evaluation.accuracy import Accuracy, Ranking
from temporal_smoothing.evaluation.delay import Delay
from temporal_smoothing.evaluation.flicker import Flicker, percent
from temporal_smoothing.evaluation.reference import Reference
from temporal_smoothing.evaluation.time_series import TimeSeries
from temporal_smoothing.evaluation.tracks import measuring_grid
from temporal_smoothing.evaluation.truth import UNLABELLED


class Scorecard:
    def __init__(self, rate: float) -> None:
        self.flicker, self.delay, self.timeline = Flicker(), Delay(rate), TimeSeries()
        self._steady_flicker, self._accuracy = Flicker(), Accuracy()
        # The paper's protocol looks only at the pixels that smoothing changed.
        self._changed_before, self._changed_after = Accuracy(), Accuracy()
        self._confidence, self._top_probability = Ranking(), Ranking()
        self._changed = self._pixels = 0

    def add(self, labels: np.ndarray, reference: Reference) -> dict[str, float]:
        """Take the next frame, and return its own figures."""
        cells, changed = measuring_grid(labels), labels != reference.labels
        count = int(np.count_nonzero(changed))
        self._changed, self._pixels = self._changed + count, self._pixels + changed.size
        self.delay.add(cells, reference.changes)
        self._steady_flicker.add(cells, reference.steady_tracks)
        figures = {
            "flicker": self.flicker.add(cells, reference.tracks),
            "changed": percent(count, changed.size),
        }
        if (truth := reference.truth) is not None:
            known = truth != UNLABELLED
            changed &= known
            figures["accuracy"] = self._accuracy.add(truth[known], labels[known])
            self._changed_before.add(truth[changed], reference.labels[changed])
            self._changed_after.add(truth[changed], labels[changed])
        self.timeline.add(figures)
        return figures

    def rank(
        self, labels: np.ndarray, truth: np.ndarray, confidence: np.ndarray, top: np.ndarray
    ) -> None:
        """Let this stream's confidence and the classifier's top probability judge these labels."""
        known = truth != UNLABELLED
        right = (labels == truth)[known]
        self._confidence.add(confidence[known], right)
        self._top_probability.add(top[known], right)

    def summary(self, classes: Classes) -> dict[str, Any]:
        """One entry of report.json's `methods`."""
        accuracy, before, after = self._accuracy, self._changed_before, self._changed_after
        return {
            "flicker": self.flicker.percent,
            "delay_ms": self.delay.milliseconds,
            "missed": self.delay.missed,
            "followed": self.delay.followed,
            "changed": percent(self._changed, self._pixels),
            "accuracy": accuracy.overall,
            "miou": accuracy.miou,
            "steady_flicker": self._steady_flicker.percent,
            "changed_accuracy_before": before.overall,
            "changed_accuracy_after": after.overall,
            "confidence_auc": self._confidence.auc,
            "top_probability_auc": self._top_probability.auc,
            "classes": [
                {
                    "id": label,
                    "name": classes.name(label),
                    "share": percent(accuracy.true[label], accuracy.true.sum()),
                    "iou": accuracy.iou(label),
                    "f1": accuracy.f1(label),
                    "changed_f1_before": before.f1(label),
                    "changed_f1_after": after.f1(label),
                }
                for label in accuracy.present
            ],
            "timeline": self.timeline.series(),
        }
