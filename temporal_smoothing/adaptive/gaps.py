"""Pixels that lack evidence or history. Few streams have any, so this is plain NumPy."""

import numpy as np

from temporal_smoothing.belief import Belief, Evidence, Past
from temporal_smoothing.compute import Workers
from temporal_smoothing.distributions import any_unknown
from temporal_smoothing.probabilities import labels_of
from temporal_smoothing.resample import resized

_STILL_THE_SAME = 0.02  # the least share at which history may stand in for missing evidence


def has_gaps(evidence: Evidence, past: Past) -> bool:
    return any_unknown(evidence.labels) or past.belief.trust.min() == 0


def mended(
    blended: Belief,
    evidence: Evidence,
    past: Past,
    old: np.ndarray,
    keep: np.ndarray,
    max_age: float,
    workers: Workers,
) -> Belief:
    """Without evidence the warped history `old` stands for `max_age`; without history, the evidence."""
    known, shape = evidence.known, (old.shape[0], old.shape[1])
    remembered = (
        past.motion.warped(resized((past.belief.trust > 0).astype(np.float32), shape, workers))
        > 0.5
    )
    stands = ~known & remembered & (blended.memory.seconds <= max_age)
    stands &= resized(keep, shape, workers) > _STILL_THE_SAME
    alone = ~(known & remembered)
    blended.probabilities[alone] = evidence.probabilities[alone]
    blended.probabilities[stands] = old[stands]
    trust = resized(blended.trust, shape, workers) * (known | stands)
    return Belief(
        blended.probabilities, trust, labels_of(blended.probabilities, workers), blended.memory
    )
