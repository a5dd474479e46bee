"""Dense inverse search (Kroeger, Timofte, Dai and Van Gool), as far as labels need it.

Each 8x8 patch is aligned by Gauss-Newton steps on its mean-free residual, coarse to fine. The flow
stays on the patches' grid, one vector for 4x4 pixels: scores are no finer, and the steps that
OpenCV's version spends on spreading it to every pixel are most of its time.
"""

from itertools import accumulate
from math import ceil
from typing import NamedTuple

import cv2
import numpy as np

from temporal_smoothing.kernels.compute import inlined, lean_kernel
from temporal_smoothing.kernels.lane_math import WIDTH, Floats, Real, filled, total
from temporal_smoothing.kernels.lanes import load
from temporal_smoothing.kernels.memory import viewed
from temporal_smoothing.kernels.resample import flow_at, neighbours

STRIDE = 4

_PATCH = WIDTH
_PER_PIXEL = np.float32(1 / _PATCH**2)
_BORDER = 12  # lets a patch leave the image with no check on each pixel
_SMALLEST_SIDE = 20  # of a level that is halved again
_STEPS = 3
# Damping holds a patch with no texture, or much noise, to the flow of the level above.
_DAMPING = np.float32(5)
_DAMPING_BY_COST = np.float32(0.001)

Fit = tuple[float, float, float, float]  # cost, summed residual, its x and y moments


class Pyramid(NamedTuple):
    """Finest first. The levels share one array, so that a whole search runs without the GIL."""

    pixels: np.ndarray  # flat float32
    layout: np.ndarray  # for each level: where it starts, and its rows and columns with a border

    @classmethod
    def of(cls, grey: np.ndarray) -> "Pyramid":
        """From a float32 image whose sides are multiples of STRIDE."""
        levels = [grey]
        while min(levels[-1].shape) >= _SMALLEST_SIDE:
            levels.append(cv2.pyrDown(levels[-1]))
        border = _BORDER, _BORDER, _BORDER, _BORDER, cv2.BORDER_REPLICATE
        levels = [cv2.copyMakeBorder(level, *border) for level in levels]
        starts = accumulate((level.size for level in levels), initial=0)
        layout = [(start, *level.shape) for start, level in zip(starts, levels, strict=False)]
        return cls(np.concatenate(levels, axis=None), np.array(layout))

    def picture(self, level: int) -> np.ndarray:
        """One level without its border, or the coarsest if there are fewer."""
        start, rows, columns = self.layout[min(level, len(self.layout) - 1)]
        bordered = self.pixels[start : start + rows * columns].reshape(rows, columns)
        return bordered[_BORDER:-_BORDER, _BORDER:-_BORDER]


def search(source: Pyramid, target: Pyramid, finest: int = 0) -> np.ndarray:
    """Each patch's offset into `target`, in pixels of level 0. It stops at level `finest`."""
    rows, columns = (source.layout[0, 1:] - 2 * _BORDER).tolist()
    flows = np.empty((2, ceil(rows / STRIDE), ceil(columns / STRIDE), 2), np.float32)
    _search(source.pixels, target.pixels, source.layout, finest, flows)
    return flows[0]


@lean_kernel
def _search(
    source: np.ndarray, target: np.ndarray, layout: np.ndarray, finest: int, flows: np.ndarray
) -> None:
    """The levels take turns in the two `flows`."""
    flow = viewed(flows[len(layout) % 2], (1, 1, 2))
    flow[0, 0, 0] = flow[0, 0, 1] = 0
    for level in range(len(layout) - 1, -1, -1):
        start, shape = layout[level, 0], (layout[level, 1], layout[level, 2])
        cells = ceil((shape[0] - 2 * _BORDER) / STRIDE), ceil((shape[1] - 2 * _BORDER) / STRIDE)
        coarser, flow = flow, viewed(flows[level % 2], (cells[0], cells[1], 2))
        _double(coarser, flow)
        if level >= min(finest, len(layout) - 1):
            pictures = viewed(source[start:], shape), viewed(target[start:], shape)
            _align_patches(pictures[0], pictures[1], flow, 1 if level % 2 else -1)


@inlined
def _double(coarser: np.ndarray, flow: np.ndarray) -> None:
    for y in range(len(flow)):
        between_rows = neighbours(y / 2 - 0.25, len(coarser))
        for x in range(flow.shape[1]):
            u, v = flow_at(coarser, between_rows, neighbours(x / 2 - 0.25, coarser.shape[1]))
            flow[y, x, 0], flow[y, x, 1] = u + u, v + v


@inlined
def _align_patches(source: np.ndarray, target: np.ndarray, flow: np.ndarray, sweep: int) -> None:
    """Refine `flow` in place. Sweeps alternate in direction, so good flow spreads every way."""
    rows, columns = flow.shape[:2]
    for down in range(rows):
        row = down if sweep > 0 else rows - 1 - down
        for across in range(columns):
            column = across if sweep > 0 else columns - 1 - across
            top, left = _BORDER + STRIDE * row - 2, _BORDER + STRIDE * column - 2
            u, v = flow[row, column, 0], flow[row, column, 1]
            fit = _fit(source, target, top, left, u, v)
            damping = _DAMPING + _DAMPING_BY_COST * fit[0]

            # Two neighbours that are done, and two further ahead, may know a better start.
            for rows_ahead, columns_ahead in ((0, -1), (-1, 0), (0, 2), (2, 0)):
                i = min(max(row + sweep * rows_ahead, 0), rows - 1)
                j = min(max(column + sweep * columns_ahead, 0), columns - 1)
                if abs(flow[i, j, 0] - u) + abs(flow[i, j, 1] - v) > 0.7:
                    other = _fit(source, target, top, left, flow[i, j, 0], flow[i, j, 1])
                    if other[0] + _DAMPING < 0.9 * fit[0]:
                        fit, u, v = other, flow[i, j, 0], flow[i, j, 1]

            u, v = _descend(source, target, top, left, u, v, fit, damping)
            flow[row, column, 0], flow[row, column, 1] = u, v


@inlined
def _descend(
    source: np.ndarray,
    target: np.ndarray,
    top: int,
    left: int,
    start_u: float,
    start_v: float,
    fit: Fit,
    damping: Real,
) -> tuple[float, float]:
    sum_x = sum_y = sum_xx = sum_xy = sum_yy = filled(0)
    for y in range(top, top + _PATCH):
        dx, dy = _gradient(source, y, left)
        sum_x, sum_y = sum_x + dx, sum_y + dy
        sum_xx, sum_xy, sum_yy = sum_xx + dx * dx, sum_xy + dx * dy, sum_yy + dy * dy
    all_x, all_y = total(sum_x), total(sum_y)
    mean_x, mean_y = all_x * _PER_PIXEL, all_y * _PER_PIXEL
    xx = total(sum_xx) - all_x * mean_x + damping
    xy = total(sum_xy) - all_x * mean_y
    yy = total(sum_yy) - all_y * mean_y + damping
    inverse = np.float32(1) / (xx * yy - xy * xy)

    u, v = start_u, start_v
    for step in range(_STEPS):
        cost, residual, moment_x, moment_y = fit
        pull_x = moment_x - residual * mean_x + damping * (u - start_u)
        pull_y = moment_y - residual * mean_y + damping * (v - start_v)
        du, dv = (yy * pull_x - xy * pull_y) * inverse, (xx * pull_y - xy * pull_x) * inverse
        length = du * du + dv * dv
        if length < 0.01 or step == _STEPS - 1:  # not worth checking; taken if small
            return (u - du, v - dv) if length < 1 else (u, v)
        fit = _fit(source, target, top, left, u - du, v - dv)
        if fit[0] > cost:
            break
        u, v = u - du, v - dv
    return u, v


@inlined
def _fit(source: np.ndarray, target: np.ndarray, top: int, left: int, u: float, v: float) -> Fit:
    x = min(max(np.float32(0), np.float32(left) + u), np.float32(target.shape[1] - _PATCH - 1))
    y = min(max(np.float32(0), np.float32(top) + v), np.float32(target.shape[0] - _PATCH - 1))
    column, row = int(x), int(y)
    right, down = x - np.float32(column), y - np.float32(row)

    sums = squares = moment_x = moment_y = filled(0)
    above = _between_columns(target, row, column, right)
    for line in range(_PATCH):
        below = _between_columns(target, row + line + 1, column, right)
        residual = above + (below - above) * down - load(source, (top + line, left), WIDTH)
        dx, dy = _gradient(source, top + line, left)
        sums, squares = sums + residual, squares + residual * residual
        moment_x, moment_y = moment_x + residual * dx, moment_y + residual * dy
        above = below
    summed = total(sums)
    return total(squares) - summed * summed * _PER_PIXEL, summed, total(moment_x), total(moment_y)


@inlined
def _between_columns(image: np.ndarray, y: int, x: int, share: Real) -> Floats:
    left = load(image, (y, x), WIDTH)
    return left + (load(image, (y, x + 1), WIDTH) - left) * share


@inlined
def _gradient(image: np.ndarray, y: int, x: int) -> tuple[Floats, Floats]:
    across = load(image, (y, x + 1), WIDTH) - load(image, (y, x - 1), WIDTH)
    down = load(image, (y + 1, x), WIDTH) - load(image, (y - 1, x), WIDTH)
    return across * 0.5, down * 0.5
