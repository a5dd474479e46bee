"""Bilinear resizing for any number of classes, and the pieces that other kernels share."""

import cv2
import numpy as np

from temporal_smoothing.compute import Workers, inlined, kernel, lean_kernel
from temporal_smoothing.frame import Shape
from temporal_smoothing.lane_math import WIDTH, Floats, floats_at
from temporal_smoothing.lanes import store_within

Between = tuple[int, int, float]  # the cells either side of a position, and the second one's share


def resized(array: np.ndarray, shape: Shape, workers: Workers) -> np.ndarray:
    """A float32 map or rows x columns x classes, bilinearly; itself if it has that shape."""
    if array.shape[:2] == shape:
        return array
    if array.ndim == 2:
        return cv2.resize(array, shape[::-1])
    out = np.empty((*shape, array.shape[2]), np.float32)
    workers.in_bands(_resize_rows, shape[0], read_only(array), out)
    return out


def read_only(array: np.ndarray) -> np.ndarray:
    """A contiguous view that cannot be written, so that each kernel is compiled for one type."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


@inlined
def lerp(start: Floats, end: Floats, share: float) -> Floats:
    return start + (end - start) * share


@inlined
def neighbours(position: float, cells: int) -> Between:
    """Positions outside the grid are clamped, and NaN gives cell 0."""
    inside = min(max(np.float32(0), np.float32(position)), np.float32(cells - 1))
    before = int(inside)
    return before, min(before + 1, cells - 1), inside - np.float32(before)


@inlined
def centre_on(index: int, own_cells: int, cells: int) -> Between:
    """`neighbours` of a cell's centre, on another grid that covers the same image."""
    return neighbours((index + 0.5) * (cells / own_cells) - 0.5, cells)


@kernel
def spans(pixels: int, cells: int) -> tuple[np.ndarray, np.ndarray]:
    """The first pixel past each cell's centre, and each pixel's share of the cell after it."""
    starts, shares = np.zeros(cells + 1, np.int64), np.empty(pixels, np.float32)
    for pixel in range(pixels):
        before, _, shares[pixel] = centre_on(pixel, pixels, cells)
        starts[before + 1] += 1
    for cell in range(cells):
        starts[cell + 1] += starts[cell]
    return starts, shares


@inlined
def sample_into(
    row: np.ndarray, at: int, source: np.ndarray, rows: Between, columns: Between
) -> None:
    """Store one bilinear sample of every class."""
    (top, bottom, down), (left, right, across) = rows, columns
    upper, lower, classes = source[top].reshape(-1), source[bottom].reshape(-1), source.shape[2]
    for k in range(0, classes, WIDTH):
        start, end = left * classes + k, right * classes + k
        first = lerp(floats_at(upper, start), floats_at(lower, start), down)
        second = lerp(floats_at(upper, end), floats_at(lower, end), down)
        store_within(row, at + k, lerp(first, second, across))


@lean_kernel
def _resize_rows(top: int, bottom: int, source: np.ndarray, out: np.ndarray) -> None:
    rows, columns, classes = out.shape
    for y in range(top, bottom):
        between_rows, row = centre_on(y, rows, len(source)), out[y].reshape(-1)
        for x in range(columns):
            sample_into(
                row, x * classes, source, between_rows, centre_on(x, columns, source.shape[1])
            )
