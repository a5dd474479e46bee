"""The baseline: a moving average of the scores, warped by optical flow, in plain OpenCV."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

_NEW_WEIGHT = 0.4
_MOST_CHANNELS = 128  # that OpenCV 5 resizes or remaps at once
_SHORTEST_SIDE = 32  # DIS crashes below this


class FlowAverage:
    """Averages on the scores' own grid, which must cover the image."""

    def __init__(self) -> None:
        self._dis: Any = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._grey: np.ndarray = np.empty(0)
        self._average: np.ndarray = np.empty(0)

    def update(self, image: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """The averaged scores on the image's grid. `scores` are rows x columns x classes."""
        grey, (rows, columns) = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), scores.shape[:2]
        if (grey.shape, scores.shape) != (self._grey.shape, self._average.shape):
            self._pixels = np.dstack(tuple(np.indices((rows, columns), np.float32)[::-1]))
        elif min(grey.shape) >= _SHORTEST_SIDE:
            flow = self._dis.calc(grey, self._grey, None)
            if grey.shape != (rows, columns):
                flow = cv2.resize(flow, (columns, rows)) * (columns / grey.shape[1])
            at, edge = self._pixels + flow, cv2.BORDER_REPLICATE
            past = _by_parts(
                self._average, lambda x: cv2.remap(x, at, None, cv2.INTER_LINEAR, borderMode=edge)
            )
            scores = cv2.addWeighted(
                scores.reshape(rows, -1), _NEW_WEIGHT, past.reshape(rows, -1), 1 - _NEW_WEIGHT, 0
            ).reshape(scores.shape)
        self._grey, self._average = grey, scores
        if grey.shape == (rows, columns):
            return scores
        return _by_parts(scores, lambda part: cv2.resize(part, grey.shape[::-1]))


def top_labels(scores: np.ndarray) -> np.ndarray:
    return scores.argmax(axis=2).astype(np.uint8 if scores.shape[2] <= 255 else np.uint16)


def _by_parts(array: np.ndarray, operation: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    firsts = range(0, array.shape[2], _MOST_CHANNELS)
    parts = [operation(array[..., first : first + _MOST_CHANNELS]) for first in firsts]
    return np.dstack(parts) if len(parts) > 1 else np.atleast_3d(parts[0])
