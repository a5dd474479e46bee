import cv2
import numpy as np
import pytest
from naive_robustness import texture

from temporal_smoothing.robustness.corruptions import corrupt_moving, corrupt_stereo, step_of

GREY = np.full((120, 120, 3), 128, np.uint8)


@pytest.mark.parametrize(("t", "left"), [(1, -49), (50, 0), (51, 1), (100, 50)])
def test_stereo_brightness_is_opposite_in_the_two_images(t, left):
    pair = corrupt_stereo(GREY, GREY, "brightness", t)
    assert [image.mean() - 128 for image in pair] == [left, -left]


@pytest.mark.parametrize(("t", "c"), [(1, 50), (2, -50), (51, 0), (52, 0), (99, -48), (100, 48)])
def test_flow_brightness_jumps_at_each_frame(t, c):
    assert corrupt_moving(GREY, "brightness", t).mean() == 128 + c


@pytest.mark.parametrize(("t", "left", "right"), [(5, 5, 5), (50, 50, 50), (51, 0, 50), (98, 0, 3)])
def test_noise_has_its_deviation_in_grey(t, left, right):
    images = *corrupt_stereo(GREY, GREY, "noise", t), corrupt_moving(GREY, "noise", t)
    deviations = [cv2.cvtColor(image, cv2.COLOR_BGR2GRAY).std() for image in images]
    assert deviations == pytest.approx([left, right, right], rel=0.04)


def test_noise_repeats_but_differs_between_cameras_and_frames():
    left, right = corrupt_stereo(GREY, GREY, "noise", 50)
    assert np.array_equal(left, corrupt_stereo(GREY, GREY, "noise", 50)[0])
    for other in (right, corrupt_stereo(GREY, GREY, "noise", 49)[0]):
        assert abs(np.corrcoef(left.ravel(), other.ravel())[0, 1]) < 0.05


@pytest.mark.parametrize(
    ("t", "left", "right"), [(1, 1, 1), (50, 99, 99), (51, 1, 101), (100, 1, 3)]
)
def test_blur_has_its_kernel_size(t, left, right):
    image = texture(60, 70)
    blurred = *corrupt_stereo(image, image, "blur", t), corrupt_moving(image, "blur", t)
    for result, size in zip(blurred, (left, right, right), strict=True):
        assert np.array_equal(result, cv2.GaussianBlur(image, (size, size), 0))


def test_none_changes_nothing_and_brightness_saturates():
    image = texture(20, 20)
    assert np.array_equal(corrupt_moving(image, "none", 30), image)
    assert corrupt_moving(GREY + 120, "brightness", 1).min() == 255


def test_any_length_sees_the_whole_schedule():
    assert [step_of(frame, 100) for frame in range(1, 101)] == list(range(1, 101))
    assert [step_of(frame, 4) for frame in range(1, 5)] == [1, 34, 67, 100]
    assert (step_of(1, 1), step_of(1, 2), step_of(2, 2)) == (25, 25, 26)
