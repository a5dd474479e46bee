"""One pass over a recording, with the classifier alone and each method side by side."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from math import isnan
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from temporal_smoothing.errors import InputError
from temporal_smoothing.evaluation.examples import Examples
from temporal_smoothing.evaluation.flow_average import FlowAverage, top_labels
from temporal_smoothing.evaluation.reference import Reference, referenced
from temporal_smoothing.evaluation.scorecard import Scorecard
from temporal_smoothing.evaluation.tracks import measuring_grid
from temporal_smoothing.evaluation.truth import Truth
from temporal_smoothing.recordings.recording import RecordedFrame, Recording
from temporal_smoothing.result import Result
from temporal_smoothing.settings import Settings
from temporal_smoothing.smoother import Smoother

PER_FRAME, FLOW_AVERAGE = "per-frame", "flow-average"


class Comparison:
    """The method of `settings` is the one in question; `beside` names others to run with it."""

    def __init__(
        self, recording: Recording, settings: Settings, beside: Sequence[str], truth: Truth | None
    ) -> None:
        self.recording, self.settings, self.truth = recording, settings, truth
        self.cards = {
            name: Scorecard(recording.rate) for name in (PER_FRAME, settings.method, *beside)
        }
        self._others = {
            name: Smoother(**asdict(settings.changed(method=name)))
            for name in self.cards
            if name not in (PER_FRAME, FLOW_AVERAGE, settings.method)
        }
        self._smoother, self._average = Smoother(**asdict(settings)), FlowAverage()
        self.classes = self._smoother.classes
        # By the gain in accuracy; without truth, by flicker removed and by pixels changed.
        self.best = Examples(recording.rate)
        self.worst = Examples(recording.rate, sign=-1 if truth else 1)
        self.backdrop = np.empty(0, np.uint8)  # a frame for the heat maps to lie on
        self._frames = self._scored_frames = 0
        self._size = 0, 0

    def run(self, shots: Iterable[RecordedFrame]) -> None:
        for frame in referenced(enumerate(shots), self._smoother, self.recording.rate, self.truth):
            self._add(*frame)
        if not self._scored_frames:
            raise InputError(f"No frame of {self.recording.path} has scores: check their source.")
        if self.truth:
            self.truth.check_use()

    def _add(
        self, shot: RecordedFrame, reference: Reference, unsmoothed: Result, smoothed: Result
    ) -> None:
        method = self.settings.method
        results = {PER_FRAME: unsmoothed, method: smoothed}
        for name, smoother in self._others.items():
            results[name] = smoother.update(shot.image, shot.scores, stamp=shot.stamp)
        labels = {name: result.labels for name, result in results.items()}
        if FLOW_AVERAGE in self.cards:
            labels[FLOW_AVERAGE] = self._averaged(shot, reference, unsmoothed)
        figures = {name: card.add(labels[name], reference) for name, card in self.cards.items()}

        before, after = figures[PER_FRAME], figures[method]
        if reference.truth is not None:
            top = unsmoothed.confidence  # which is the classifier's top probability
            for name, result in results.items():
                self.cards[name].rank(result.labels, reference.truth, result.confidence, top)
            for examples in (self.best, self.worst):
                gain = after["accuracy"] - before["accuracy"]
                examples.offer(gain, shot, reference, smoothed.labels)
        elif not self.truth:
            self.best.offer(before["flicker"] - after["flicker"], shot, reference, smoothed.labels)
            self.worst.offer(after["changed"], shot, reference, smoothed.labels)

        if shot.image.shape[1::-1] != self._size or self._frames == self.recording.frame_count // 2:
            self.backdrop = measuring_grid(shot.image, cv2.INTER_AREA)
        self._size = shot.image.shape[1], shot.image.shape[0]
        self._frames += 1
        self._scored_frames += shot.scores is not None

    def _averaged(
        self, shot: RecordedFrame, reference: Reference, unsmoothed: Result
    ) -> np.ndarray:
        if reference.fresh:
            self._average = FlowAverage()
        if unsmoothed.age > self.settings.max_age:
            return unsmoothed.labels
        return top_labels(self._average.update(shot.image, unsmoothed.probabilities))

    def summary(self) -> dict[str, Any]:
        """The content of report.json. It names files without their folders, so it can be shared."""
        settings = asdict(self.settings)
        for name in ("classes", "metric"):
            if isinstance(settings[name], str):
                settings[name] = Path(settings[name]).name
        truth = self.truth and {"frames": self.truth.frames_read, "labelled": self.truth.labelled}
        return _plain(
            {
                "format": 1,
                "recording": {
                    "name": self.recording.path.absolute().name,
                    "frames": self._frames,
                    "frames_with_scores": self._scored_frames,
                    "rate": self.recording.rate,
                    "size": self._size,
                    "lasting_changes": self.cards[PER_FRAME].delay.changes,
                },
                "truth": truth,
                "settings": settings,
                "methods": {name: card.summary(self.classes) for name, card in self.cards.items()},
            }
        )


def _plain(value: Any) -> Any:
    """As strict JSON has it: a figure that could not be measured is None."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return None if isnan(value) else round(value, 4)
    return value
