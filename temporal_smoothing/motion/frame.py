"""A camera image, checked and prepared for optical flow."""

from dataclasses import dataclass
from functools import cached_property
from math import sqrt
from typing import Any

import cv2
import numpy as np

from temporal_smoothing.errors import InputError
from temporal_smoothing.limits import check_size
from temporal_smoothing.motion import inverse_search

Shape = tuple[int, int]  # rows, columns

_SMALL_PIXELS = 160 * 120, 240 * 180  # between these, half the image's size
_SHORTEST_SMALL_SIDE = 16
_CONTRAST = 50  # grey levels
_LEAST_CONTRAST = 2  # below this a picture is flat, and its noise is not amplified further


@dataclass(frozen=True)
class Frame:
    stamp: float
    shape: Shape
    image: np.ndarray  # BGR, our own copy; empty for a filter that does not look at it
    small: np.ndarray  # BGR, what the flow looks at

    @classmethod
    def of(cls, image: np.ndarray, stamp: float, keep_image: bool = True) -> "Frame":
        image = image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
        kept, small = image if keep_image else image[:0], _shrunk(np.ascontiguousarray(image))
        return cls(stamp, (image.shape[0], image.shape[1]), kept.copy(), small.copy())

    def has_picture_of(self, other: "Frame") -> bool:
        return np.array_equal(self.small, other.small)

    @property
    def nbytes(self) -> int:
        """With the pyramid and the motion, which together take under three times `small`."""
        return self.image.nbytes + 4 * self.small.nbytes

    @cached_property
    def exposure(self) -> tuple[float, float]:
        """The mean and the deviation of the grey levels."""
        mean, deviation = cv2.meanStdDev(self._grey)
        return mean.item(), deviation.item()

    @cached_property
    def pyramid(self) -> inverse_search.Pyramid:
        """Of `small` in grey, at one mean and contrast, so that exposure does not move the flow."""
        (mean, deviation), grey = self.exposure, self._grey
        gain = _CONTRAST / max(deviation, _LEAST_CONTRAST)
        return inverse_search.Pyramid.of(
            cv2.addWeighted(grey, gain, grey, 0, -gain * mean, dtype=cv2.CV_32F)
        )

    @cached_property
    def thumbnail(self) -> np.ndarray:
        return halved(self.small)

    @cached_property
    def _grey(self) -> np.ndarray:
        return cv2.cvtColor(self.small, cv2.COLOR_BGR2GRAY)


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


def halved(image: np.ndarray) -> np.ndarray:
    # Bilinear sampling at this scale averages 2x2 blocks, and is OpenCV's fastest way to shrink.
    return cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))


def _shrunk(image: np.ndarray) -> np.ndarray:
    """Small enough to be quick, and a whole number of the flow's cells."""
    pixels, (least, most) = image.shape[0] * image.shape[1], _SMALL_PIXELS
    scale, cell = min(sqrt(min(max(pixels / 4, least), most) / pixels), 1), inverse_search.STRIDE
    size = [
        max(round(side * scale / cell) * cell, _SHORTEST_SMALL_SIDE) for side in image.shape[1::-1]
    ]
    if pixels == 1:  # OpenCV 4.5.4 cannot resize a single colour pixel
        image = image.repeat(2, axis=0)
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        image = halved(image)
    return image if size == list(image.shape[1::-1]) else cv2.resize(image, size)
