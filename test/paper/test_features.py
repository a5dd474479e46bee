import naive_paper
import numpy as np
import pytest
from pictures import picture

from temporal_smoothing.paper.features import RESPONSES, feature_rows, features_at


@pytest.mark.parametrize("shape", [(1, 2), (1, 9), (7, 1), (3, 32), (45, 33), (90, 100)])
@pytest.mark.parametrize("grain", [2, 200])
def test_features_equal_the_naive_bank(shape, grain):
    image = picture(*shape, grain=grain)
    tuned, naive = np.stack(list(feature_rows(image, range(shape[0])))), naive_paper.features(image)
    assert tuned.shape == (*shape, 140)
    np.testing.assert_array_equal(tuned[..., RESPONSES:], naive[..., RESPONSES:])
    np.testing.assert_allclose(tuned[..., :RESPONSES], naive[..., :RESPONSES], atol=0.003)


def test_the_cascade_of_blurs_holds_its_bound_at_the_hardest_edge():
    image = np.zeros((100, 100, 3), np.uint8)
    image[40:, 40:] = 255
    tuned = np.stack(list(feature_rows(image, range(100))))
    np.testing.assert_allclose(tuned, naive_paper.features(image), atol=0.003)


def test_points_come_back_in_the_order_given():
    image, points = picture(20, 40), np.array([[39, 19], [0, 0], [5, 19], [39, 19]])
    expected = naive_paper.features(image)[points[:, 1], points[:, 0]]
    np.testing.assert_allclose(features_at(image, points), expected, atol=0.003)
