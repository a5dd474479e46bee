"""For each cell of the gate's grid: how much history it keeps, and what its neighbours may do."""

from math import ceil, exp, sqrt
from typing import Any, NamedTuple

import cv2
import numpy as np
from numba.extending import register_jitable

from temporal_smoothing.adaptive.gate import CELLS, CUES, OUTPUTS, Decision, Gate, decided, evaluate
from temporal_smoothing.adaptive.image_cues import IMAGE_CUES, Comparison, fill_image_cues
from temporal_smoothing.adaptive.opinions import Opinions
from temporal_smoothing.adaptive.score_cues import fill_score_cues
from temporal_smoothing.adaptive.streaks import PATIENCE
from temporal_smoothing.kernels.compute import lean_kernel
from temporal_smoothing.kernels.memory import flattened
from temporal_smoothing.kernels.workers import Block, Workers
from temporal_smoothing.settings import Settings

FULL_PULL_RATE = 15  # Hz; faster frames each pull less, so that a second's worth stays the same
RELIABLE_FLOW = 0.15  # seconds; beyond them flow drifts, and history ages three times as fast

_CUES, _IMAGE_CUES = len(CUES), len(IMAGE_CUES)
_EFFORT = 128 * CELLS


class Pace(NamedTuple):
    """What the settings and the time since the last scores make of a decision."""

    strictness: float  # 1 / σ²
    ageing: float  # seconds, as they count for forgetting
    pull: float

    @classmethod
    def of(cls, settings: Settings, elapsed: float) -> "Pace":
        seconds = elapsed + 2 * max(elapsed - RELIABLE_FLOW, 0)
        pull = min(elapsed * FULL_PULL_RATE, 1.0)
        return cls(settings.sigma**-2, seconds * settings.c / Settings.c, pull)


class Decisions(NamedTuple):
    keep: np.ndarray  # history's share
    trust: np.ndarray
    pulls: np.ndarray  # contested cells x (towards all neighbours, towards those of like colour)

    @classmethod
    def of(
        cls,
        gate: Gate,
        comparison: Comparison,
        opinions: Opinions,
        streaks: np.ndarray,
        pace: Pace,
        workers: Workers,
    ) -> "Decisions":
        """`streaks` are seconds, on the gate's grid. Cells that are not contested rest."""
        resting, cells = gate.resting_decision, len(opinions.contested)
        shares = np.exp(-_loss(resting, np.arange(256.0), pace)).astype(np.float32)
        keep = cv2.LUT(comparison.levels[0], shares) * comparison.tracked
        trust = np.full(keep.shape, resting.trust, np.float32)
        decisions = cls(workers.placed(keep), workers.placed(trust), workers.empty((cells, 2)))
        unsteadiness = 2 * sqrt(1 - cv2.countNonZero(np.asarray(streaks)) / keep.size)
        given = gate.layers, comparison, opinions, streaks, unsteadiness, pace
        room = workers.empty((ceil(cells / CELLS), gate.units, CELLS))
        if cells:
            workers.cover(_decide, (len(room), 1), *given, room, decisions, effort=_EFFORT)
        return decisions


@register_jitable
def _loss(decision: Decision, change: Any, pace: Pace) -> Any:
    """Minus the logarithm of history's share: Eq. 1's likeness, times what time has left."""
    return change * change * decision.weight * pace.strictness + decision.forgetting * pace.ageing


@lean_kernel
def _decide(
    block: Block,
    layers: tuple[np.ndarray, ...],
    comparison: Comparison,
    opinions: Opinions,
    streaks: np.ndarray,
    unsteadiness: float,
    pace: Pace,
    room: np.ndarray,
    decisions: Decisions,
) -> None:
    """Each of the block's rows is one batch of contested cells."""
    units = room[block.top]
    cues, outputs = units[:_CUES], units[-OUTPUTS:]
    for i in range(cues.size):  # or the cells that a last batch lacks could be subnormal
        flattened(cues)[i] = 0
    changes, tracked = flattened(comparison.levels[0]), flattened(comparison.tracked)
    for start in range(block.top * CELLS, block.bottom * CELLS, CELLS):
        cells = opinions.contested[start : start + CELLS]
        fill_image_cues(comparison, cells, cues[:_IMAGE_CUES])
        fill_score_cues(opinions, cells, cues[_IMAGE_CUES : _CUES - 2])
        for i, cell in enumerate(cells):
            cues[-2, i], cues[-1, i] = min(flattened(streaks)[cell] / PATIENCE, 1), unsteadiness
        evaluate(layers, units)

        for i, cell in enumerate(cells):
            decision = decided(outputs[:, i], cues[:, i])
            keep = exp(np.float32(-_loss(decision, float(changes[cell]), pace))) * tracked[cell]
            flattened(decisions.keep)[cell], flattened(decisions.trust)[cell] = keep, decision.trust
            pull = sqrt(keep) * pace.pull  # as in Eq. 11, none where history counts for nothing
            decisions.pulls[start + i, 0] = pull * decision.pull
            decisions.pulls[start + i, 1] = pull * decision.pull_of_alike
