"""Bilinear resizing for any number of classes, and the pieces that other kernels share."""

import cv2
import numpy as np

from temporal_smoothing.frame import Shape
from temporal_smoothing.kernels.compute import inlined, lean_kernel
from temporal_smoothing.kernels.lane_math import WIDTH, Floats, Real, floats_at
from temporal_smoothing.kernels.lanes import store_within
from temporal_smoothing.kernels.workers import Workers

Between = tuple[int, int, Real]  # the cells either side of a position, and the second one's share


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


@inlined
def sample_into(
    row: np.ndarray, at: int, flat: np.ndarray, shape: tuple[int, ...], y: Between, x: Between
) -> None:
    """Store one bilinear sample of every class, from a flattened array of this shape."""
    (top, bottom, down), (left, right, across), (_, columns, classes) = y, x, shape
    a, b = (top * columns + left) * classes, (bottom * columns + left) * classes
    c, d = (top * columns + right) * classes, (bottom * columns + right) * classes
    for k in range(0, classes, WIDTH):
        on_left = lerp(floats_at(flat, a + k), floats_at(flat, b + k), down)
        on_right = lerp(floats_at(flat, c + k), floats_at(flat, d + k), down)
        store_within(row, at + k, lerp(on_left, on_right, across))


@lean_kernel
def _resize_rows(top: int, bottom: int, source: np.ndarray, out: np.ndarray) -> None:
    (rows, columns, classes), flat = out.shape, source.reshape(-1)
    for y in range(top, bottom):
        between_rows, row = centre_on(y, rows, len(source)), out[y].reshape(-1)
        for x in range(columns):
            between_columns = centre_on(x, columns, source.shape[1])
            sample_into(row, x * classes, flat, source.shape, between_rows, between_columns)
