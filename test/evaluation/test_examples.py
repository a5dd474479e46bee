from math import nan
from types import SimpleNamespace

import numpy as np

from temporal_smoothing.evaluation.examples import Examples
from temporal_smoothing.recordings.recording import RecordedFrame


def kept(values, sign):
    examples, labels = Examples(rate=2, sign=sign), np.zeros((64, 64), np.uint8)
    for index, value in enumerate(values):
        frame, changes = RecordedFrame(labels, index / 2, index), SimpleNamespace(labels=labels)
        examples.offer(value, SimpleNamespace(frame=frame, changes=changes, truth=None), labels)
    return [example.value for example in examples.kept]


def test_the_three_most_extreme_frames_that_lie_a_second_apart():
    values = [nan, 1, 0, 8, 9, 7, -4, 5, -1, -2, 6, 2]
    assert kept(values, 1) == [9, 6, 5]
    assert kept(values, -1) == [-4, -2, 0]
