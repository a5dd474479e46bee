"""Pixels that lack evidence or history. Few streams have any, so this is plain NumPy."""

import numpy as np

from temporal_smoothing.belief import Belief, Evidence, Past
from temporal_smoothing.kernels.distributions import any_unknown
from temporal_smoothing.kernels.resample import resized
from temporal_smoothing.kernels.workers import Workers
from temporal_smoothing.reading.probabilities import labels_of
from temporal_smoothing.warp import Warp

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
    if past.belief.trust.min() > 0 and not any_unknown(evidence.labels):
        return blended
    known, shape = evidence.known, (evidence.labels.shape[0], evidence.labels.shape[1])
    had_history = resized((past.belief.trust > 0).astype(np.float32), shape, workers)
    remembered = past.motion.warped(had_history) > 0.5
    stands = ~known & remembered & (blended.memory.seconds <= max_age)
    stands &= resized(keep, shape, workers) > _STILL_THE_SAME

    probabilities, alone = blended.probabilities, ~(known & remembered)
    probabilities[alone] = evidence.probabilities[alone]
    probabilities[stands] = Warp.of(past.motion, shape)(past.belief.probabilities, workers)[stands]
    trust = resized(blended.trust, shape, workers) * (known | stands)
    return Belief(probabilities, trust, labels_of(probabilities, workers), blended.memory)
