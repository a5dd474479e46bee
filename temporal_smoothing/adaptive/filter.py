"""One frame's story in the adaptive filter: cues, a decision for each cell, then the blend."""

import cv2
import numpy as np

from temporal_smoothing.adaptive.blend import Plan, blend
from temporal_smoothing.adaptive.gaps import mended
from temporal_smoothing.adaptive.gate import CUES, Decision, shipped_gate
from temporal_smoothing.adaptive.image_cues import IMAGE_CUES, Comparison
from temporal_smoothing.adaptive.neighbours import Shifts
from temporal_smoothing.adaptive.opinions import Opinions
from temporal_smoothing.adaptive.persistence import deadline
from temporal_smoothing.adaptive.score_cues import fill_score_cues
from temporal_smoothing.adaptive.streaks import PATIENCE, Streaks
from temporal_smoothing.belief import Belief, Evidence, Past
from temporal_smoothing.frame import Frame, Shape
from temporal_smoothing.kernels.resample import resized
from temporal_smoothing.kernels.workers import ALONE, Workers
from temporal_smoothing.motion import Motion
from temporal_smoothing.settings import Settings
from temporal_smoothing.warp import Warp, warped_onto

FULL_PULL_RATE = 15  # Hz; faster frames each pull less, so that a second's worth stays the same
RELIABLE_FLOW = 0.15  # seconds; beyond them flow drifts, and history ages three times as fast


class AdaptiveFilter:
    """Its beliefs are on the scores' grid, and remember the classifier's `Streaks`."""

    def __init__(self, settings: Settings, workers: Workers) -> None:
        self._settings, self._workers, self._gate = settings, workers, shipped_gate()
        self._resting = Decision.of(self._gate.resting)

    def fuse(self, frame: Frame, evidence: Evidence, past: Past | None) -> Belief:
        shape = evidence.labels.shape[0], evidence.labels.shape[1]
        if past is None:
            return Belief.of(evidence, Streaks(evidence.labels, np.zeros(shape, np.float32)))
        workers, elapsed, motion = self._workers, frame.stamp - past.frame.stamp, past.motion
        grid, warp = _gate_grid(shape, frame), Warp.of(motion, shape)
        scores, history = evidence.probabilities, past.belief.probabilities
        coarse = warp.coarse
        if coarse:
            history = warp(history, workers)

        def read_images() -> tuple[Comparison, Streaks]:
            streaks = past.belief.memory.extended(evidence.labels, warp, elapsed)
            return Comparison.of(frame, past.frame, motion, grid), streaks

        def read_scores() -> Opinions:
            old = resized(history, grid, ALONE) if coarse else warped_onto(grid, history, motion)
            return Opinions.of(resized(scores, grid, ALONE), old)

        (comparison, streaks), opinions = workers.together(read_images, read_scores)
        decision = self._decide(comparison, opinions, streaks)
        plan = self._plan(decision, comparison, opinions, motion, elapsed)
        fused, labels = blend(scores, history, None if coarse else warp, plan, streaks, workers)

        trust = np.full(grid, self._resting.trust, np.float32)
        trust.put(opinions.contested, decision.trust)
        belief = Belief(fused, trust, labels, streaks)
        return mended(belief, evidence, past, plan.keep, self._settings.max_age, workers)

    def _decide(self, comparison: Comparison, opinions: Opinions, streaks: Streaks) -> Decision:
        """For each contested cell."""
        cells, size = opinions.contested, comparison.change.shape[::-1]
        seconds = cv2.resize(streaks.seconds, size, interpolation=cv2.INTER_NEAREST_EXACT)
        cues = np.empty((len(CUES), len(cells)), np.float32)
        comparison.fill(cells, cues[: len(IMAGE_CUES)])
        fill_score_cues(opinions, cells, cues[len(IMAGE_CUES) : -2])
        streak, unsteadiness = cues[-2:]
        streak[:] = np.minimum(seconds.take(cells) / PATIENCE, 1)
        unsteadiness[:] = 2 * (1 - cv2.countNonZero(seconds) / seconds.size) ** 0.5
        return Decision.of(self._gate(cues)).wary(cues)

    def _plan(
        self,
        decision: Decision,
        comparison: Comparison,
        opinions: Opinions,
        motion: Motion,
        elapsed: float,
    ) -> Plan:
        cells, kappa = opinions.contested, self._settings.kappa
        keep = self._share_of_history(self._resting, comparison.change, elapsed)
        keep.put(cells, self._share_of_history(decision, comparison.change.take(cells), elapsed))
        round_trip = np.minimum(motion.round_trip, np.float32(2 * kappa))
        keep *= cv2.resize(round_trip, keep.shape[::-1]) < kappa  # Eq. 10

        # As in Eq. 11, neighbours count for nothing where history does.
        pulls = decision.pulls * np.sqrt(keep.take(cells)) * min(elapsed * FULL_PULL_RATE, 1)
        shifts = Shifts.of(opinions, keep, comparison.colours, pulls)
        return Plan(keep, shifts, opinions.areas, deadline(elapsed))

    def _share_of_history(
        self, decision: Decision, change: np.ndarray, elapsed: float
    ) -> np.ndarray:
        """Eq. 1's likeness, times what time has left."""
        distance = np.square(change, dtype=np.float32) * decision.weight
        seconds = elapsed + 2 * max(elapsed - RELIABLE_FLOW, 0)
        forgotten = decision.forgetting * (seconds * self._settings.c / Settings.c)
        return np.exp(distance / -(self._settings.sigma**2) - forgotten, dtype=np.float32)


def _gate_grid(scores: Shape, frame: Frame) -> Shape:
    """The scores' own grid, unless that is much finer than the frame's thumbnail."""
    rows, columns = frame.thumbnail.shape[:2]
    return scores if scores[0] * scores[1] <= 1.5 * rows * columns else (rows, columns)
