import cv2
import numpy as np


def resized(array, shape, workers):
    if array.shape[:2] == shape:
        return array
    if array.ndim == 2:
        return cv2.resize(array, shape[::-1])
    parts = range(0, array.shape[2], 128)
    return np.dstack([cv2.resize(array[..., k : k + 128], shape[::-1]) for k in parts])
