"""Eq. 5, with Eq. 8's triplets if asked, minimised by the projected subgradient method."""

from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from temporal_smoothing.learning.triplets import Triplets
from temporal_smoothing.paper.features import FEATURES, RESPONSES
from temporal_smoothing.paper.metric import Metric

MATCH_MARGIN, MISMATCH_MARGIN = 1, 2  # Eq. 4
TRIPLET_MARGIN = 1  # δ, in d(i, j) + δ <= d(i, k)
FULL_RANK = 48  # weaker directions fit noise, and each one costs the filter time

# By the weights' dimensions: how many steps, and the first one's length over the metric's norm.
_SCHEDULES = {1: (600, 1.0), 2: (150, 0.1)}
_BATCH = 512
_FAINTEST_GAP = 1e-3  # a feature that varies less, such as colour in grey video, is not magnified


@dataclass(frozen=True)
class Penalties:
    """On the mean violation of each margin, so that they do not depend on the count of pairs."""

    alpha: float
    beta: float
    triplet: float = 0


def fit(examples: Triplets, penalties: Penalties, full: bool = False) -> Metric:
    """Features are first scaled to one spread: else the bits would drown the colours' gradient."""
    spread = np.sqrt(np.mean(examples.mismatches**2, axis=0)).clip(_FAINTEST_GAP)
    scaled = Triplets(examples.matches / spread, examples.mismatches / spread)
    with threadpool_limits(1):  # on a busy machine, BLAS's threads make small steps far slower
        weights = descend(np.full(FEATURES, MISMATCH_MARGIN / FEATURES), scaled, penalties)
        if full:
            weights = projected(descend(np.diag(weights), scaled, penalties), FULL_RANK)
            return Metric(weights / np.outer(spread, spread))
    return Metric(_in_whole_bytes(weights / spread**2))


def descend(weights: np.ndarray, examples: Triplets, penalties: Penalties) -> np.ndarray:
    """Eq. 7 on random batches. The mean of its steps, late ones favoured, is steadier than any."""
    rng = np.random.default_rng(0)
    steps, first_step = _SCHEDULES[weights.ndim]
    first_step *= float(np.linalg.norm(weights))
    mean = np.zeros_like(weights)
    for step in range(1, steps + 1):
        slope = subgradient(weights, examples[rng.integers(len(examples), size=_BATCH)], penalties)
        length = first_step / np.sqrt(step) / max(float(np.linalg.norm(slope)), 1e-12)
        weights = projected(weights - length * slope)
        mean += (weights - mean) * (3 / (step + 2))
    return mean


def subgradient(weights: np.ndarray, examples: Triplets, penalties: Penalties) -> np.ndarray:
    """Eq. 6, summed: every violated margin adds or takes away its pair's Δ."""
    near, far = map(Metric(weights).distances, (examples.matches, examples.mismatches))
    crowded = penalties.triplet * (near + TRIPLET_MARGIN > far)
    pull = penalties.alpha * (near > MATCH_MARGIN) + crowded
    push = penalties.beta * (far < MISMATCH_MARGIN) + crowded
    slope = 2 * weights
    for gaps, force in ((examples.matches, pull), (examples.mismatches, -push)):
        gaps, force = gaps[force != 0], force[force != 0].astype(gaps.dtype) / len(examples)
        slope = slope + (force @ gaps**2 if weights.ndim == 1 else gaps.T * force @ gaps)
    return slope


def projected(weights: np.ndarray, rank: int = FEATURES) -> np.ndarray:
    """The nearest positive-semidefinite metric; for a matrix, of at most this rank."""
    if weights.ndim == 1:
        return weights.clip(0)
    values, vectors = np.linalg.eigh(weights)
    return vectors[:, -rank:] * values[-rank:].clip(0) @ vectors[:, -rank:].T


def _in_whole_bytes(weights: np.ndarray) -> np.ndarray:
    """Each eight bits of like weight get their mean: the filter is then exact and fastest."""
    groups = RESPONSES + np.argsort(weights[RESPONSES:]).reshape(-1, 8)
    weights[groups] = weights[groups].mean(axis=1, keepdims=True)
    return weights
