"""The demo's player, classifier and smoother in this process, for where rclpy is missing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from math import inf
from statistics import median
from time import perf_counter

import numpy as np

from temporal_smoothing.recordings.opening import open_recording
from temporal_smoothing.ros.demo.run import Demo, LabelledFrame
from temporal_smoothing.smoother import Smoother
from temporal_smoothing.synthetic import Drive


class DirectRun:
    """Stands in for the graph's recorder. A slow classifier's delay is simulated by the stamps."""

    def __init__(self, demo: Demo, segment: Callable[[np.ndarray], np.ndarray]) -> None:
        self._demo, self._segment = demo, segment
        self._smoother = Smoother(**asdict(demo.smoother))
        self._seconds: dict[str, list[float]] = {"classifier": [], "smoother": []}

    def frames(self) -> Iterator[LabelledFrame]:
        self._smoother.warm_up()
        return self._in_real_time() if self._demo.slow_classifier else self._in_lock_step()

    def _in_lock_step(self) -> Iterator[LabelledFrame]:
        for stamp, image in self._camera():
            scores = self._classify(image)
            with self._timed("smoother"):
                labels = self._smoother.update(image, scores, stamp=stamp).labels
            yield LabelledFrame(stamp, image, scores, labels)

    def _in_real_time(self) -> Iterator[LabelledFrame]:
        """The classifier takes the next frame as soon as its last scores are due."""
        newest = coming = None
        coming_stamp = due = -inf
        for stamp, image in self._camera():
            with self._timed("smoother"):
                if stamp >= due and coming is not None:
                    newest = coming
                    self._smoother.correct(newest, stamp=coming_stamp)
                labels = self._smoother.update(image, stamp=stamp).labels
            yield LabelledFrame(stamp, image, newest, labels)
            if stamp >= due:
                coming, coming_stamp = self._classify(image), stamp
                due = stamp + self._seconds["classifier"][-1]

    @property
    def frames_played(self) -> int:
        return len(self._seconds["smoother"])

    @property
    def frames_classified(self) -> int:
        return len(self._seconds["classifier"])

    def milliseconds(self) -> dict[str, float]:
        return {name: 1e3 * median(each) for name, each in self._seconds.items() if each}

    def _camera(self) -> Iterator[tuple[float, np.ndarray]]:
        source, rate = self._demo.source, self._demo.rate
        if source is None:
            return ((each.stamp, each.left) for each in (Drive(rate=rate) if rate else Drive()))
        recording = open_recording(source, rate=rate or None)
        return ((each.stamp, each.image) for each in recording.frames())

    def _classify(self, image: np.ndarray) -> np.ndarray:
        with self._timed("classifier", at_least=self._demo.slow_classifier):
            return self._segment(image)

    @contextmanager
    def _timed(self, name: str, at_least: float = 0.0) -> Iterator[None]:
        began = perf_counter()
        yield
        self._seconds[name].append(max(perf_counter() - began, at_least))
