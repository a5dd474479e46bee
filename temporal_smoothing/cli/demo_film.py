"""The demo's before-and-after video, and the figures of its two halves."""

from collections import defaultdict, deque
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from temporal_smoothing.evaluation.accuracy import Accuracy
from temporal_smoothing.evaluation.flicker import FlickerMeter
from temporal_smoothing.limits import MAX_HISTORY_BYTES
from temporal_smoothing.overlay import side_by_side
from temporal_smoothing.recordings.video_writer import VideoWriter
from temporal_smoothing.smoother import Smoother
from temporal_smoothing.synthetic import Drive

if TYPE_CHECKING:
    from temporal_smoothing.ros.demo_recorder import Outcome


class Film:
    """`smoother` only reads the classifier's scores, exactly as the node does."""

    def __init__(self, smoother: Smoother, real_time: bool, truth: Drive | None) -> None:
        self._smoother, self._real_time, self._truth = smoother, real_time, truth
        self._titles = "last mask" if real_time else "per frame", "smoothed"
        self._meter = FlickerMeter()
        self._accuracy: dict[str, Accuracy] = defaultdict(Accuracy)
        self.frames = 0

    def write(self, outcomes: Iterable["Outcome"], path: Path, rate: float) -> None:
        """In real time the drawing may lag, so that it never keeps us from listening."""
        drawing: deque[Future[None]] = deque()
        artist = ThreadPoolExecutor(1)
        with VideoWriter(path, rate) as video:
            try:
                for outcome in outcomes:
                    drawing.append(artist.submit(self._add, outcome, video))
                    backlog = MAX_HISTORY_BYTES // outcome.image.nbytes if self._real_time else 0
                    while len(drawing) > backlog:
                        drawing.popleft().result()
                for frame in drawing:
                    frame.result()
            finally:
                artist.shutdown(cancel_futures=True)

    @property
    def flicker(self) -> dict[str, float]:
        """In percent, before and after."""
        return self._meter.percent

    @property
    def miou(self) -> dict[str, float]:
        """Likewise; empty without the truth."""
        return {title: accuracy.miou for title, accuracy in self._accuracy.items()}

    def _add(self, outcome: "Outcome", video: VideoWriter) -> None:
        image, after = outcome.image, outcome.labels
        nothing = np.full_like(after, np.iinfo(after.dtype).max)
        scores = outcome.scores
        before = nothing if scores is None else self._smoother.unsmoothed(image, scores).labels
        # The wait for the first scores is left out of the figures.
        if self.flicker or (scores is not None and (after != nothing).any()):
            self._measure(outcome, dict(zip(self._titles, (before, after), strict=True)))
        picture = side_by_side(image, before, after, self._smoother.classes, self._titles)
        video.write(picture, outcome.seconds)
        self.frames += 1

    def _measure(self, outcome: "Outcome", halves: dict[str, np.ndarray]) -> None:
        self._meter.add(outcome.image, halves)
        if self._truth:
            truth = self._truth.labels(round(outcome.seconds * self._truth.rate))
            for title, labels in halves.items():
                self._accuracy[title].add(truth.ravel(), labels.ravel())
