import numpy as np
import pytest

from temporal_smoothing import InputError
from temporal_smoothing.classes import Classes, load_classes
from temporal_smoothing.overlay import overlay, side_by_side, tinted

IMAGE = np.random.default_rng(0).integers(0, 256, (240, 320, 3), np.uint8)
RED_AND_BLUE = Classes(("stop", "go"), ((255, 0, 0), (0, 0, 255)))


def shows(picture, colour):
    return bool((picture == colour).all(axis=2).sum() > 20)


@pytest.mark.parametrize(("dtype", "count"), [(np.uint8, 255), (np.uint16, 1000)])
def test_each_class_tints_and_unlabelled_does_not(dtype, count):
    labels = np.random.default_rng(1).integers(0, count, IMAGE.shape[:2]).astype(dtype)
    expected = 0.55 * Classes().palette(count)[labels] + 0.45 * IMAGE
    labels[100:], expected[100:] = np.iinfo(dtype).max, IMAGE[100:]
    assert np.abs(tinted(IMAGE, labels, Classes()) - expected).max() <= 1


def test_a_short_legend_has_every_class_in_bgr():
    picture = overlay(IMAGE, np.zeros((240, 320), np.uint8), RED_AND_BLUE)
    assert picture.shape == IMAGE.shape
    assert shows(picture[:20], (0, 0, 255))
    assert shows(picture[:20], (255, 0, 0))
    assert picture[100:, :, 2].min() > picture[100:, :, 0].max()


@pytest.mark.parametrize("classes", [Classes(), load_classes(150)])
def test_a_long_legend_has_the_classes_in_view(classes):
    labels = np.full((240, 320), 255, np.uint8)
    labels[:, :100] = 120
    legend, palette = overlay(IMAGE, labels, classes)[:20], classes.palette(256)
    assert [at for at in range(256) if shows(legend, palette[at])] == [120]


def test_nothing_labelled_gives_the_image():
    picture = overlay(IMAGE, np.full((240, 320), 65535, np.uint16), Classes())
    assert np.array_equal(picture, IMAGE)
    assert not np.shares_memory(picture, IMAGE)


@pytest.mark.parametrize("shape", [(1, 1), (31, 17), (479, 641), (400, 2)])
def test_grey_images_of_any_size_with_any_names(shape):
    classes, labels = Classes(("", "Straße 道路", "x" * 500)), np.ones(shape, np.uint8)
    assert overlay(labels, labels, classes).shape == (*shape, 3)
    assert side_by_side(labels, labels, labels, classes).shape == (shape[0], 2 * shape[1], 3)


def test_before_is_left_and_after_is_right():
    before, after = np.zeros((240, 320), np.uint8), np.ones((240, 320), np.uint8)
    middle = side_by_side(IMAGE, before, after, RED_AND_BLUE)[50:200]
    assert np.array_equal(middle[:, :320], tinted(IMAGE, before, RED_AND_BLUE)[50:200])
    assert np.array_equal(middle[:, 320:], tinted(IMAGE, after, RED_AND_BLUE)[50:200])


def test_labels_of_another_size_are_refused():
    with pytest.raises(InputError, match="image's shape"):
        overlay(IMAGE, np.zeros((60, 80), np.uint8), Classes())
