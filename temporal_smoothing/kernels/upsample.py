"""Labels on the image's grid from probabilities on another, without the large array between.

Between four cells of one label, bilinear interpolation gives that label. So only the pixels near
a boundary are interpolated, and only for the classes that could win there.
"""

import numpy as np

from temporal_smoothing.frame import Shape
from temporal_smoothing.kernels.compute import inlined, kernel
from temporal_smoothing.kernels.distributions import NO_CLASS
from temporal_smoothing.kernels.lane_math import WIDTH, filled, floats_at
from temporal_smoothing.kernels.lanes import store_within, where
from temporal_smoothing.kernels.resample import centre_on, lerp, read_only
from temporal_smoothing.kernels.workers import Workers


def upsampled_labels(
    probabilities: np.ndarray,
    labels: np.ndarray,
    shape: Shape,
    workers: Workers,
    peaks: np.ndarray | None = None,
) -> np.ndarray:
    """`labels` are the cells' own. Interpolated pixels' top probabilities are put in `peaks`."""
    out = np.empty(shape, np.uint16)
    peaks = np.empty((0, 0), np.float32) if peaks is None else peaks
    grid = read_only(probabilities), read_only(labels)
    workers.in_bands(_label_rows, len(labels), *grid, out, peaks)
    return out


@kernel
def _spans(pixels: int, cells: int) -> tuple[np.ndarray, np.ndarray]:
    """The first pixel past each cell's centre, and each pixel's share of the cell after it."""
    starts, shares = np.zeros(cells + 1, np.int64), np.empty(pixels, np.float32)
    for pixel in range(pixels):
        before, _, shares[pixel] = centre_on(pixel, pixels, cells)
        starts[before + 1] += 1
    for cell in range(cells):
        starts[cell + 1] += starts[cell]
    return starts, shares


@kernel
def _label_rows(
    first: int,
    last: int,
    probabilities: np.ndarray,
    labels: np.ndarray,
    out: np.ndarray,
    peaks: np.ndarray,
) -> None:
    rows, columns, classes = probabilities.shape
    tops, downs = _spans(out.shape[0], rows)
    lefts, acrosses = _spans(out.shape[1], columns)
    rivals, corners = np.empty(classes + 1, np.int64), np.empty((classes + 1, 4), np.float32)
    winners, bests = np.empty(WIDTH, np.float32), np.empty(WIDTH, np.float32)

    for top in range(first, last):
        if tops[top] == tops[top + 1]:
            continue
        bottom, line = min(top + 1, rows - 1), out[tops[top]]
        for left in range(columns):
            for x in range(lefts[left], lefts[left + 1]):
                line[x] = labels[top, left]
        for y in range(tops[top] + 1, tops[top + 1]):
            for x in range(len(line)):
                out[y, x] = line[x]

        for left in range(columns):
            right, label = min(left + 1, columns - 1), labels[top, left]
            if label == labels[top, right] == labels[bottom, left] == labels[bottom, right]:
                continue
            count = _find_rivals(probabilities, top, bottom, left, right, rivals, corners)
            for y in range(tops[top], tops[top + 1]):
                for x in range(lefts[left], lefts[left + 1], WIDTH):
                    across, best, winner = floats_at(acrosses, x), filled(-1), filled(0)
                    for i in range(count):
                        start = lerp(corners[i, 0], corners[i, 2], downs[y])
                        end = lerp(corners[i, 1], corners[i, 3], downs[y])
                        between = across * (end - start) + start
                        winner = where(between > best, rivals[i], winner)
                        best = where(between > best, between, best)
                    store_within(winners, 0, winner)
                    store_within(bests, 0, best)
                    for lane in range(min(WIDTH, lefts[left + 1] - x)):
                        out[y, x + lane] = winners[lane]
                        if len(peaks):
                            peaks[y, x + lane] = bests[lane]


@inlined
def _find_rivals(
    probabilities: np.ndarray,
    top: int,
    bottom: int,
    left: int,
    right: int,
    rivals: np.ndarray,
    corners: np.ndarray,
) -> int:
    """List the classes that could win between four cells, with their four probabilities."""
    classes = probabilities.shape[2]
    count, floor = 0, np.float32(1 / (classes + 1)) * np.float32(0.999)  # no winner has less
    none_a = none_b = none_c = none_d = np.float32(1)
    for k in range(classes + 1):
        if k < classes:
            a, b = probabilities[top, left, k], probabilities[top, right, k]
            c, d = probabilities[bottom, left, k], probabilities[bottom, right, k]
            none_a, none_b, none_c, none_d = none_a - a, none_b - b, none_c - c, none_d - d
        else:
            a, b, c, d = none_a, none_b, none_c, none_d
        if max(a, b, c, d) >= floor:
            rivals[count] = k if k < classes else NO_CLASS
            corners[count, 0], corners[count, 1], corners[count, 2], corners[count, 3] = a, b, c, d
            count, floor = count + 1, max(floor, min(a, b, c, d))
    return count
