"""One frame's story in the adaptive filter: cues, a decision for each cell, then the blend."""

from dataclasses import dataclass

import cv2
import numpy as np

from temporal_smoothing.adaptive.blend import PATIENCE, Plan, Streaks, blend_rows
from temporal_smoothing.adaptive.gate import CUES, Decision, shipped_gate
from temporal_smoothing.adaptive.image_cues import IMAGE_CUES, fill_image_cues
from temporal_smoothing.adaptive.neighbours import neighbour_shifts
from temporal_smoothing.adaptive.score_cues import areas_of, fill_score_cues
from temporal_smoothing.belief import Belief, Evidence, Past
from temporal_smoothing.compute import Workers
from temporal_smoothing.distributions import NO_EVIDENCE
from temporal_smoothing.frame import Frame, Shape
from temporal_smoothing.resample import is_coarse, read_only, resized, warped
from temporal_smoothing.settings import Settings

LONGEST_STEP = 0.2  # seconds; behind a slower classifier, memory is counted in its results
FULL_PULL_RATE = 15  # Hz; faster frames each pull less, so that a second's worth stays the same

_LEAST_SHIFT = 0.004  # under one step of uint8 scores


@dataclass(frozen=True)
class Memory:
    streaks: Streaks
    notes: np.ndarray  # the gate's, rows x columns x 2 on its grid


class AdaptiveFilter:
    """Its beliefs are on the scores' grid. It decides on a grid of a few thousand cells."""

    def __init__(self, settings: Settings, workers: Workers) -> None:
        self._settings, self._workers, self._gate = settings, workers, shipped_gate()

    def fuse(self, frame: Frame, evidence: Evidence, past: Past | None) -> Belief:
        shape = evidence.labels.shape[0], evidence.labels.shape[1]
        grid = _gate_grid(shape, frame)
        if past is None:
            return _fresh_belief(evidence, grid)
        workers, elapsed = self._workers, frame.stamp - past.frame.stamp
        scores, history = read_only(evidence.probabilities), read_only(past.belief.probabilities)
        sharp, sources = is_coarse(scores, frame.shape), past.motion.sources(grid, shape)

        new, old = (
            read_only(resized(scores, grid, workers)),
            warped(history, sources, sharp, workers),
        )
        cues = np.empty((len(CUES), *grid), np.float32)
        colours, _ = workers.together(
            lambda: fill_image_cues(frame, past.frame, past.motion, cues[: len(IMAGE_CUES)]),
            lambda: _fill_other_cues(new, read_only(old), past, sources, elapsed, sharp, cues),
        )
        decision = self._gate(cues, workers)
        keep = self._share_of_history(decision, past, elapsed)
        pace = min(elapsed * FULL_PULL_RATE, 1)
        pulls = decision.pull * pace, decision.pull_of_alike * pace
        shifts, sizes = neighbour_shifts(new, old, keep, colours, *pulls, workers)

        plan = Plan(
            sources if grid == shape else past.motion.sources(shape),
            sharp,
            resized(keep, shape, workers),
            read_only(shifts),
            cv2.dilate((sizes > _LEAST_SHIFT).view(np.uint8), np.ones((2, 2)), anchor=(0, 0)),
            elapsed,
            self._settings.max_age,
        )
        streaks = Streaks(evidence.labels, np.empty(shape, np.float32))
        fused, labels = np.empty(scores.shape, np.float32), np.empty(shape, np.uint16)
        before = past.belief.memory.streaks
        workers.in_bands(
            blend_rows, shape[0], scores, history, before, streaks, plan, fused, labels
        )
        trust = resized(decision.trust, shape, workers)
        trust[labels == NO_EVIDENCE] = 0
        return Belief(fused, trust, labels, Memory(streaks, cv2.merge(list(decision.notes))))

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
    known = evidence.known
    streaks = Streaks(evidence.labels, np.where(known, np.float32(0), np.float32(np.inf)))
    memory = Memory(streaks, np.zeros((*grid, 2), np.float32))
    return Belief(evidence.probabilities.copy(), known.astype(np.float32), evidence.labels, memory)


def _fill_other_cues(
    new: np.ndarray,
    old: np.ndarray,
    past: Past,
    sources: np.ndarray,
    elapsed: float,
    coarse: bool,
    cues: np.ndarray,
) -> None:
    memory: Memory = past.belief.memory
    said, seconds = (
        cv2.remap(array, sources, None, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
        for array in memory.streaks
    )
    streaks = np.minimum((seconds + np.float32(elapsed)) / np.float32(PATIENCE), 1)
    fill_score_cues(new, old, areas_of(new), said, streaks, cues[len(IMAGE_CUES) :])
    cues[CUES.index("unsteadiness_of_frame")] = 2 * np.sqrt(
        np.mean(cues[CUES.index("streak")] == 0)
    )
    cues[CUES.index("coarse")] = coarse
    cues[-2:] = cv2.split(past.motion.warped(memory.notes))
