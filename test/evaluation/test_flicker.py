from math import isnan

import cv2
import numpy as np
import pytest
from scenes import sliding

from temporal_smoothing.evaluation.flicker import Flicker, FlickerMeter
from temporal_smoothing.evaluation.tracks import Tracker


@pytest.mark.parametrize("scale", [1, 10])
def test_motion_is_no_flicker_but_a_blinking_quarter_is(scale):
    meter = FlickerMeter()
    for index, frame in enumerate(sliding(4)):
        image, truth = (cv2.resize(x, None, fx=scale, fy=scale, interpolation=0) for x in frame)
        blinking = truth.copy()
        blinking[: len(truth) // 4] = 3 + index % 2
        meter.add(image, {"true": truth, "blinking": blinking})
    assert meter.percent["true"] < 0.3
    assert meter.percent["blinking"] == pytest.approx(25, abs=2)


def test_the_heat_is_where_labels_change():
    tracker, flicker = Tracker(), Flicker()
    for index, (image, truth) in enumerate(sliding(5)):
        truth[:10] = 3 + index % 2
        flicker.add(truth, tracker.follow(image))
    assert np.median(flicker.heat[:10]) == 4
    assert flicker.heat[12:].mean() < 0.02


def test_pixels_that_come_into_view_are_not_tracked():
    tracker = Tracker()
    _, tracks = (tracker.follow(image) for image, _ in sliding(2))
    assert not tracks.tracked[:, -1].any()
    assert tracks.tracked[:, :-4].mean() > 0.95


def test_a_new_size_starts_afresh_and_tiny_grey_images_work():
    meter = FlickerMeter()
    for shape in [(1, 1), (5, 900), (40, 30)]:
        meter.add(np.zeros(shape, np.uint8), {"any": np.full(shape, shape[0], np.uint16)})
    assert isnan(meter.percent["any"])
    meter.add(np.zeros((40, 30), np.uint8), {"any": np.zeros((40, 30), np.uint16)})
    assert meter.percent["any"] == 100
