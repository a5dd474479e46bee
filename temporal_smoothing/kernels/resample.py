"""Bilinear resizing for any number of classes, and the pieces that other kernels share."""

import cv2
import numpy as np

from temporal_smoothing.kernels.compute import inlined, lean_kernel
from temporal_smoothing.kernels.lane_math import WIDTH, Floats, Real, floats_at
from temporal_smoothing.kernels.lanes import store_within
from temporal_smoothing.kernels.memory import flattened, prefetch, row_in
from temporal_smoothing.kernels.workers import Block, Workers

Between = tuple[int, int, Real]  # the cells either side of a position, and the second one's share


def resized(array: np.ndarray, shape: tuple[int, int], workers: Workers) -> np.ndarray:
    """A float32 map or rows x columns x classes, bilinearly; itself if it has that shape."""
    if array.shape[:2] == shape:
        return array
    if array.ndim == 2:
        return cv2.resize(np.asarray(array), shape[::-1])
    out = workers.empty((*shape, array.shape[2]))
    workers.cover(_resize, out.shape, read_only(array), out, effort=sampling_effort(out))
    return out


def sampling_effort(out: np.ndarray) -> int:
    return 16 + 2 * int(out.shape[2])


def read_only(array: np.ndarray) -> np.ndarray:
    """A contiguous view that cannot be written, so that each kernel is compiled for one type."""
    if not isinstance(array, np.ndarray):  # it is on a GPU
        return array
    view = (array if array.flags.c_contiguous and array.flags.aligned else array.copy()).view()
    view.flags.writeable = False
    return view


@inlined
def lerp(start: Floats, end: Floats, share: float) -> Floats:
    return start + (end - start) * share


@inlined
def neighbours(position: Real, cells: int) -> Between:
    """Positions outside the grid are clamped, and NaN gives cell 0."""
    inside = min(max(np.float32(0), np.float32(position)), np.float32(cells - 1))
    before = int(inside)
    return before, min(before + 1, cells - 1), inside - np.float32(before)


@inlined
def centre_on(index: int, own_cells: int, cells: int) -> Between:
    """`neighbours` of a cell's centre, on another grid that covers the same image."""
    half, scale = np.float32(0.5), np.float32(cells / own_cells)
    return neighbours((np.float32(index) + half) * scale - half, cells)


@inlined
def flow_at(flow: np.ndarray, y: Between, x: Between) -> tuple[Real, Real]:
    """One bilinear sample of rows x columns x 2."""
    above, below = flow[np.uint64(y[0])], flow[np.uint64(y[1])]
    left, right = np.uint64(x[0]), np.uint64(x[1])
    a, b, c, d = above[left], above[right], below[left], below[right]
    return (
        lerp(lerp(a[0], b[0], x[2]), lerp(c[0], d[0], x[2]), y[2]),
        lerp(lerp(a[1], b[1], x[2]), lerp(c[1], d[1], x[2]), y[2]),
    )


@inlined
def sample_into(
    row: np.ndarray, at: int, source: np.ndarray, y: Between, x: Between, next_row: int
) -> None:
    """Store one bilinear sample of every class, and fetch the one `next_row` rows further down."""
    (top, bottom, down), (left, right, across), (_, columns, classes) = y, x, source.shape
    flat, ahead = flattened(source), next_row * columns * classes
    a, b = (top * columns + left) * classes, (bottom * columns + left) * classes
    c, d = (top * columns + right) * classes, (bottom * columns + right) * classes
    for k in range(0, classes, WIDTH):
        prefetch(flat, a + 2 * k + ahead)
        prefetch(flat, b + 2 * k + ahead)
        on_left = lerp(floats_at(flat, a + k), floats_at(flat, b + k), down)
        on_right = lerp(floats_at(flat, c + k), floats_at(flat, d + k), down)
        store_within(row, at + k, lerp(on_left, on_right, across))


@lean_kernel
def _resize(block: Block, source: np.ndarray, out: np.ndarray) -> None:
    (rows, columns, classes), step = out.shape, round(len(source) / len(out))
    for y in range(block.top, block.bottom):
        between_rows, row = centre_on(y, rows, len(source)), row_in(block, out, y)
        for x in range(block.left, block.right):
            between_columns = centre_on(x, columns, source.shape[1])
            sample_into(row, x * classes, source, between_rows, between_columns, step)
