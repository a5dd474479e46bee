import numpy as np
import pytest

from temporal_smoothing.learning.subgradient import Penalties, descend, fit, projected, subgradient
from temporal_smoothing.learning.triplets import Triplets

PENALTIES = Penalties(alpha=3, beta=2, triplet=5)


def objective(weights, examples, penalties):
    """Eq. 5 and Eq. 8, pair by pair."""
    matrix = np.diag(weights) if weights.ndim == 1 else weights
    total = 0
    for match, mismatch in zip(examples.matches, examples.mismatches, strict=True):
        near, far = match @ matrix @ match, mismatch @ matrix @ mismatch
        total += penalties.alpha * max(0, near - 1) + penalties.beta * max(0, 2 - far)
        total += penalties.triplet * max(0, near + 1 - far)
    return np.trace(matrix.T @ matrix) + total / len(examples)


@pytest.mark.parametrize("start", [np.full(4, 0.3), np.eye(4) * 0.3])
def test_the_subgradient_is_the_objectives_slope(start):
    rng = np.random.default_rng(0)
    examples, nudge = Triplets(*rng.normal(size=(2, 50, 4))), rng.normal(0, 1e-7, start.shape)
    rise = objective(start + nudge, examples, PENALTIES) - objective(start, examples, PENALTIES)
    assert (subgradient(start, examples, PENALTIES) * nudge).sum() == pytest.approx(rise, rel=1e-4)


def test_descent_finds_the_minimum_that_a_search_does():
    examples = Triplets(*np.random.default_rng(0).normal(size=(2, 40, 2)) * [[[0.3, 1]], [[1, 1]]])
    grid = np.linspace(0, 1.5, 16)
    least = min(objective(np.array([a, b]), examples, PENALTIES) for a in grid for b in grid)
    assert objective(descend(np.ones(2), examples, PENALTIES), examples, PENALTIES) < least * 1.01


def test_projection_zeroes_negative_eigenvalues():
    np.testing.assert_allclose(projected(np.array([[0.0, 2], [2, 0]])), np.ones((2, 2)))
    np.testing.assert_allclose(projected(np.diag([1.0, 3, 2]), rank=2), np.diag([0, 3, 2]))
    assert projected(np.array([-1.0, 2])).tolist() == [0, 2]


def test_only_a_full_metric_can_ignore_a_change_that_features_share():
    rng = np.random.default_rng(0)
    gaps = rng.normal(size=(2, 3000, 140)) * [[[0.7]], [[1]]]
    gaps += rng.normal(0, 0.7, (2, 3000, 4)).repeat(35, axis=2)
    training, unseen = (Triplets(*half) for half in np.split(gaps.astype(np.float32), 2, axis=1))

    def ordered(full):
        metric = fit(training, Penalties(100, 100), full)
        return np.mean(metric.distances(unseen.matches) < metric.distances(unseen.mismatches))

    assert ordered(full=True) > ordered(full=False) + 0.1
