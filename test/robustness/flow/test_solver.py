import numpy as np
import pytest
from naive_robustness import quadratic_flow, robust_energy

from temporal_smoothing.robustness.flow import solver


def problem(shape):
    rng = np.random.default_rng(0)
    x, y, t = rng.normal(0, 3, (3, *shape))
    tensor = np.float32([x * x, x * y, y * y, x * t, y * t, t * t])
    return tensor, rng.normal(0, 1, (*shape, 2)).astype(np.float32)


@pytest.mark.parametrize("shape", [(6, 8), (7, 9), (1, 7), (6, 1), (3, 41)])
def test_squared_energy_reaches_the_exact_minimum(shape, monkeypatch):
    monkeypatch.setattr(solver, "_SWEEPS", 200)
    tensor, start = problem(shape)
    flow = solver.minimise(tensor, start, 5.0, robust=False)
    np.testing.assert_allclose(flow, quadratic_flow(tensor, start, 5.0), atol=5e-3)


@pytest.mark.parametrize("shape", [(6, 8), (5, 7)])
def test_robust_energy_ends_where_no_small_step_lowers_it(shape, monkeypatch):
    monkeypatch.setattr(solver, "_REWEIGHTINGS", 500)
    tensor, start = problem(shape)
    flow = solver.minimise(tensor, start, 1.0, robust=True).astype(float)
    least = robust_energy(tensor, start, flow, 1.0)
    for step in np.eye(flow.size).reshape(-1, *flow.shape) * 0.01:
        assert robust_energy(tensor, start, flow + step, 1.0) > least - 1e-4
        assert robust_energy(tensor, start, flow - step, 1.0) > least - 1e-4
