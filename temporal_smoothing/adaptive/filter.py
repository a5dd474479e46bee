"""One frame's story in the adaptive filter: cues, a decision for each cell, then the blend."""

from dataclasses import dataclass

import cv2
import numpy as np

from temporal_smoothing.adaptive import gaps
from temporal_smoothing.adaptive.blend import Plan, blend
from temporal_smoothing.adaptive.gate import CUES, Decision, shipped_gate
from temporal_smoothing.adaptive.image_cues import IMAGE_CUES, fill_image_cues
from temporal_smoothing.adaptive.neighbours import neighbour_shifts
from temporal_smoothing.adaptive.score_cues import areas_of, fill_score_cues
from temporal_smoothing.adaptive.streaks import PATIENCE, Streaks, deadline
from temporal_smoothing.belief import Belief, Evidence, Past
from temporal_smoothing.compute import Workers
from temporal_smoothing.frame import Frame, Shape
from temporal_smoothing.resample import read_only, resized
from temporal_smoothing.settings import Settings
from temporal_smoothing.warp import Warp

LONGEST_STEP = 0.2  # seconds; behind a slower classifier, memory is counted in its results
FULL_PULL_RATE = 15  # Hz; faster frames each pull less, so that a second's worth stays the same


@dataclass(frozen=True)
class Memory:
    streaks: Streaks
    notes: np.ndarray  # the gate's, rows x columns x 2 on its grid


class AdaptiveFilter:
    """Its beliefs are on the scores' grid. It decides on a grid of some ten thousand cells."""

    def __init__(self, settings: Settings, workers: Workers) -> None:
        self._settings, self._workers, self._gate = settings, workers, shipped_gate()

    def fuse(self, frame: Frame, evidence: Evidence, past: Past | None) -> Belief:
        shape = evidence.labels.shape[0], evidence.labels.shape[1]
        grid = _gate_grid(shape, frame)
        if past is None:
            return _fresh_belief(evidence, grid)
        workers, elapsed = self._workers, frame.stamp - past.frame.stamp
        scores, warp = read_only(evidence.probabilities), Warp.of(past.motion, shape)
        history = warp(past.belief.probabilities, workers)
        streaks = past.belief.memory.streaks.extended(evidence.labels, warp, elapsed, workers)

        new, old = (read_only(resized(array, grid, workers)) for array in (scores, history))
        cues = np.empty((len(CUES), *grid), np.float32)
        colours, areas = workers.together(
            lambda: fill_image_cues(frame, past.frame, past.motion, cues[: len(IMAGE_CUES)]),
            lambda: _fill_other_cues(new, old, streaks, past, warp.coarse, cues),
        )
        decision = self._gate(cues, workers)
        keep = self._share_of_history(decision, past, elapsed)
        pace = min(elapsed * FULL_PULL_RATE, 1)
        pulls = decision.pull * pace, decision.pull_of_alike * pace
        plan = Plan(keep, *neighbour_shifts(new, old, keep, colours, *pulls, workers), areas)

        has_gaps = gaps.has_gaps(evidence, past)
        fused = history.copy() if has_gaps else history
        labels = blend(scores, fused, plan, streaks, deadline(elapsed), workers)
        belief = Belief(
            fused, decision.trust, labels, Memory(streaks, cv2.merge([*decision.notes]))
        )
        if has_gaps:
            return gaps.mended(
                belief, evidence, past, history, keep, self._settings.max_age, workers
            )
        return belief

    def _share_of_history(self, decision: Decision, past: Past, elapsed: float) -> np.ndarray:
        """Eq. 1's likeness, times what time has left, where the flow passes Eq. 10."""
        settings = self._settings
        forgotten = decision.forgetting * (min(elapsed, LONGEST_STEP) * settings.c / Settings.c)
        keep = np.exp(decision.distance * (-1 / settings.sigma**2) - forgotten)
        round_trip = np.minimum(past.motion.round_trip, np.float32(2 * settings.kappa))
        return keep * (cv2.resize(round_trip, keep.shape[::-1]) < settings.kappa)


def _gate_grid(scores: Shape, frame: Frame) -> Shape:
    """The scores' own grid, unless that is much finer than half the small image."""
    rows, columns = frame.small.shape[0] // 2, frame.small.shape[1] // 2
    return scores if scores[0] * scores[1] <= 1.5 * rows * columns else (rows, columns)


def _fresh_belief(evidence: Evidence, grid: Shape) -> Belief:
    streaks = Streaks(evidence.labels, np.zeros(evidence.labels.shape, np.float32))
    return Belief.of(evidence, Memory(streaks, np.zeros((*grid, 2), np.float32)))


def _fill_other_cues(
    new: np.ndarray, old: np.ndarray, streaks: Streaks, past: Past, coarse: bool, cues: np.ndarray
) -> np.ndarray:
    """Fill the planes after the image's, and return the classes' areas."""
    areas = areas_of(new)
    fill_score_cues(new, old, areas, cues[len(IMAGE_CUES) :])
    streak, unsteadiness, coarseness, *notes = cues[CUES.index("streak") :]
    seconds = cv2.resize(streaks.seconds, streak.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    np.minimum(seconds / np.float32(PATIENCE), 1, out=streak)
    unsteadiness[:] = 2 * np.sqrt(1 - cv2.countNonZero(seconds) / seconds.size)
    coarseness[:] = coarse
    cv2.split(past.motion.warped(past.belief.memory.notes), notes)
    return areas
