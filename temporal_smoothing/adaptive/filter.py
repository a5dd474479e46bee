"""One frame's story in the adaptive filter: cues, a decision for each cell, then the blend."""

from dataclasses import replace
from functools import partial

import numpy as np

from temporal_smoothing.adaptive.blend import blend
from temporal_smoothing.adaptive.decisions import Decisions, Pace
from temporal_smoothing.adaptive.gaps import mended
from temporal_smoothing.adaptive.gate import shipped_gate
from temporal_smoothing.adaptive.image_cues import Comparison
from temporal_smoothing.adaptive.neighbours import Shifts
from temporal_smoothing.adaptive.opinions import Opinions
from temporal_smoothing.adaptive.persistence import Deadline
from temporal_smoothing.adaptive.plan import Plan
from temporal_smoothing.adaptive.streaks import Streaks
from temporal_smoothing.history.belief import Belief, Evidence, Past
from temporal_smoothing.kernels.resample import resized
from temporal_smoothing.kernels.workers import Workers
from temporal_smoothing.motion.frame import Frame, Shape
from temporal_smoothing.motion.warp import Warp
from temporal_smoothing.settings import Settings


class AdaptiveFilter:
    """Its beliefs are on the scores' grid, and remember the classifier's `Streaks`."""

    def __init__(self, settings: Settings, workers: Workers) -> None:
        self._settings, self._workers, gate = settings, workers, shipped_gate()
        self._gate = replace(gate, layers=tuple(map(workers.placed, gate.layers)))

    def fuse(self, frame: Frame, evidence: Evidence, past: Past | None) -> Belief:
        scores, settings, workers = evidence.probabilities, self._settings, self._workers
        rows, columns, classes = scores.shape
        if past is None:
            return Belief.of(
                evidence, Streaks(evidence.labels, np.zeros((rows, columns), np.float32))
            )
        grid, elapsed = _gate_grid((rows, columns), frame), past.elapsed

        warp = Warp.of(past.motion, (rows, columns), workers)
        (history, opinions), comparison, streaks = workers.together(
            partial(self._opinions, scores, past.belief.probabilities, warp, grid),
            partial(Comparison.of, frame, past.frame, past.motion, grid, settings.kappa),
            partial(past.belief.memory.extended, evidence.labels, warp, elapsed, workers),
        )
        seconds, pace = streaks.seconds_on(grid, workers), Pace.of(settings, elapsed)
        keep, trust, pulls = Decisions.of(self._gate, comparison, opinions, seconds, pace, workers)
        shifts = Shifts.of(opinions, keep, comparison.colours, pulls, workers)
        plan = Plan.of(keep, shifts, columns, classes, workers)
        deadline = Deadline.of(elapsed, opinions.areas, columns / grid[1])
        fused, labels = blend(scores, history, warp, plan, streaks, deadline, workers)

        belief = Belief(fused, np.asarray(trust), labels, streaks)
        return mended(belief, evidence, past, keep, settings.max_age, workers)

    def _opinions(
        self, scores: np.ndarray, history: np.ndarray, warp: Warp, grid: Shape
    ) -> tuple[np.ndarray, Opinions]:
        """With the history as the blend takes it: warped if it is coarse."""
        workers = self._workers
        if warp.coarse:
            history = warp(history, workers)
            old = resized(history, grid, workers)
        else:
            old = warp.onto(grid, history, workers)
        return history, Opinions.of(resized(scores, grid, workers), old, workers)


def _gate_grid(scores: Shape, frame: Frame) -> Shape:
    """The scores' own grid, unless that is much finer than the frame's thumbnail."""
    rows, columns = frame.thumbnail.shape[:2]
    return scores if scores[0] * scores[1] <= 1.5 * rows * columns else (rows, columns)
