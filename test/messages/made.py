"""Messages as plain fields, which is all that the readers ask for."""

import os
from types import SimpleNamespace

import cv2
import numpy as np

from temporal_smoothing.messages.pixels import ImageFields

DECODER = os.environ.get("TEMPORAL_SMOOTHING_TEST_DECODER", "rosbags")
PICTURE = cv2.resize(np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8), (64, 48))


def image(pixels, named="", **changes):
    return SimpleNamespace(**{**vars(ImageFields.of(pixels, named)), **changes})


def compressed(pixels, suffix=".png", named="png"):
    return SimpleNamespace(format=named, data=cv2.imencode(suffix, pixels)[1].ravel())


def tensor(values, data_type, name="output", strides=()):
    shape = SimpleNamespace(rank=values.ndim, dims=list(values.shape))
    data = np.frombuffer(values.tobytes(), np.uint8)
    return SimpleNamespace(name=name, shape=shape, data_type=data_type, strides=strides, data=data)


def tensor_list(*tensors):
    return SimpleNamespace(tensors=tensors)


def class_probabilities(values, kind="", region=(0, 0, 0, 0)):
    return SimpleNamespace(scores=image(values), kind=kind, class_names=[], region=region)
