"""Pixels that lack evidence or history. Few streams have any, so this is plain NumPy."""

import numpy as np

from temporal_smoothing.history.belief import Belief, Evidence, Past
from temporal_smoothing.kernels.resample import resized
from temporal_smoothing.kernels.workers import Workers
from temporal_smoothing.motion.warp import Warp
from temporal_smoothing.scores.probabilities import labels_of

_STILL_THE_SAME = 0.02  # the least share at which history may stand in for missing evidence


def mended(
    blended: Belief,
    evidence: Evidence,
    past: Past,
    keep: np.ndarray,
    max_age: float,
    workers: Workers,
) -> Belief:
    """Without evidence, history stands for up to `max_age`; without history, the evidence."""
    if past.belief.trust.min() > 0 and not evidence.has_gaps:
        return blended
    known, shape = evidence.known, (evidence.labels.shape[0], evidence.labels.shape[1])
    had_history = resized((past.belief.trust > 0).astype(np.float32), shape, workers)
    remembered = past.motion.warped(had_history) > 0.5
    stands = ~known & remembered & (np.asarray(blended.memory.seconds) <= max_age)
    stands &= resized(np.asarray(keep), shape, workers) > _STILL_THE_SAME

    probabilities, alone = np.asarray(blended.probabilities), ~(known & remembered)
    history = Warp.of(past.motion, shape, workers)(past.belief.probabilities, workers)
    probabilities[alone] = np.asarray(evidence.probabilities)[alone]
    probabilities[stands] = np.asarray(history)[stands]
    trust = resized(blended.trust, shape, workers) * (known | stands)
    return Belief(probabilities, trust, labels_of(probabilities, workers), blended.memory)
