"""One frame's story: check, flow, fuse, result."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from math import isfinite
from numbers import Real
from time import perf_counter
from typing import Any

import cv2
import numpy as np

from temporal_smoothing.belief import Belief, Evidence, Filter, Past
from temporal_smoothing.classes import load_classes
from temporal_smoothing.compute import Workers
from temporal_smoothing.errors import InputError
from temporal_smoothing.flow import MotionEstimator
from temporal_smoothing.frame import Frame, checked_image
from temporal_smoothing.history import SAME_STAMP, History
from temporal_smoothing.result import Carry, Result
from temporal_smoothing.scene_cuts import is_cut
from temporal_smoothing.scores import Form, ScoreReader, Scores
from temporal_smoothing.settings import Settings

_UNSTAMPED_PERIOD = 1 / 15  # seconds taken to lie between frames without stamps
_MEANING_OF_HISTORY = ("method", "score_kind", "fit", "classes", "unlabelled_id")


class Smoother:
    """Steadies one camera's labels. It takes the fields of `Settings`; use it from one thread."""

    def __init__(self, **settings: Any) -> None:
        self._adopt(Settings().changed(**settings))
        self.timings: dict[str, float] = {}  # the last update's seconds, by stage
        self.reset()

    def update(
        self, image: np.ndarray, scores: np.ndarray | Scores | None = None, stamp: float = 0.0
    ) -> Result:
        """Take the next frame. Without scores, the labels are carried forward."""
        self.timings = {}
        image, stamp = checked_image(image), _checked_stamp(stamp)
        with self._stage("scores"):
            shape = image.shape[0], image.shape[1]
            reading = None if scores is None else self._reader.read(scores, shape, self._form)
        with self._stage("flow"):
            history = self._advance(image, stamp)
        if reading:
            with self._stage("fuse"):
                self._fuse(history, history.newest.stamp, *reading)
        return self._result(self._history or history)

    def correct(self, scores: np.ndarray | Scores, stamp: float) -> None:
        """Fuse scores at the earlier frame that has their stamp. They show from the next update."""
        stamp = _checked_stamp(stamp)
        if self._history is None:
            raise InputError("Scores came before any image: call update with their image first.")
        newest = self._history.newest
        if stamp == self._last_stamp:
            stamp = newest.stamp  # differs for an unstamped frame
        self._fuse(self._history, stamp, *self._reader.read(scores, newest.shape, self._form))

    def reset(self) -> None:
        """Forget all history, and what `score_kind="auto"` decided."""
        self._history: History | None = None
        self._interrupted: History | None = None
        self._form: Form | None = None
        self._last_stamp: float | None = None

    def configure(self, **changes: Any) -> None:
        """Change settings while running. A refused change leaves the old values in force."""
        old = self.settings
        self._adopt(old.changed(**changes))
        if any(getattr(old, name) != getattr(self.settings, name) for name in _MEANING_OF_HISTORY):
            self.reset()

    def unsmoothed(self, image: np.ndarray, scores: np.ndarray | Scores) -> Result:
        """The classifier's own result, with its scores read as `update` reads them."""
        rows, columns = checked_image(image).shape[:2]
        evidence, form = self._reader.read(scores, (rows, columns), self._form)
        belief = Belief(evidence.probabilities.copy(), evidence.known.astype(np.float32))
        return Result((rows, columns), form, belief, self._workers)

    def warm_up(self) -> None:
        """Compile or load the kernels now, so that the first frames do not wait for them."""
        rehearsal = Smoother(method=self.settings.method, metric=self.settings.metric, threads=1)
        image = np.zeros((32, 32, 3), np.uint8)
        for scores in (
            np.full((32, 32, 2), 0.5, np.float32),
            np.full((8, 8, 2), 127, np.uint8),
            np.full((8, 8, 2), -1, np.float32),
            np.zeros((32, 32), np.uint8),
        ):
            rehearsal.reset()
            for given in (scores, None, scores):
                result = rehearsal.update(image, given)
                _ = result.labels, result.confidence, result.probabilities

    def _adopt(self, settings: Settings) -> None:
        workers, classes = Workers(settings.threads), load_classes(settings.classes)
        self._filter = _make_filter(settings, workers)
        self._reader = ScoreReader(settings, len(classes), workers)
        self.estimate_motion = MotionEstimator(settings.flow)
        self.settings, self.classes, self._workers = settings, classes, workers
        if settings.threads:
            cv2.setNumThreads(settings.threads)

    def _advance(self, image: np.ndarray, stamp: float) -> History:
        """Add the frame to the run of frames that it continues, or start a new one."""
        current, max_age = self._history, self.settings.max_age
        unstamped = stamp == 0 and self._last_stamp == 0
        self._last_stamp = stamp
        if current and unstamped:
            stamp = current.newest.stamp + min(_UNSTAMPED_PERIOD, max_age / 2)
        elif current and current.newest.shape == image.shape[:2]:
            if abs(stamp - current.newest.stamp) < SAME_STAMP:
                return current
        frame = Frame.of(image, stamp)

        # One stray stamp must not cost the history, so the interrupted run gets first refusal.
        for run in (self._interrupted, current):
            if run and run.newest.shape == frame.shape and 0 < stamp - run.newest.stamp <= max_age:
                motion = self.estimate_motion(frame, run.newest, self._workers)
                link = None if is_cut(frame, run.newest, motion) else motion
                self._history, self._interrupted = run.extended(frame, link, max_age), None
                break
        else:
            self._history, self._interrupted = History.starting_at(frame), current
        return self._history

    def _fuse(self, history: History, stamp: float, evidence: Evidence, form: Form) -> None:
        index = history.waiting(stamp)
        if index is None:
            return
        past = history.past(index) if self._form and form.continues(self._form) else None
        past = past and _with_classes(past, len(form.ids))
        belief = self._filter.fuse(history.steps[index].frame, evidence, past)
        self._history, self._form = history.anchored(index, belief), form

    def _result(self, history: History) -> Result:
        newest, anchor, settings = history.newest, history.anchor, self.settings
        form = self._form or Form.before_scores(newest.shape, len(self.classes))
        carry = None
        if anchor and history.to_anchor:
            age = newest.stamp - anchor.frame.stamp
            carry = Carry(history.to_anchor, age, settings.max_age, settings.kappa)
        return Result(newest.shape, form, anchor.belief if anchor else None, self._workers, carry)

    @contextmanager
    def _stage(self, name: str) -> Iterator[None]:
        began = perf_counter()
        yield
        self.timings[name] = perf_counter() - began


def _with_classes(past: Past, classes: int) -> Past:
    missing = classes - past.belief.probabilities.shape[2]
    if not missing:
        return past
    wider = np.pad(past.belief.probabilities, ((0, 0), (0, 0), (0, missing)))
    return replace(past, belief=replace(past.belief, probabilities=wider))


def _make_filter(settings: Settings, workers: Workers) -> Filter:
    if settings.method == "paper":
        from temporal_smoothing.paper.filter import PaperFilter

        return PaperFilter(settings, workers)
    from temporal_smoothing.adaptive.filter import AdaptiveFilter

    return AdaptiveFilter(settings, workers)


def _checked_stamp(stamp: Any) -> float:
    if not isinstance(stamp, Real) or not isfinite(stamp):
        raise InputError(f"The stamp is {stamp!r}: pass the image's time in seconds.")
    return float(stamp)
