"""Checks a caller's two images before they reach the kernels."""

import cv2
import numpy as np

from temporal_smoothing.errors import InputError
from temporal_smoothing.motion.frame import checked_image


def checked_images(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two uint8 images of one size, BGR or grey."""
    first, second = checked_image(first), checked_image(second)
    if first.shape[:2] != second.shape[:2]:
        raise InputError(
            f"The images are {size_of(first)} and {size_of(second)}: pass two of one size."
        )
    return first, second


def grey_pair(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    first, second = checked_images(first, second)
    return _grey(first), _grey(second)


def size_of(image: np.ndarray) -> str:
    return f"{image.shape[1]}x{image.shape[0]}"


def _grey(image: np.ndarray) -> np.ndarray:
    image = np.ascontiguousarray(image)
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if image.ndim == 3 else image
