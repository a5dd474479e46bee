import cv2
import numpy as np
import pytest
from naive_robustness import stereo_pair, texture

from temporal_smoothing import InputError
from temporal_smoothing.robustness import bp, dp, sgbm, sgm_bt, sgm_mi
from temporal_smoothing.robustness.truth_files import visible

MATCHERS = [dp, bp, sgm_bt, sgm_mi, sgbm]


def wrong(disparity, truth):
    return (abs(disparity - truth) > 1)[visible(truth)].mean()


def noisy(image, seed):
    return cv2.convertScaleAbs(image + np.random.default_rng(seed).normal(0, 12, image.shape))


@pytest.mark.parametrize("match", MATCHERS)
def test_finds_a_square_before_a_wall(match):
    left, right, truth = stereo_pair()
    assert wrong(match(left, right, 15), truth) < 0.02


@pytest.mark.parametrize("match", MATCHERS)
def test_the_largest_disparity_is_tried(match):
    left, right, truth = stereo_pair()
    assert np.median(match(left, right, 9)[truth == 9]) == pytest.approx(9, abs=0.1)


def test_semi_global_matching_finds_half_pixels():
    wide = texture(60, 245)
    left, right = (cv2.resize(wide[:, at : at + 240], (120, 60)) for at in (0, 5))
    assert np.median(abs(sgm_bt(left, right, 7) - 2.5)) < 0.4


@pytest.mark.parametrize("change", [lambda grey: 255 - grey, lambda grey: grey // 2 + 90])
def test_only_mutual_information_matches_unlike_cameras(change):
    left, right, truth = stereo_pair()
    assert wrong(sgm_mi(left, change(right), 15), truth) < 0.03
    assert wrong(sgm_bt(left, change(right), 15), truth) > 0.2


def test_either_guide_helps_in_noise():
    left, right, truth = stereo_pair()
    pair = noisy(left, 0), noisy(right, 1), 15
    plain = wrong(dp(*pair), truth)
    assert wrong(dp(*pair, previous=truth), truth) < 0.7 * plain
    assert wrong(dp(*pair, spatial=True), truth) < 0.9 * plain


def test_a_wrong_guide_does_not_overrule_a_clear_match():
    left, right, truth = stereo_pair()
    assert wrong(dp(left, right, 15, previous=truth * 0 + 14), truth) < 0.03


@pytest.mark.parametrize("match", MATCHERS)
@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (33, 2), (81, 83, 3)])
def test_any_size_gives_a_dense_map(match, shape):
    noise = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    for left, right in ((noise, noise[::-1, ::-1]), (noise * 0, noise * 0 + 255)):
        disparity = match(left, right, 63)
        assert disparity.shape == shape[:2]
        assert ((disparity >= 0) & (disparity <= 63)).all()


@pytest.mark.parametrize("match", MATCHERS)
def test_refuses_bad_input(match):
    image, large = texture(20, 30), np.zeros((2000, 3000), np.uint8)
    for arguments, cause in (
        ((image, image[1:], 5), "one size"),
        ((image, image, 0), "largest disparity"),
        ((image, image, 2.5), "largest disparity"),
        ((large, large, 255), "past the limit"),
    ):
        with pytest.raises(InputError, match=cause):
            match(*arguments)


def test_refuses_a_guide_of_another_size():
    image = texture(20, 30)
    with pytest.raises(InputError, match="previous"):
        dp(image, image, 5, previous=np.zeros((10, 30)))
