"""sensor_msgs/CompressedImage to the pixels and encoding that were compressed."""

import warnings
from io import BytesIO
from typing import Any

import cv2
import numpy as np
from PIL import Image

from temporal_smoothing.errors import InputError
from temporal_smoothing.limits import MAX_PIXELS, check_size

_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP")


def decompressed(message: Any) -> tuple[np.ndarray, str]:
    data = np.frombuffer(message.data, np.uint8)
    check_size("compressed image", *_declared_shape(data, message.format))
    # The decoders' own calls would squeeze 16 bits into 8, and turn the image by its EXIF tag.
    pixels = cv2.imdecode(data, cv2.IMREAD_UNCHANGED)
    if pixels is None or pixels.dtype not in (np.uint8, np.uint16) or _is_cut_jpeg(data):
        raise _unreadable(message.format)

    # The format is "jpeg", or "<camera's encoding>; jpeg compressed <encoding as compressed>".
    original, _, compressed = message.format.partition(";")
    if pixels.ndim == 2:
        colour = original.rstrip("0123456789") if original.startswith("bayer_") else "mono"
    else:
        colour = "rgb" if "compressed rgb" in compressed else "bgr"
        pixels = pixels[..., :3]
    return pixels, f"{colour}{8 * pixels.itemsize}"


def _is_cut_jpeg(data: np.ndarray) -> bool:
    """Whether the last scan lacks its end marker. OpenCV 4.6 would fill in the rest unasked."""
    raw = data.tobytes()
    return raw.startswith(b"\xff\xd8") and raw.find(b"\xff\xd9", raw.rfind(b"\xff\xda")) < 0


def _declared_shape(data: np.ndarray, named: str) -> tuple[int, int]:
    """From the header alone: a few kilobytes can unpack to gigabytes."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            with Image.open(BytesIO(data.tobytes()), formats=_FORMATS) as image:
                return image.height, image.width
    except Image.DecompressionBombError:
        raise InputError(
            f"The compressed image is past the limit of {MAX_PIXELS} pixels: scale it down."
        ) from None
    except (OSError, ValueError):
        raise _unreadable(named) from None


def _unreadable(named: str) -> InputError:
    return InputError(
        f"The data of format {named[:60]!r} is no whole JPEG, PNG or TIFF: publish one of those, "
        "or raw images with image_transport set to raw."
    )
