"""A camera image, checked and prepared for optical flow."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from temporal_smoothing.errors import InputError
from temporal_smoothing.limits import MAX_PIXELS, MAX_SIDE

Shape = tuple[int, int]  # rows, columns

_FLOW_PIXELS = 320 * 240
_SHORTEST_FLOW_SIDE = 32  # DIS crashes below this


@dataclass(frozen=True)
class Frame:
    stamp: float
    image: np.ndarray  # BGR, our own copy
    small: np.ndarray  # BGR, on the flow's grid
    grey: np.ndarray  # on the flow's grid

    @classmethod
    def of(cls, image: np.ndarray, stamp: float) -> "Frame":
        image = image.copy() if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
        small = _shrunk(image)
        return cls(stamp, image, small, cv2.cvtColor(small, cv2.COLOR_BGR2GRAY))

    @property
    def shape(self) -> Shape:
        return self.image.shape[0], self.image.shape[1]


def checked_image(image: Any) -> np.ndarray:
    """The image as rows x columns (grey) or rows x columns x 3."""
    if not isinstance(image, np.ndarray) or image.dtype != np.uint8:
        found = image.dtype if isinstance(image, np.ndarray) else type(image).__name__
        raise InputError(f"The image is {found}: pass a uint8 array, BGR or grey.")
    if image.ndim == 3 and image.shape[2] == 1:
        image = image[..., 0]
    if image.ndim < 2 or image.shape[2:] not in ((), (3,)) or image.size == 0:
        raise InputError(
            f"The image has shape {image.shape}: pass rows x columns x 3 (BGR) or rows x columns."
        )
    check_size("image", image.shape[0], image.shape[1])
    return image


def check_size(what: str, rows: int, columns: int) -> None:
    if max(rows, columns) > MAX_SIDE or rows * columns > MAX_PIXELS:
        raise InputError(
            f"The {what} is {columns}x{rows}, past the limit of {MAX_SIDE} a side and "
            f"{MAX_PIXELS} pixels: scale it down."
        )


def _shrunk(image: np.ndarray) -> np.ndarray:
    # Halving by bilinear sampling averages 2x2 blocks, and is OpenCV's fastest way to shrink.
    while image.shape[0] * image.shape[1] > _FLOW_PIXELS and min(image.shape[:2]) > 1:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
    if min(image.shape[:2]) < _SHORTEST_FLOW_SIDE:
        image = cv2.resize(image, [max(side, _SHORTEST_FLOW_SIDE) for side in image.shape[1::-1]])
    return image
