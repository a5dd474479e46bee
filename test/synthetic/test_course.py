import numpy as np
import pytest

from temporal_smoothing.synthetic.course import Course

COURSE = Course([(0, 0), (0, 4), (6, 4), (6, 10), (0, 10), (0, 11)], rounding=0.5)


def test_places_are_relative_to_the_direction_of_travel():
    assert COURSE.place(1, 2) == pytest.approx((1, 2, 0), abs=0.05)
    x, z, heading = COURSE.place(1, 7, heading=0.25)
    assert 2 < x < 4
    assert (z, heading) == pytest.approx((3, np.pi / 2 + 0.25))
    assert COURSE.clearance(x, z) == pytest.approx(1, abs=0.01)


def test_distance_is_in_metres_and_each_lap_joins_the_next():
    step = 0.1
    x, z, heading = COURSE.place(0, np.arange(-COURSE.lap, 2 * COURSE.lap, step))
    assert np.hypot(np.diff(x), np.diff(z)) == pytest.approx(step, rel=0.01)
    assert np.arctan2(np.diff(x), np.diff(z)) == pytest.approx(heading[1:], abs=0.15)
    assert np.ptp(z) == pytest.approx(3 * COURSE.length, abs=step)
