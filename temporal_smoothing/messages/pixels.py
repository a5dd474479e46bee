"""The memory layout of sensor_msgs/Image, in both directions."""

import re
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

from temporal_smoothing.errors import InputError
from temporal_smoothing.limits import check_size

_DEPTHS = {
    "8U": "u1", "8S": "i1", "16U": "u2", "16S": "i2", "32S": "i4",
    "16F": "f2", "32F": "f4", "64F": "f8",
}  # fmt: skip
_COLOUR_CHANNELS = {
    "mono": 1, "rgb": 3, "bgr": 3, "rgba": 4, "bgra": 4,
    "bayer_rggb": 1, "bayer_bggr": 1, "bayer_gbrg": 1, "bayer_grbg": 1,
}  # fmt: skip
_NAMED = {
    **{
        f"{colour}{bits}": f"{bits}UC{channels}"
        for colour, channels in _COLOUR_CHANNELS.items()
        for bits in (8, 16)
    },
    **dict.fromkeys(("yuv422", "uyvy", "yuv422_yuy2", "yuyv"), "8UC2"),
    **dict.fromkeys(("nv12", "nv21", "nv24"), "8UC1"),
}
# Without a count, as in 8UC, there is one channel.
_GENERIC = re.compile(f"({'|'.join(_DEPTHS)})(?:C([1-9][0-9]{{0,5}})?)?")


@dataclass(frozen=True)
class ImageFields:
    """The fields of an unpadded sensor_msgs/Image, except for its header."""

    height: int
    width: int
    encoding: str
    is_bigendian: int
    step: int
    data: np.ndarray  # flat uint8

    @classmethod
    def of(cls, pixels: np.ndarray, encoding: str = "") -> "ImageFields":
        """With no encoding given, it is the array's own, such as 32FC11."""
        height, width = pixels.shape[:2]
        if not encoding:
            depth = next(name for name, code in _DEPTHS.items() if pixels.dtype == code)
            encoding = f"{depth}C{pixels.size // (height * width)}"
        data = np.ascontiguousarray(pixels).reshape(-1).view(np.uint8)
        return cls(height, width, encoding, int(sys.byteorder == "big"), len(data) // height, data)


def pixels_of(message: Any) -> np.ndarray:
    """Rows x columns (x channels, if several) in native byte order: a view where possible."""
    generic = _GENERIC.fullmatch(_NAMED.get(message.encoding, message.encoding))
    if not generic:
        raise InputError(
            f"The encoding {message.encoding[:40]!r} is unknown: publish one of sensor_msgs' own, "
            "such as bgr8, mono8 or 32FC<channels>."
        )
    dtype = np.dtype(_DEPTHS[generic[1]]).newbyteorder(">" if message.is_bigendian else "<")
    rows, columns, channels = int(message.height), int(message.width), int(generic[2] or 1)
    if rows == 0 or columns == 0:
        raise InputError(f"The message is {columns}x{rows}: fill in its width and height.")
    check_size("message", rows, columns)
    if message.encoding == "nv24":
        return _planar_444(message, rows, columns)
    if message.encoding in ("nv12", "nv21"):
        rows += rows // 2  # the chroma plane follows the rows that `height` counts
    pixels = _plane(message, (rows, columns, channels), dtype, int(message.step))
    return pixels[..., 0] if channels == 1 else pixels


def _planar_444(message: Any, rows: int, columns: int) -> np.ndarray:
    """Y, U and V as channels. The plane of U and V follows that of Y, with rows twice as long."""
    step, byte = int(message.step), np.dtype(np.uint8)
    luma = _plane(message, (rows, columns, 1), byte, step)
    return np.dstack([luma, _plane(message, (rows, columns, 2), byte, 2 * step, rows * step)])


def _plane(
    message: Any, shape: tuple[int, int, int], dtype: np.dtype, step: int, start: int = 0
) -> np.ndarray:
    rows, columns, channels = shape
    row_bytes = columns * channels * dtype.itemsize
    if step < row_bytes:
        raise InputError(
            f"step is {step}, but a row of {columns} {message.encoding} pixels takes {row_bytes} "
            "bytes: correct the publisher's step or encoding."
        )
    if len(message.data) < start + step * (rows - 1) + row_bytes:
        raise InputError(
            f"data has {len(message.data)} bytes, but {rows} rows with a step of {step} take "
            f"{start + step * rows}: correct the publisher's height, step or data."
        )
    strides = step, channels * dtype.itemsize, dtype.itemsize
    pixels = np.ndarray(shape, dtype, message.data, start, strides)
    return np.require(pixels, dtype.newbyteorder("="), ["C", "A"])
