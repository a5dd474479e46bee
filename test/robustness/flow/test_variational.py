import cv2
import numpy as np
import pytest
from naive_robustness import texture

from temporal_smoothing import InputError
from temporal_smoothing.robustness import bbpw, clg, dis, hs, tvl1

FLOWS = [hs, clg, bbpw, dis, tvl1]


def moved(shift=(7, -4), shape=(97, 131)):
    world, (x, y) = texture(shape[0] + 40, shape[1] + 40), shift
    return world[20:-20, 20:-20], world[20 - y : -20 - y, 20 - x : -20 - x]


def error(flow, truth):
    return np.linalg.norm(flow - truth, axis=2)[12:-12, 12:-12].mean()


@pytest.mark.parametrize("flow", [hs, clg, bbpw])
def test_finds_a_shift_of_many_pixels(flow):
    assert error(flow(*moved()), (7, -4)) < 0.05


@pytest.mark.parametrize("flow", [dis, tvl1])
def test_smoothers_flow_is_forward_and_in_image_pixels(flow):
    assert error(flow(*moved(shape=(360, 480))), (7, -4)) < 0.7


@pytest.mark.parametrize("flow", [hs, clg, bbpw])
def test_finds_a_zoom_to_a_fraction_of_a_pixel(flow):
    first = texture(96, 128)
    second = cv2.warpAffine(first, np.array([[1.04, 0, -2], [0, 1.04, -1]]), (128, 96), flags=4)
    assert error(flow(first, second), np.indices((128, 96)).T * 0.04 - (2, 1)) < 0.15


def test_constant_gradient_carries_bbpw_through_a_change_of_brightness():
    first, second = moved((2, 1))
    assert error(bbpw(first, second + 15), (2, 1)) < 0.2
    assert error(bbpw(first, second + 15, gradient=1e-6), (2, 1)) > 0.5


def test_window_steadies_clg_in_noise():
    rng = np.random.default_rng(0)
    noisy = [cv2.convertScaleAbs(image + rng.normal(0, 12, image.shape)) for image in moved((1, 1))]
    assert error(clg(*noisy, 2.0, window=3), (1, 1)) < 0.8 * error(clg(*noisy, 2.0, 0.1), (1, 1))


@pytest.mark.parametrize("flow", FLOWS)
@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (33, 2), (20, 31, 3)])
def test_any_size_gives_finite_flow(flow, shape):
    noise = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    for first, second in ((noise, noise[::-1]), (noise * 0, noise * 0 + 255)):
        result = flow(first, second)
        assert result.shape == (*shape[:2], 2)
        assert np.isfinite(result).all()


@pytest.mark.parametrize("flow", FLOWS)
def test_refuses_a_bad_pair(flow):
    image = texture(40, 50)
    with pytest.raises(InputError, match="50x40 and 49x40"):
        flow(image, image[:, 1:])
    with pytest.raises(InputError, match="uint8"):
        flow(image, image / 255)


@pytest.mark.parametrize("smoothness", [0, -1, np.nan, np.inf])
def test_refuses_a_bad_weight(smoothness):
    with pytest.raises(InputError, match="smoothness"):
        hs(*moved(), smoothness)
