import numpy as np
import pytest

from temporal_smoothing.robustness.metrics import Statistics, flow_errors, stereo_errors


def test_flow_errors_follow_their_definitions():
    flow, truth = np.random.default_rng(0).normal(0, 3, (2, 50, 2))
    lifted = [np.column_stack([vectors, np.ones(50)]) for vectors in (flow, truth)]
    one, other = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True) for vectors in lifted)
    assert flow_errors(flow, truth) == pytest.approx(
        {
            "epe": np.linalg.norm(flow - truth, axis=1).mean(),
            "aae": np.degrees(np.arccos((one * other).sum(axis=1))).mean(),
        }
    )
    assert flow_errors(truth, truth) == {"epe": 0, "aae": 0}


def test_a_pixel_is_bad_only_beyond_the_threshold():
    errors = stereo_errors(np.array([5, 6, 3, 8]), np.full(4, 5))
    assert errors == pytest.approx({"rms": 3.5**0.5, "bpp1": 50, "bpp2": 25})


def test_deviation_is_about_zero():
    assert Statistics.of([1.0, 7.0]) == Statistics(mean=4, deviation=5, minimum=1, maximum=7)
