"""Bilinear resizing for any number of classes, and the pieces that other kernels share."""

import cv2
import numpy as np

from temporal_smoothing.compute import Workers, inlined, kernel, lean_kernel
from temporal_smoothing.frame import Shape
from temporal_smoothing.lane_math import WIDTH, Floats, floats_at
from temporal_smoothing.lanes import store_within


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
def neighbours(position: float, cells: int) -> tuple[int, int, float]:
    """The cells either side of a position, and the second one's share. NaN gives cell 0."""
    inside = min(max(np.float32(0), np.float32(position)), np.float32(cells - 1))
    before = int(inside)
    return before, min(before + 1, cells - 1), inside - np.float32(before)


@inlined
def centre_on(index: int, own_cells: int, cells: int) -> tuple[int, int, float]:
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


@lean_kernel
def resize_between_rows(source: np.ndarray, y: int, rows: int, out: np.ndarray) -> int:
    """Fill a flat row with `source` at the height of row y of `rows`; return the row above."""
    above, below, down = centre_on(y, rows, len(source))
    upper, lower = source[above].reshape(-1), source[below].reshape(-1)
    for i in range(len(out)):
        out[i] = lerp(upper[i], lower[i], down)
    return above


@inlined
def between_cells(row: np.ndarray, start: int, end: int, share: float) -> Floats:
    return lerp(floats_at(row, start), floats_at(row, end), share)


@kernel
def _resize_rows(top: int, bottom: int, source: np.ndarray, out: np.ndarray) -> None:
    between = np.empty(source[0].size, np.float32)
    for y in range(top, bottom):
        resize_between_rows(source, y, len(out), between)
        _resize_row(between, out[y])


@lean_kernel
def _resize_row(source: np.ndarray, out: np.ndarray) -> None:
    (columns, classes), row = out.shape, out.reshape(-1)
    source_columns = len(source) // classes
    for x in range(columns):
        left, right, across = centre_on(x, columns, source_columns)
        for k in range(0, classes, WIDTH):
            sample = between_cells(source, left * classes + k, right * classes + k, across)
            store_within(row, x * classes + k, sample)
