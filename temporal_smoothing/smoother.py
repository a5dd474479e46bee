"""One frame's story: check, flow, fuse, result."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from math import isfinite
from numbers import Real
from time import perf_counter
from typing import Any

import cv2
import numpy as np

from temporal_smoothing.adaptive.filter import AdaptiveFilter
from temporal_smoothing.classes import load_classes
from temporal_smoothing.errors import InputError
from temporal_smoothing.history.belief import Belief, Evidence, Filter
from temporal_smoothing.history.history import Anchor, History
from temporal_smoothing.history.timeline import Timeline
from temporal_smoothing.kernels.workers import Workers
from temporal_smoothing.motion.cuts import is_cut
from temporal_smoothing.motion.flow import MotionEstimator
from temporal_smoothing.motion.frame import Frame, Shape, checked_image
from temporal_smoothing.motion.motion import Motion
from temporal_smoothing.paper.filter import PaperFilter
from temporal_smoothing.result import Carry, Result
from temporal_smoothing.scores.reader import Form, ScoreReader, Scores
from temporal_smoothing.settings import Settings

_MEANING_OF_HISTORY = "method", "score_kind", "fit", "classes", "unlabelled_id", "device"


class Smoother:
    """Steadies one camera's labels. It takes the fields of `Settings`; use it from one thread."""

    def __init__(self, **settings: Any) -> None:
        self._adopt(Settings().changed(**settings))
        self.timings: dict[str, float] = {}  # the last call's seconds, by stage
        self._timeline = Timeline()
        self._form: Form | None = None  # of the newest scores

    def update(
        self, image: np.ndarray, scores: np.ndarray | Scores | None = None, stamp: float = 0.0
    ) -> Result:
        """Take the next frame. Without scores, the labels are carried forward."""
        image, stamp, self.timings = checked_image(image), _checked_stamp(stamp), {}
        shape, before = (image.shape[0], image.shape[1]), self._timeline

        def advance() -> Timeline:
            with self._stage("flow"):
                frame = Frame.of(image, stamp, keep_image=self.settings.method == "paper")
                return before.advanced(frame, self.settings.max_age, self._link)

        if scores is None:
            self._timeline = advance()
            return self._result()
        with self._stage("scores"):
            timeline, (evidence, form) = self._workers.together(
                advance, lambda: self._read(scores, shape, _anchor(before))
            )
            if _anchor(timeline) is not _anchor(before):  # the stream broke off, or was taken up
                evidence, form = self._read(scores, shape, _anchor(timeline))
        self.timings["scores"] -= self.timings["flow"]
        history = timeline.history
        assert history is not None
        index = len(history.pending) - 1 if history.pending else None
        self._timeline = timeline.replaced(history, self._fused(history, index, evidence, form))
        return self._result()

    def correct(self, scores: np.ndarray | Scores, stamp: float) -> None:
        """Fuse scores at the earlier frame that has their stamp. They show from the next update."""
        timeline, stamp = self._timeline, _checked_stamp(stamp)
        if (history := timeline.history_of(stamp)) is None:
            raise InputError("Scores came before any image: call update with their image first.")
        with self._stage("scores"):
            evidence, form = self._read(scores, history.newest.shape, history.anchor)
        index = history.index_of(stamp, self.settings.max_age)
        self._timeline = timeline.replaced(history, self._fused(history, index, evidence, form))

    def reset(self) -> None:
        """Forget all history, and what `score_kind="auto"` decided."""
        self._timeline, self._form = Timeline(), None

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
        return Result((rows, columns), form, Belief.of(evidence), self._workers)

    def warm_up(self) -> None:
        """Compile or load the kernels now, so that the first frames do not wait for them."""
        settings = self.settings
        rehearsal = Smoother(method=settings.method, metric=settings.metric, device=settings.device)
        image = np.zeros((32, 32, 3), np.uint8)
        for scores in (
            np.full((32, 32, 2), 0.505, np.float32),
            np.full((8, 8, 2), 127, np.uint8),
            np.full((8, 8, 2), -1, np.float32),
            np.zeros((32, 32), np.uint8),
            np.full((8, 8), 256, np.uint16),
        ):
            rehearsal.reset()
            for given in (scores, None, scores):
                result = rehearsal.update(image, given)
                _ = result.labels, result.confidence, result.probabilities

    def _adopt(self, settings: Settings) -> None:
        workers, classes = _workers_for(settings), load_classes(settings.classes)
        method = PaperFilter if settings.method == "paper" else AdaptiveFilter
        self._filter: Filter = method(settings, workers)
        self._reader = ScoreReader(settings, len(classes), workers)
        self.estimate_motion = MotionEstimator(settings.flow)
        self.settings, self.classes, self._workers = settings, classes, workers
        if settings.threads:
            cv2.setNumThreads(settings.threads)

    def _link(self, now: Frame, before: Frame) -> Motion:
        motion = self.estimate_motion(now, before, self._workers)
        return motion.unknown() if is_cut(now, before, motion) else motion

    def _read(
        self, scores: np.ndarray | Scores, shape: Shape, anchor: Anchor | None
    ) -> tuple[Evidence, Form]:
        earlier = anchor.form if anchor else self._form and self._form.afresh()
        return self._reader.read(scores, shape, earlier)

    def _fused(
        self, history: History, index: int | None, evidence: Evidence, form: Form
    ) -> History:
        if index is None or evidence.is_void:
            self._form = self._form or form
            return history
        with self._stage("fuse"):
            frame, past = history.pending[index].frame, history.past(index, form)
            history = history.anchored(index, self._filter.fuse(frame, evidence, past), form)
        self._form = form
        return history

    def _result(self) -> Result:
        history = self._timeline.history
        assert history is not None
        shape, anchor = history.newest.shape, history.anchor
        if anchor is None:
            form = self._form or Form.before_scores(shape, len(self.classes))
            return Result(shape, form, None, self._workers)
        age = history.age
        carry = Carry(history.motion_to_anchor(), age, self.settings) if history.pending else None
        return Result(shape, anchor.form, anchor.belief, self._workers, carry)

    @contextmanager
    def _stage(self, name: str) -> Iterator[None]:
        began = perf_counter()
        yield
        self.timings[name] = perf_counter() - began


def _workers_for(settings: Settings) -> Workers:
    if settings.device == "cpu":
        return Workers(settings.threads)
    if settings.method == "paper":
        raise InputError("The paper method runs on the CPU only: change method or device.")
    if not (find_spec("cupy") and find_spec("numba_cuda")):
        raise InputError("device cuda needs CuPy and numba-cuda: install the cuda extra with pip.")
    from temporal_smoothing.kernels.cuda import CudaWorkers

    return CudaWorkers(settings.threads)


def _anchor(timeline: Timeline) -> Anchor | None:
    return timeline.history.anchor if timeline.history else None


def _checked_stamp(stamp: Any) -> float:
    if not isinstance(stamp, Real) or not isfinite(stamp):
        raise InputError(f"The stamp is {stamp!r}: pass the image's time in seconds.")
    return float(stamp)
