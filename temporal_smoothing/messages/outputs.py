"""A result as the fields of the images that we publish."""

import cv2
import numpy as np

from temporal_smoothing.messages.pixels import ImageFields
from temporal_smoothing.result import Result
from temporal_smoothing.scores.reader import Scores


def labels_image(result: Result) -> ImageFields:
    return ImageFields.of(result.labels, f"mono{8 * result.labels.itemsize}")


def confidence_image(result: Result) -> ImageFields:
    return ImageFields.of(_as_bytes(result.confidence), "mono8")


def probabilities_image(result: Result, scores: Scores) -> ImageFields:
    """On the scores' own grid: float32 if they were floats, else 0..255."""
    probabilities = result.grid_probabilities
    floats = scores.values.dtype.kind == "f"
    return ImageFields.of(probabilities if floats else _as_bytes(probabilities))


def overlay_image(overlay_bgr: np.ndarray) -> ImageFields:
    return ImageFields.of(cv2.cvtColor(overlay_bgr, cv2.COLOR_BGR2RGB), "rgb8")


def _as_bytes(fractions: np.ndarray) -> np.ndarray:
    # Reshaped to one channel, since OpenCV limits the number of channels.
    rows = fractions.reshape(len(fractions), -1)
    return cv2.convertScaleAbs(rows, alpha=255).reshape(fractions.shape)
