import numpy as np
import pytest
from scenes import sliding

from temporal_smoothing.evaluation.flow_average import FlowAverage, top_labels


@pytest.mark.parametrize(("classes", "stride"), [(3, 1), (3, 2), (129, 2), (300, 1)])
def test_history_moves_with_the_image_and_outweighs_one_frame(classes, stride):
    average, frames = FlowAverage(), list(sliding(8))
    for index, (image, truth) in enumerate(frames):
        scores = np.eye(classes, dtype=np.float32)[
            classes - 1 - truth[::stride, ::stride].astype(int)
        ]
        labels = top_labels(average.update(image, scores if index < 5 else 0 * scores))
    assert (classes - 1 - labels == truth)[:, :-8].mean() > 0.96
    assert (frames[4][1] == truth)[:, :-8].mean() < 0.9


def test_the_new_frame_counts_two_fifths():
    average, image = FlowAverage(), np.zeros((40, 40, 3), np.uint8)
    average.update(image, np.zeros((10, 10, 1), np.float32))
    assert average.update(image, np.ones((10, 10, 1), np.float32)) == pytest.approx(0.4)
