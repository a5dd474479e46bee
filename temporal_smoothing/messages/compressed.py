"""sensor_msgs/CompressedImage to the pixels and encoding that were compressed."""

import warnings
from io import BytesIO
from typing import Any

import cv2
import numpy as np
from PIL import Image

from temporal_smoothing.errors import InputError
from temporal_smoothing.limits import MAX_PIXELS, check_size

_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP", "PPM")


def decompressed(message: Any) -> tuple[np.ndarray, str]:
    # cv_bridge and rosbags would squeeze 16 bits into 8, and turn the image by its EXIF tag.
    pixels = whole_picture(bytes(message.data), "compressed image", cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise InputError(
            f"The data of format {message.format[:60]!r} is no whole JPEG, PNG or TIFF: publish "
            "one of those, or raw images with image_transport set to raw."
        )
    held = _encoding_held(message.format)
    if pixels.ndim == 2:
        colour = held.rstrip("0123456789") if held.startswith("bayer_") else "mono"
    else:
        colour, pixels = "rgb" if held.startswith("rgb") else "bgr", pixels[..., :3]
    return pixels, f"{colour}{8 * pixels.itemsize}"


def whole_picture(file: bytes, what: str, flags: int) -> np.ndarray | None:
    """An image file's 8- or 16-bit pixels by OpenCV's `flags`, or None if it is no such file."""
    shape = _declared_shape(file, what)
    if shape is None or _is_cut_jpeg(file):
        return None
    check_size(what, *shape)
    try:
        pixels = cv2.imdecode(np.frombuffer(file, np.uint8), flags)
    except cv2.error:
        return None
    return pixels if pixels is not None and pixels.dtype in (np.uint8, np.uint16) else None


def _encoding_held(named: str) -> str:
    """A format is "jpeg", or "<camera's encoding>; jpeg compressed <encoding converted to>".

    image_transport turns Bayer into grey for JPEG, and converts nothing for TIFF.
    """
    original, _, compression = named.partition(";")
    converted = compression.partition("compressed")[2].strip()
    unconverted = "tiff compressed" in compression or original.startswith("bayer_")
    return converted or (original if unconverted else "")


def _is_cut_jpeg(file: bytes) -> bool:
    """Whether the end marker is missing. OpenCV 4.6 would silently fill in the rest."""
    return file.startswith(b"\xff\xd8") and file.find(b"\xff\xd9", file.rfind(b"\xff\xda")) < 0


def _declared_shape(file: bytes, what: str) -> tuple[int, int] | None:
    """Read from the header alone, since a few kilobytes can unpack to gigabytes."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            with Image.open(BytesIO(file), formats=_FORMATS) as image:
                return image.height, image.width
    except Image.DecompressionBombError:
        raise InputError(
            f"The {what} is past the limit of {MAX_PIXELS} pixels: scale it down."
        ) from None
    except (OSError, ValueError):
        return None
