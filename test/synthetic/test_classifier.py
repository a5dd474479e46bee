import cv2
import numpy as np
import onnxruntime
import pytest

from temporal_smoothing.synthetic import CLASSES, CLASSIFIER, Drive


@pytest.fixture(scope="module")
def classify():
    session = onnxruntime.InferenceSession(str(CLASSIFIER))

    def logits(image):
        blob = cv2.dnn.blobFromImage(image, 1 / 255, swapRB=True)
        return session.run(["logits"], {"image": blob})[0][0].transpose(1, 2, 0)

    return logits


def test_it_takes_any_size(classify):
    assert classify(np.zeros((479, 641, 3), np.uint8)).shape == (120, 161, len(CLASSES))


def test_it_labels_the_unseen_calm_drive_well_but_flickers(classify):
    drive = Drive()
    frame = drive[30]
    first, second = (
        cv2.resize(classify(image), drive.size).argmax(2).astype(np.uint8)
        for image in (frame.left, drive.image(31))
    )
    assert (first == frame.labels).mean() > 0.85

    y, x = np.indices(first.shape, np.float32)
    followed = cv2.remap(second, x + frame.flow[..., 0], y + frame.flow[..., 1], cv2.INTER_NEAREST)
    assert 0.005 < (followed != first)[frame.flow_valid].mean() < 0.1
