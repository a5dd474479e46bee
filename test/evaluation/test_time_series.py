from math import nan

import numpy as np

from temporal_smoothing.evaluation.time_series import TimeSeries


def test_a_short_timeline_has_every_frame():
    timeline = TimeSeries()
    for figures in ({"a": nan}, {"a": 2, "b": 5}, {"a": 3}):
        timeline.add(figures)
    expected = {"frame": [0, 1, 2], "a": [nan, 2, 3], "b": [nan, 5, nan]}
    np.testing.assert_equal(timeline.series(), expected)


def test_a_long_timeline_averages_neighbours():
    timeline = TimeSeries(capacity=4)
    for frame in range(10):
        timeline.add({"twice": 2 * frame, "rare": 7 if frame == 5 else nan})
    expected = {"frame": [1.5, 5.5, 8.5], "twice": [3, 11, 17], "rare": [nan, 7, nan]}
    np.testing.assert_equal(timeline.series(), expected)
