"""Learn the paper's metric: fit it for several α and β, and keep the best on held-out pairs."""

from dataclasses import asdict, dataclass

import numpy as np

from temporal_smoothing.errors import InputError
from temporal_smoothing.learning.subgradient import Penalties, fit
from temporal_smoothing.learning.triplets import Triplets
from temporal_smoothing.paper.metric import EUCLIDEAN, Metric
from temporal_smoothing.paper.rows import SIDE
from temporal_smoothing.settings import Settings

FEWEST_MATCHES = 300

_BETAS = 1, 10, 100
_ALPHAS_PER_BETA = 1, 3, 10, 30
_TRAIN, _CHOOSE, _TEST = range(3)
# Whole stretches of time are dealt out, since neighbouring frames are nearly the same.
_DEAL = np.array([_TRAIN, _TRAIN, _CHOOSE, _TRAIN, _TEST] * 2)


@dataclass(frozen=True)
class Separation:
    """How well a metric tells matches from mismatches, in percent; lower is better."""

    misordered: float  # of all (match, mismatch) couples, those where the match is no nearer
    let_through: float  # of mismatches, by the threshold that keeps 95% of the matches

    @classmethod
    def of(cls, metric: Metric, examples: Triplets) -> "Separation":
        near, far = (
            np.sort(metric.distances(examples.matches)),
            metric.distances(examples.mismatches),
        )
        misordered = 1 - np.searchsorted(near, far).mean() / len(near)
        return cls(100 * float(misordered), 100 * float(np.mean(far <= np.quantile(near, 0.95))))


@dataclass(frozen=True)
class Learned:
    metric: Metric
    penalties: Penalties
    matches: int
    unseen: Triplets  # used neither to fit nor to choose

    def to_json(self, source: str) -> str:
        return self.metric.to_json(source=source, matches=self.matches, **asdict(self.penalties))

    def report(self, **rivals: Metric) -> str:
        lines = [
            f"Found {self.matches} matches. Chose alpha {self.penalties.alpha:g} and beta "
            f"{self.penalties.beta:g}. On {len(self.unseen)} unseen matches (lower is better):"
        ]
        for name, metric in {"Euclidean": EUCLIDEAN, **rivals, "learned": self.metric}.items():
            errors = Separation.of(metric, self.unseen)
            lines.append(
                f"  {name:10} {errors.misordered:5.2f}% misordered, "
                f"{errors.let_through:5.2f}% of mismatches let through"
            )
        return "\n".join(lines)


def learn(examples: Triplets, *, full: bool = False, triplets: bool = False) -> Learned:
    if len(examples) < FEWEST_MATCHES:
        raise InputError(
            f"Only {len(examples)} points could be tracked between frames, and a metric needs "
            f"{FEWEST_MATCHES}: give more frames of a textured scene, in order and in focus."
        )
    roles = _DEAL[np.arange(len(examples)) * len(_DEAL) // len(examples)]
    training, held_out, unseen = (examples[roles == role] for role in (_TRAIN, _CHOOSE, _TEST))
    candidates = [
        Penalties(alpha=ratio * beta, beta=beta, triplet=beta if triplets else 0)
        for beta in _BETAS
        for ratio in _ALPHAS_PER_BETA
    ]
    metrics = {penalties: fit(training, penalties, full) for penalties in candidates}
    best = min(candidates, key=lambda penalties: _fusion_error(metrics[penalties], held_out))
    return Learned(metrics[best], best, len(examples), unseen)


def _fusion_error(metric: Metric, examples: Triplets) -> float:
    """Judges scale as well as order: at the default σ and c, Eq. 11 should follow history in a
    neighbourhood of matches, and ignore it in one of mismatches."""
    defaults = Settings()

    def history_share(gaps: np.ndarray) -> np.ndarray:
        weight = SIDE * SIDE * np.exp(-metric.distances(gaps) / defaults.sigma**2)
        return weight / (weight + defaults.c)

    missed, mistaken = 1 - history_share(examples.matches), history_share(examples.mismatches)
    return float(np.mean(missed**2 + mistaken**2))
