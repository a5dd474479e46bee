"""One frame's story in the adaptive filter: cues, a decision for each cell, then the blend."""

import cv2
import numpy as np

from temporal_smoothing.adaptive import gaps
from temporal_smoothing.adaptive.blend import Plan, blend
from temporal_smoothing.adaptive.gate import CUES, Decision, shipped_gate
from temporal_smoothing.adaptive.image_cues import IMAGE_CUES, Comparison
from temporal_smoothing.adaptive.neighbours import Shifts, fill_shifts
from temporal_smoothing.adaptive.opinions import Opinions
from temporal_smoothing.adaptive.score_cues import fill_score_cues
from temporal_smoothing.adaptive.streaks import PATIENCE, Streaks, deadline
from temporal_smoothing.belief import Belief, Evidence, Past
from temporal_smoothing.compute import ALONE, Workers
from temporal_smoothing.frame import Frame, Shape
from temporal_smoothing.resample import read_only, resized
from temporal_smoothing.settings import Settings
from temporal_smoothing.warp import Warp

LONGEST_STEP = 0.2  # seconds; behind a slower classifier, memory is counted in its results
FULL_PULL_RATE = 15  # Hz; faster frames each pull less, so that a second's worth stays the same


class AdaptiveFilter:
    """Its beliefs are on the scores' grid, and remember the classifier's `Streaks`."""

    def __init__(self, settings: Settings, workers: Workers) -> None:
        self._settings, self._workers, self._gate = settings, workers, shipped_gate()
        self._resting = Decision.of(self._gate.resting)

    def fuse(self, frame: Frame, evidence: Evidence, past: Past | None) -> Belief:
        shape = evidence.labels.shape[0], evidence.labels.shape[1]
        if past is None:
            return Belief.of(evidence, Streaks(evidence.labels, np.zeros(shape, np.float32)))
        workers, elapsed, grid = (
            self._workers,
            frame.stamp - past.frame.stamp,
            _gate_grid(shape, frame),
        )
        scores, warp = read_only(evidence.probabilities), Warp.of(past.motion, shape)
        history = warp(past.belief.probabilities, workers)
        (comparison, streaks), opinions = workers.together(
            lambda: (
                Comparison.of(frame, past.frame, past.motion, grid),
                past.belief.memory.extended(evidence.labels, warp, elapsed),
            ),
            lambda: Opinions.of(*(read_only(resized(x, grid, ALONE)) for x in (scores, history))),
        )

        decision = self._decide(comparison, opinions, streaks, warp.coarse)
        keep = self._share_of_history(decision, opinions.contested, comparison, past, elapsed)
        shifts, pulls = Shifts.blank(opinions), decision.pulls * min(elapsed * FULL_PULL_RATE, 1)
        workers.in_bands(
            fill_shifts, pulls.shape[1], opinions, keep, comparison.colours, pulls, shifts
        )
        trust = np.full(grid, self._resting.trust, np.float32)
        trust.put(opinions.contested, decision.trust)

        has_gaps = gaps.has_gaps(evidence, past)
        fused = history.copy() if has_gaps else history
        labels = blend(
            scores, fused, Plan(keep, shifts, opinions.areas, deadline(elapsed)), streaks, workers
        )
        belief = Belief(fused, trust, labels, streaks)
        if has_gaps:
            return gaps.mended(
                belief, evidence, past, history, keep, self._settings.max_age, workers
            )
        return belief

    def _decide(
        self, comparison: Comparison, opinions: Opinions, streaks: Streaks, coarse: bool
    ) -> Decision:
        """For each contested cell."""
        size = comparison.change.shape[::-1]
        seconds = cv2.resize(streaks.seconds, size, interpolation=cv2.INTER_NEAREST_EXACT)
        unsteadiness = 2 * (1 - cv2.countNonZero(seconds) / seconds.size) ** 0.5

        def outputs(start: int, stop: int) -> np.ndarray:
            cells = opinions.contested[start:stop]
            cues = np.empty((len(CUES), len(cells)), np.float32)
            fill_score_cues(opinions, cells, cues[len(IMAGE_CUES) : -3])
            comparison.fill(cells, cues[: len(IMAGE_CUES)])
            cues[-3], cues[-2], cues[-1] = (
                np.minimum(seconds.take(cells) / PATIENCE, 1),
                unsteadiness,
                coarse,
            )
            return self._gate(cues)

        return Decision.of(np.hstack(self._workers.in_bands(outputs, len(opinions.contested))))

    def _share_of_history(
        self,
        decision: Decision,
        cells: np.ndarray,
        comparison: Comparison,
        past: Past,
        elapsed: float,
    ) -> np.ndarray:
        """Eq. 1's likeness, times what time has left, where the flow passes Eq. 10."""
        settings, change = self._settings, comparison.change.astype(np.float32)
        seconds = min(elapsed, LONGEST_STEP) * settings.c / Settings.c

        def share(decision: Decision, change: np.ndarray) -> np.ndarray:
            return np.exp(
                change**2 * (decision.weight / -(settings.sigma**2)) - decision.forgetting * seconds
            )

        keep = share(self._resting, change)
        keep.put(cells, share(decision, change.take(cells)))
        round_trip = np.minimum(past.motion.round_trip, np.float32(2 * settings.kappa))
        return keep * (cv2.resize(round_trip, keep.shape[::-1]) < settings.kappa)


def _gate_grid(scores: Shape, frame: Frame) -> Shape:
    """The scores' own grid, unless that is much finer than the frame's thumbnail."""
    rows, columns = frame.thumbnail.shape[:2]
    return scores if scores[0] * scores[1] <= 1.5 * rows * columns else (rows, columns)
