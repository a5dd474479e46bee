from math import isnan

import numpy as np
import pytest

from temporal_smoothing.evaluation.regions import Misses, Phantoms, Presence
from temporal_smoothing.evaluation.truth import UNLABELLED


def squares(*placed, dtype=np.uint8):
    """100x200 of class 0, with squares given as (class, left, side) along the top."""
    labels = np.zeros((100, 200), dtype)
    for label, left, side in placed:
        labels[:side, left : left + side] = label
    return labels


TRUTH = squares((1, 10, 10), (1, 50, 10), (2, 80, 3), (UNLABELLED, 150, 20), dtype=np.uint16)


def phantoms_in(*placed):
    phantoms = Phantoms()
    phantoms.add(squares(*placed), TRUTH)
    return phantoms


@pytest.mark.parametrize(
    ("square", "pixels", "regions"),
    [
        ((1, 6, 14), 0, 0),  # an outline 4 pixels too wide
        ((1, 15, 10), 10, 0),  # one column too far
        ((1, 100, 10), 100, 1),
        ((1, 100, 3), 9, 0),  # a speck
        ((1, 155, 10), 0, 0),  # where the truth has no label
        ((7, 10, 10), 100, 1),  # a class that the truth lacks
        ((255, 100, 10), 0, 0),
    ],
)
def test_what_is_a_phantom(square, pixels, regions):
    found = phantoms_in(square).of_small_classes()
    assert found == {"phantom_pixels": pixels, "phantom_regions": regions}


def test_each_small_class_weighs_the_same_in_the_ratio():
    before = phantoms_in((1, 100, 40), (2, 30, 5), (3, 70, 2))
    after = phantoms_in((1, 100, 10), (2, 30, 10), (2, 120, 1), (3, 70, 3))
    ratios = after.over(before)
    assert ratios.pixels == pytest.approx((100 / 1600 * 101 / 25) ** 0.5)
    assert (ratios.worst_class, ratios.regions) == (101 / 25, 1)


def test_phantoms_that_the_classifier_never_had_count():
    ratios = phantoms_in((3, 100, 10)).over(phantoms_in())
    assert min(ratios) > 1
    assert all(map(isnan, phantoms_in().over(phantoms_in())))


def test_an_absent_class_needs_no_truth():
    phantoms = Phantoms(absent=[2])
    for side in (10, 0):
        phantoms.add(squares((1, 10, 10), (2, 50, side)), None)
    assert phantoms.of_small_classes() == {"phantom_pixels": 50, "phantom_regions": 0.5}
    assert isnan(phantoms.of_class(1)["phantom_pixels"])


@pytest.mark.parametrize(
    ("placed", "missed"), [([], 100), ([(1, 23, 2)], 50), ([(1, 24, 2)], 100), ([(1, 10, 50)], 0)]
)
def test_a_true_region_is_missed_without_a_label_nearby(placed, missed):
    misses = Misses()
    misses.add(squares(*placed), TRUTH)
    assert misses.percent([1]) == missed
    assert isnan(misses.percent([2]))


def test_presence_counts_area_regions_and_frames():
    presence = Presence()
    presence.add(squares((1, 10, 10), (1, 50, 10), (255, 100, 50)))
    presence.add(squares((1, 10, 2)))
    assert presence.of_class(1) == {"area": 0.51, "regions": 1, "frames": 50}
    assert set(presence.pixels) == {0, 1}
