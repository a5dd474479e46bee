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
from temporal_smoothing.evaluation.reference import Reference, references
from temporal_smoothing.evaluation.scorecard import Scorecard
from temporal_smoothing.evaluation.tracks import measuring_grid
from temporal_smoothing.evaluation.truth import Truth
from temporal_smoothing.recordings.recording import RecordedFrame, Recording
from temporal_smoothing.result import Result
from temporal_smoothing.settings import Settings
from temporal_smoothing.smoother import Smoother

PER_FRAME, FLOW_AVERAGE = "per-frame", "flow-average"


class Comparison:
    """Runs the method of `settings`, and the methods named in `beside`.

    `absent` holds the ids of classes that the recording is known not to show.
    """

    def __init__(
        self,
        recording: Recording,
        settings: Settings,
        beside: Sequence[str],
        truth: Truth | None,
        absent: Sequence[int] = (),
    ) -> None:
        self.recording, self.settings, self.truth, self.absent = recording, settings, truth, absent
        self.cards = {
            name: Scorecard(recording.rate, absent)
            for name in (PER_FRAME, settings.method, *beside)
        }
        self._others = {
            name: Smoother(**asdict(settings.changed(method=name)))
            for name in self.cards
            if name not in (PER_FRAME, FLOW_AVERAGE, settings.method)
        }
        self._smoother, self._average = Smoother(**asdict(settings)), FlowAverage()
        self.classes = self._smoother.classes
        # With truth, the frames that gained and lost most accuracy. Without, those that lost most
        # flicker, and those with most changed pixels.
        self.best = Examples(recording.rate)
        self.worst = Examples(recording.rate, sign=-1 if truth else 1)
        self.backdrop = np.empty(0, np.uint8)  # the frame that the heat maps are drawn on
        self._frames = self._scored_frames = 0
        self._size = 0, 0

    def run(self, frames: Iterable[RecordedFrame]) -> None:
        for results in references(frames, self._smoother, self.recording.rate, self.truth):
            self._add(*results)
        if not self._scored_frames:
            raise InputError(f"No frame of {self.recording.path} has scores: check their source.")
        if self.truth:
            self.truth.check_ids()

    def _add(self, reference: Reference, unsmoothed: Result, smoothed: Result) -> None:
        frame, method = reference.frame, self.settings.method
        results = {PER_FRAME: unsmoothed, method: smoothed}
        for name, smoother in self._others.items():
            if reference.starts_run:
                smoother.reset()
            results[name] = smoother.update(frame.image, frame.scores, stamp=frame.stamp)
        labels = {name: result.labels for name, result in results.items()}
        if FLOW_AVERAGE in self.cards:
            labels[FLOW_AVERAGE] = self._averaged(reference, unsmoothed)
        figures = {name: card.add(labels[name], reference) for name, card in self.cards.items()}

        before, after = figures[PER_FRAME], figures[method]
        if (truth := reference.truth) is not None:
            top = unsmoothed.confidence  # which is the classifier's top probability
            for name, result in results.items():
                self.cards[name].add_confidence(result.labels, truth, result.confidence, top)
            for examples in (self.best, self.worst):
                examples.offer(after["accuracy"] - before["accuracy"], reference, smoothed.labels)
        elif not self.truth:
            self.best.offer(before["flicker"] - after["flicker"], reference, smoothed.labels)
            self.worst.offer(after["changed"], reference, smoothed.labels)

        size = frame.image.shape[1], frame.image.shape[0]
        if size != self._size or self._frames == self.recording.frame_count // 2:
            self.backdrop = measuring_grid(frame.image, cv2.INTER_AREA)
        self._size = size
        self._frames += 1
        self._scored_frames += frame.scores is not None

    def _averaged(self, reference: Reference, unsmoothed: Result) -> np.ndarray:
        if reference.starts_run:
            self._average = FlowAverage()
        if unsmoothed.age > self.settings.max_age:
            return unsmoothed.labels
        return top_labels(self._average.update(reference.frame.image, unsmoothed.probabilities))

    def summary(self) -> dict[str, Any]:
        """The content of report.json. It names files without their folders, so it can be shared."""
        settings = asdict(self.settings)
        for name in ("classes", "metric"):
            if isinstance(settings[name], str):
                settings[name] = Path(settings[name]).name
        truth = self.truth and {"frames": self.truth.frames_read, "labelled": self.truth.labelled}
        base, cards = self.cards[PER_FRAME], self.cards.items()
        seen = sorted(
            {label for _, card in cards for label in card.classes_seen}.union(self.absent)
        )
        return _as_json(
            {
                "format": 1,
                "recording": {
                    "name": self.recording.path.absolute().name,
                    "frames": self._frames,
                    "frames_with_scores": self._scored_frames,
                    "rate": self.recording.rate,
                    "size": self._size,
                    "lasting_changes": base.delay.changes,
                },
                "truth": truth,
                "settings": settings,
                "methods": {name: card.summary(self.classes, seen, base) for name, card in cards},
            }
        )


def _as_json(value: Any) -> Any:
    """Rounded, and with None for NaN, which strict JSON lacks."""
    if isinstance(value, dict):
        return {key: _as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json(item) for item in value]
    if isinstance(value, float):
        return None if isnan(value) else round(value, 4 if abs(value) >= 0.1 else 6)
    return value
