"""An image blurred to each width that the filter bank needs."""

from typing import NamedTuple

import cv2
import numpy as np

from temporal_smoothing.kernels.compute import inlined, kernel
from temporal_smoothing.kernels.lanes import converted, load, store, zeros
from temporal_smoothing.kernels.resample import read_only
from temporal_smoothing.motion.frame import Shape
from temporal_smoothing.paper.rows import BLOCK, MARGIN, mirrored, padded_width

WIDEST = 9  # planes 0 to 8 are L, a and b at widths 1, 2 and 4; this one is L at width 8

# Each width is blurred from the one before, whose smoothness lets the taps stand further apart.
# Doubling a width w takes a Gaussian of width w times root 3, sampled every w pixels.
_RADIUS = 5
_FIRST_TAPS = cv2.getGaussianKernel(2 * _RADIUS + 1, 1, cv2.CV_32F).ravel()
_DOUBLING_TAPS = cv2.getGaussianKernel(2 * _RADIUS + 1, 3**0.5, cv2.CV_32F).ravel()

# From OpenCV's 8-bit Lab to hundreds of Lab units.
_LAB_GAIN = np.array([1 / 255, 1 / 100, 1 / 100], np.float32)
_LAB_ZERO = np.array([0, 128, 128], np.float32)


class ScaleSpace(NamedTuple):
    """Buffers for images of one size, in padded rows with mirrored margins."""

    colour: np.ndarray  # uint8, (B, G, R) x rows x padded width
    lab: np.ndarray  # uint8, (L, a, b) x rows x padded width
    blurred: np.ndarray  # float32, 10 x rows x padded width
    mirror_y: np.ndarray
    mirror_x: np.ndarray

    @classmethod
    def blank(cls, shape: Shape) -> "ScaleSpace":
        rows, columns = shape
        colour, lab = np.zeros((2, 3, rows, padded_width(columns)), np.uint8)
        blurred = np.zeros((WIDEST + 1, *lab.shape[1:]), np.float32)
        return cls(colour, lab, blurred, mirrored(rows), mirrored(columns))

    def fill(self, image: np.ndarray) -> "ScaleSpace":
        _split(read_only(image), self.mirror_x, self.colour)
        _split(read_only(cv2.cvtColor(image, cv2.COLOR_BGR2Lab)), self.mirror_x, self.lab)
        _blur_all(self)
        return self


@inlined
def _mirror_margins(row: np.ndarray, mirror_x: np.ndarray) -> None:
    end = len(mirror_x) - MARGIN
    for x in range(MARGIN):
        row[x] = row[MARGIN + mirror_x[x]]
        row[end + x] = row[MARGIN + mirror_x[end + x]]


@kernel
def _split(image: np.ndarray, mirror_x: np.ndarray, planes: np.ndarray) -> None:
    for y in range(image.shape[0]):
        pixels = image[y].ravel()
        for channel in range(3):
            row = planes[channel, y]
            for x in range(image.shape[1]):
                row[MARGIN + x] = pixels[3 * x + channel]
            _mirror_margins(row, mirror_x)


@kernel
def _blur_all(space: ScaleSpace) -> None:
    planes = space.blurred
    sharp = planes[WIDEST]  # free until the last step
    for channel in (2, 1, 0):  # L comes last, and alone reaches the widest level
        for y in range(sharp.shape[0]):
            for x in range(0, sharp.shape[1], 16):
                values = converted(load(space.lab, (channel, y, x), 16), np.float32)
                store(sharp, (y, x), (values - _LAB_ZERO[channel]) * _LAB_GAIN[channel])
        for level in range(3 if channel else 4):
            source = planes[3 * level - 3 + channel] if level else sharp
            _blur(source, level, space.mirror_y, space.mirror_x, planes[3 * level + channel])


@kernel
def _blur(
    source: np.ndarray, level: int, mirror_y: np.ndarray, mirror_x: np.ndarray, out: np.ndarray
) -> None:
    """From the level before to width `2 ** level`."""
    taps = _DOUBLING_TAPS if level else _FIRST_TAPS
    step = 1 << max(level - 1, 0)
    rows, width = source.shape
    flat, line = source.reshape(-1), np.empty(width, np.float32)
    starts = np.empty(2 * _RADIUS + 1, np.intp)
    for y in range(rows):
        for tap in range(2 * _RADIUS + 1):
            starts[tap] = mirror_y[MARGIN + y + (tap - _RADIUS) * step] * width
        for block in range(0, width, BLOCK):
            x, down = min(block, width - BLOCK), zeros(np.float32, BLOCK)
            for tap in range(2 * _RADIUS + 1):
                down = down + load(flat, (starts[tap] + x,), BLOCK) * taps[tap]
            store(line, (x,), down)
        for x in range(MARGIN, width - MARGIN, BLOCK):
            across = zeros(np.float32, BLOCK)
            for tap in range(2 * _RADIUS + 1):
                across = across + load(line, (x + (tap - _RADIUS) * step,), BLOCK) * taps[tap]
            store(out, (y, x), across)
        _mirror_margins(out[y], mirror_x)
