"""A camera's messages, raw or compressed, as the images that the smoother takes."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from temporal_smoothing.errors import InputError
from temporal_smoothing.messages.compressed import decompressed
from temporal_smoothing.messages.contrast import ContrastWindow
from temporal_smoothing.messages.pixels import ImageFields, pixels_of

_BY_CHANNELS = {1: "mono8", 3: "bgr8", 4: "bgra8"}  # OpenCV's order, for 8UC3, 32FC1 and the like
_DECODED = {"mono8", "rgb8", "bgr8", "rgba8", "bgra8"} | {
    f"bayer_{pattern}8" for pattern in ("rggb", "bggr", "gbrg", "grbg")
}
# OpenCV converts these itself, since no release of either decoder knows them all.
_YUV = {
    "yuv422": cv2.COLOR_YUV2BGR_UYVY,
    "uyvy": cv2.COLOR_YUV2BGR_UYVY,
    "yuv422_yuy2": cv2.COLOR_YUV2BGR_YUY2,
    "yuyv": cv2.COLOR_YUV2BGR_YUY2,
    "nv12": cv2.COLOR_YUV2BGR_NV12,
    "nv21": cv2.COLOR_YUV2BGR_NV21,
}
# BT.601 in video range, as for the others. OpenCV has no such conversion for full-size chroma.
_YUV_GAINS = np.array([[1.164, 2.018, 0], [1.164, -0.391, -0.813], [1.164, 0, 1.596]])
_YUV_TO_BGR = np.column_stack([_YUV_GAINS, -_YUV_GAINS @ (16, 128, 128)])


class ImageReader:
    """Reads one camera's messages as uint8 BGR. The result may be a view of the message."""

    def __init__(self, decoder: str) -> None:
        self._decode = _decoder_named(decoder)
        self._window = ContrastWindow()

    def __call__(self, message: Any) -> np.ndarray:
        if hasattr(message, "format"):
            pixels, encoding = decompressed(message)
        else:
            pixels, encoding = pixels_of(message), message.encoding

        if encoding == "nv24":
            return cv2.transform(pixels, _YUV_TO_BGR)
        if encoding in _YUV:
            return _from_yuv(pixels, encoding)
        channels = 1 if pixels.ndim == 2 else pixels.shape[2]
        named = _BY_CHANNELS.get(channels) if encoding[0].isdigit() else encoding.replace("16", "8")
        if named not in _DECODED:
            raise InputError(
                f"{encoding[:40]} is not a camera's picture: remap image to a colour, mono, YUV "
                "or Bayer topic."
            )
        if pixels.dtype != np.uint8:
            pixels = self._window.to_8_bits(pixels)
        return self._decode(ImageFields.of(pixels, named), "bgr8")


def _from_yuv(pixels: np.ndarray, encoding: str) -> np.ndarray:
    if pixels.shape[1] % 2 or (encoding.startswith("nv") and len(pixels) % 3):
        raise InputError(f"{encoding} shares colour between pixels: publish it at an even size.")
    return cv2.cvtColor(pixels, _YUV[encoding])


def _decoder_named(name: str) -> Callable[[Any, str], np.ndarray]:
    try:
        if name == "cv_bridge":
            from cv_bridge import CvBridge

            return CvBridge().imgmsg_to_cv2
        from rosbags.image import image_to_cvimage

        return image_to_cvimage
    except ImportError as error:
        other = "rosbags" if name == "cv_bridge" else "cv_bridge"
        raise InputError(
            f"The decoder {name} cannot be imported ({error}): install it, or set decoder to "
            f"{other}."
        ) from None
