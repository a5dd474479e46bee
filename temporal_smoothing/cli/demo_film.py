"""The demo's before-and-after video, and the figures of its two halves."""

from collections import defaultdict, deque
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np

from temporal_smoothing.evaluation.accuracy import Accuracy
from temporal_smoothing.evaluation.flicker import FlickerMeter
from temporal_smoothing.limits import MAX_HISTORY_BYTES
from temporal_smoothing.overlay import side_by_side
from temporal_smoothing.recordings.video_writer import VideoWriter
from temporal_smoothing.ros.demo.run import LabelledFrame
from temporal_smoothing.smoother import Smoother
from temporal_smoothing.synthetic import Drive


class Film:
    """`smoother` is used only to turn the classifier's scores into the left half's labels."""

    def __init__(self, smoother: Smoother, real_time: bool, truth: Drive | None) -> None:
        self._smoother, self._real_time, self._truth = smoother, real_time, truth
        self._titles = "last mask" if real_time else "per frame", "smoothed"
        self._meter = FlickerMeter()
        self._accuracy: dict[str, Accuracy] = defaultdict(Accuracy)
        self.frames = 0

    def write(self, frames: Iterable[LabelledFrame], path: Path, rate: float) -> None:
        """In real time the drawing may fall behind, so that it never holds up the recorder."""
        drawing: deque[Future[None]] = deque()
        painter = ThreadPoolExecutor(1)
        with VideoWriter(path, rate) as video:
            try:
                for frame in frames:
                    drawing.append(painter.submit(self._add, frame, video))
                    backlog = MAX_HISTORY_BYTES // frame.image.nbytes if self._real_time else 0
                    while len(drawing) > backlog:
                        drawing.popleft().result()
                for drawn in drawing:
                    drawn.result()
            finally:
                painter.shutdown(cancel_futures=True)

    @property
    def flicker(self) -> dict[str, float]:
        """In percent, before and after."""
        return self._meter.percent

    @property
    def miou(self) -> dict[str, float]:
        """Before and after. It is empty where there is no ground truth."""
        return {title: accuracy.miou for title, accuracy in self._accuracy.items()}

    def _add(self, frame: LabelledFrame, video: VideoWriter) -> None:
        image, after = frame.image, frame.labels
        nothing = np.full_like(after, np.iinfo(after.dtype).max)
        scores = frame.scores
        before = nothing if scores is None else self._smoother.unsmoothed(image, scores).labels
        # The wait for the first scores is left out of the figures.
        if self.flicker or (scores is not None and (after != nothing).any()):
            self._measure(frame, dict(zip(self._titles, (before, after), strict=True)))
        picture = side_by_side(image, before, after, self._smoother.classes, self._titles)
        video.write(picture, frame.seconds)
        self.frames += 1

    def _measure(self, frame: LabelledFrame, halves: dict[str, np.ndarray]) -> None:
        self._meter.add(frame.image, halves)
        if self._truth:
            truth = self._truth.labels(round(frame.seconds * self._truth.rate))
            for title, labels in halves.items():
                self._accuracy[title].add(truth.ravel(), labels.ravel())
