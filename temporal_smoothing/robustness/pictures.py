"""Results as the paper shows them, small enough for a page."""

import cv2
import numpy as np

from temporal_smoothing.classes import load_classes
from temporal_smoothing.robustness.scene import Sample, Scene
from temporal_smoothing.synthetic import CLASSES

_WIDTH = 360


def picture(scene: Scene, sample: Sample, result: np.ndarray) -> np.ndarray:
    """BGR. The truth sets the scale, so that all pictures of one frame can be compared."""
    if scene.task == "labels":
        return thumbnail(load_classes(tuple(CLASSES)).palette(256)[result])
    assert sample.truth is not None
    known = np.linalg.norm(np.atleast_3d(sample.truth)[sample.scored], axis=1)
    full = max(float(np.percentile(known, 98)), 1e-3)
    return thumbnail(_colours(result / full) if scene.task == "flow" else _greys(result / full))


def picture_of_truth(scene: Scene, sample: Sample) -> np.ndarray:
    """White where nothing is scored."""
    assert sample.truth is not None
    assert sample.scored is not None
    shown = picture(scene, sample, np.nan_to_num(sample.truth))
    shown[thumbnail(sample.scored.astype(np.uint8) * 255) < 128] = 255
    return shown


def colour_key() -> np.ndarray:
    y, x = np.mgrid[-1:1:201j, -1:1:201j]
    return np.where((np.hypot(x, y) > 1)[..., None], np.uint8(255), _colours(np.dstack([x, y])))


def thumbnail(image: np.ndarray) -> np.ndarray:
    scale = min(_WIDTH / max(image.shape[:2]), 1)
    size = [max(round(side * scale), 1) for side in image.shape[1::-1]]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def _colours(flow: np.ndarray) -> np.ndarray:
    """Hue for direction, and dark to light for lengths from 0 to 1."""
    x, y = flow[..., 0], flow[..., 1]
    hue, length = np.degrees(np.arctan2(y, x)) % 360, np.minimum(np.hypot(x, y), 1)
    hsv = np.dstack([hue, np.ones_like(hue), np.sqrt(length)]).astype(np.float32)
    return cv2.convertScaleAbs(cv2.cvtColor(hsv, cv2.COLOR_HSV2BGR), alpha=255)


def _greys(disparity: np.ndarray) -> np.ndarray:
    """Lighter is closer. White means not scored, or much closer than anything true."""
    return cv2.cvtColor(cv2.convertScaleAbs(disparity, alpha=210), cv2.COLOR_GRAY2BGR)
