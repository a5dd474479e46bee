import numpy as np
import pytest
from pictures import panning, picture

from temporal_smoothing.learning.correspondences import correspondences, rigid


@pytest.mark.parametrize("step", [(0, 0), (3.4, -1.2)])
def test_tracks_follow_the_true_motion(step):
    starts, ends = correspondences(*panning(2, step))
    assert len(starts) > 100
    assert np.quantile(np.linalg.norm(ends - starts - step, axis=1), 0.95) < 0.3


def test_tracks_off_the_epipolar_lines_fail_the_check():
    rng = np.random.default_rng(0)
    starts = rng.uniform(0, 400, (200, 2)).astype(np.float32)
    ends = starts.copy()
    ends[:, 0] += rng.uniform(1, 30, 200)  # a sideways step past points at many depths
    ends[:20, 1] += rng.choice([-1, 1], 20) * rng.uniform(5, 20, 20)
    passed = rigid(starts, ends)
    assert not passed[:20].any()
    assert passed[20:].all()


def noisy_wall(seed):
    return np.random.default_rng(seed).normal(128, 4, (120, 160, 3)).astype(np.uint8)


@pytest.mark.parametrize(
    "frames",
    [
        [np.zeros((120, 160, 3), np.uint8)] * 2,
        [noisy_wall(0), noisy_wall(1)],
        [picture(120, 160, seed, cell=6) for seed in (0, 1)],
        [picture(1, 1)] * 2,
        [picture(3, 50)] * 2,
    ],
    ids=["black", "sensor noise", "a cut", "one pixel", "a sliver"],
)
def test_nothing_is_matched_where_nothing_can_be(frames):
    assert len(correspondences(*frames)[0]) == 0
