"""Probabilities moved to another grid or along the flow, for any number of classes."""

import cv2
import numpy as np

from temporal_smoothing.compute import Workers, inlined, kernel
from temporal_smoothing.distributions import make_legal
from temporal_smoothing.frame import Shape
from temporal_smoothing.lane_math import WIDTH, Floats, filled, first, floats_at, larger
from temporal_smoothing.lanes import store_within, where

_KEYS_A = np.float32(-0.75)  # the cubic's parameter, as in OpenCV: slightly sharpening

Four = tuple[float, float, float, float]


def resized(array: np.ndarray, shape: Shape, workers: Workers) -> np.ndarray:
    """A float32 map or rows x columns x classes, bilinearly; itself if it has that shape."""
    if array.shape[:2] == shape:
        return array
    if array.ndim == 2:
        return cv2.resize(array, shape[::-1])
    out = np.empty((*shape, array.shape[2]), np.float32)
    workers.in_bands(_resize_rows, shape[0], read_only(array), out)
    return out


def warped(
    probabilities: np.ndarray, sources: np.ndarray, sharp: bool, workers: Workers
) -> np.ndarray:
    """Probabilities sampled at each (x, y) of `sources`."""
    out = np.empty((*sources.shape[:2], probabilities.shape[2]), np.float32)
    workers.in_bands(_warp_rows, len(out), read_only(probabilities), sources, sharp, out)
    return out


def is_coarse(probabilities: np.ndarray, image: Shape) -> bool:
    """Whether bilinear warping, repeated, would visibly blur this grid."""
    return 2 * probabilities.shape[0] * probabilities.shape[1] < image[0] * image[1]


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


@inlined
def resize_between_rows(source: np.ndarray, y: int, rows: int, out: np.ndarray) -> int:
    """Fill a flat row with `source` at the height of row y of `rows`; return the row above."""
    above, below, down = centre_on(y, rows, len(source))
    upper, lower = source[above].reshape(-1), source[below].reshape(-1)
    for i in range(len(out)):
        out[i] = lerp(upper[i], lower[i], down)
    return above


@kernel
def _resize_rows(top: int, bottom: int, source: np.ndarray, out: np.ndarray) -> None:
    columns, classes = source.shape[1:]
    between = np.empty(columns * classes, np.float32)
    for y in range(top, bottom):
        resize_between_rows(source, y, len(out), between)
        row = out[y].reshape(-1)
        for x in range(out.shape[1]):
            left, right, across = centre_on(x, out.shape[1], columns)
            for k in range(0, classes, WIDTH):
                ends = (
                    floats_at(between, left * classes + k),
                    floats_at(between, right * classes + k),
                )
                store_within(row, x * classes + k, lerp(ends[0], ends[1], across))


@kernel
def _warp_rows(
    top: int, bottom: int, source: np.ndarray, sources: np.ndarray, sharp: bool, out: np.ndarray
) -> None:
    for y in range(top, bottom):
        warp_row(source, sources[y], sharp, out[y].reshape(-1))


@kernel
def warp_row(source: np.ndarray, sources: np.ndarray, sharp: bool, row: np.ndarray) -> None:
    """Fill a flat row with samples of `source`: bicubic if `sharp`, else bilinear."""
    rows, columns, classes = source.shape
    flat, line = source.reshape(-1), columns * classes
    for x in range(len(sources)):
        left, right, across = neighbours(sources[x, 0], columns)
        top, bottom, down = neighbours(sources[x, 1], rows)
        if not sharp:
            for k in range(0, classes, WIDTH):
                upper, lower = top * line + k, bottom * line + k
                first_column = lerp(
                    floats_at(flat, upper + left * classes),
                    floats_at(flat, lower + left * classes),
                    down,
                )
                second_column = lerp(
                    floats_at(flat, upper + right * classes),
                    floats_at(flat, lower + right * classes),
                    down,
                )
                store_within(row, x * classes + k, lerp(first_column, second_column, across))
            continue

        xs, ys = _four_cells(left, columns, classes), _four_cells(top, rows, line)
        x_weights, y_weights = _cubic(across), _cubic(down)
        sums = kept = filled(0)
        for k in range(0, classes, WIDTH):
            sample = filled(0)
            for i in range(4):
                for j in range(4):
                    weight = y_weights[i] * x_weights[j]
                    sample = sample + floats_at(flat, ys[i] + xs[j] + k) * weight
            sample = where(first(classes - k), sample, filled(0))
            sums, kept = sums + sample, kept + larger(sample, filled(0))
            store_within(row, x * classes + k, sample)
        make_legal(row, x * classes, classes, sums, kept)


@inlined
def _four_cells(before: int, cells: int, step: int) -> tuple[int, int, int, int]:
    last = cells - 1
    return (
        step * max(before - 1, 0),
        step * before,
        step * min(before + 1, last),
        step * min(before + 2, last),
    )


@inlined
def _cubic(share: float) -> Four:
    one, rest = np.float32(1), np.float32(1) - share
    outer, inner = _KEYS_A * share * rest, share * share * (one + rest + rest)
    return outer * rest, one - inner - outer * share, inner - outer * rest, outer * share
