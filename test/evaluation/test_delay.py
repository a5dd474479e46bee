from math import isnan

import numpy as np
import pytest
from scenes import sliding

from temporal_smoothing.evaluation.delay import ChangeFinder, Delay


def measured(classifier, output, rate=10):
    finder, delay = ChangeFinder(rate), Delay(rate)
    for own, shown in zip(classifier, output, strict=True):
        delay.add(np.array(shown, np.uint8, ndmin=2), finder.add(np.array(own, np.uint8, ndmin=2)))
    return delay


@pytest.mark.parametrize(("rate", "lag"), [(10, 0), (10, 1), (10, 3), (30, 7), (2, 1)])
def test_moving_edges_shown_some_frames_late(rate, lag):
    truth = [labels for _, labels in sliding(40)]
    delay = measured(truth, [truth[max(index - lag, 0)] for index in range(40)], rate)
    assert delay.changes > 1000
    assert delay.milliseconds == pytest.approx(1000 * lag / rate)
    assert delay.followed.index(100) == lag
    assert delay.missed == 0


@pytest.mark.parametrize(("weight", "frames"), [(0.6, 0), (0.4, 1), (0.2, 3)])
def test_a_moving_average_of_a_step(weight, frames):
    average = [1 - (1 - weight) ** step > 0.5 for step in range(1, 11)]
    assert measured([0] * 5 + [1] * 10, [0] * 5 + average).milliseconds == 100 * frames


def test_a_frozen_output_misses_the_change_however_long_it_runs():
    delay = measured([0] * 300 + [1] * 600, [0] * 900)
    assert (delay.changes, delay.missed, delay.milliseconds) == (1, 100, 500)


def test_an_early_output_earns_no_credit_against_a_late_one():
    steps = np.arange(15)[:, None]
    assert measured(steps >= [5, 5], steps >= [3, 7]).milliseconds == 100


def test_ignoring_a_glitch_is_no_delay():
    delay = measured([0] * 8 + [1] * 2 + [0] * 8, [0] * 18)
    assert delay.changes == 0
    assert isnan(delay.milliseconds)
