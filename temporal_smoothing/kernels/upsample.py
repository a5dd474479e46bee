"""Labels on the image's grid from probabilities on another, without the large array between.

Between four cells of one label, bilinear interpolation gives that label. So only the pixels near
a boundary are interpolated, and only for the classes that could win there.
"""

import numpy as np

from temporal_smoothing.kernels.compute import inlined, lean_kernel
from temporal_smoothing.kernels.distributions import classes_at
from temporal_smoothing.kernels.lane_math import (
    WIDTH,
    Floats,
    Real,
    counting_from,
    filled,
    first,
    floats_at,
    larger,
    largest,
    lowest_bit,
    smaller,
    store_floats,
    total,
)
from temporal_smoothing.kernels.lanes import as_integer, store_within, where, zeros
from temporal_smoothing.kernels.memory import flattened, scratch, viewed
from temporal_smoothing.kernels.resample import lerp, read_only
from temporal_smoothing.kernels.workers import Block, Workers
from temporal_smoothing.motion.frame import Shape

_FILL = 16  # pixels at a time
_RIVAL = 5  # values: a label, and its probabilities in the four cells


def upsampled_labels(
    probabilities: np.ndarray,
    labels: np.ndarray,
    shape: Shape,
    dtype: np.dtype,
    workers: Workers,
    peaks: np.ndarray | None = None,
) -> np.ndarray:
    """`labels` are the cells' own. The type's largest value stands for NO_CLASS.

    Interpolated pixels' top probabilities are put in `peaks`.
    """
    out, peaks = workers.empty(shape, dtype), workers.empty((0, 0)) if peaks is None else peaks
    grid = read_only(probabilities), read_only(labels)
    workers.cover(
        _label, probabilities.shape, *grid, 256 ** np.dtype(dtype).itemsize - 1, out, peaks
    )
    return out


@lean_kernel
def _label(
    block: Block,
    probabilities: np.ndarray,
    labels: np.ndarray,
    no_class: int,
    out: np.ndarray,
    peaks: np.ndarray,
) -> None:
    """Each cell fills the pixels up to the next ones' centres. What it spills, the next mends."""
    (rows, columns, classes), (height, width) = probabilities.shape, out.shape
    rivals = viewed(scratch(_RIVAL * (classes + 1)), (classes + 1, _RIVAL))
    end, scale = _first_pixel(block.right, columns, width), np.float32(columns / width)
    for top in range(block.top, block.bottom):
        bottom, after = min(top + 1, rows - 1), block.left
        lines = _first_pixel(top, rows, height), _first_pixel(top + 1, rows, height)
        while (cell := after) < block.right:
            even_until = _end_of_even(labels[top], labels[bottom], cell, block.right)
            after = max(even_until, cell + 1)
            start, stop = _first_pixel(cell, columns, width), _first_pixel(after, columns, width)
            if even_until > cell:
                label = zeros(out.dtype, _FILL) + min(labels[top, cell], no_class)
                for y in range(*lines):
                    for x in range(start, stop, _FILL):
                        store_within(out[np.uint64(y), :end], x, label)
                continue

            right = min(after, columns - 1)
            count = _find_rivals(probabilities, top, bottom, cell, right, no_class, rivals)
            for x in range(start, stop, WIDTH):
                across = larger(counting_from(x + 0.5) * scale - (cell + 0.5), filled(0))
                for y in range(*lines):
                    down = np.float32(max((y + 0.5) * (rows / height) - (top + 0.5), 0))
                    winners, best = _contest(rivals[:count], across, down)
                    store_floats(out[y, :end], x, winners)
                    if len(peaks):
                        others = floats_at(peaks[y, :end], x)
                        store_floats(peaks[y, :end], x, where(first(stop - x), best, others))


@inlined
def _end_of_even(upper: np.ndarray, lower: np.ndarray, start: int, stop: int) -> int:
    """The first cell whose label differs from one to its right, below, or both."""
    label = upper[start]
    for cell in range(start, min(stop + 1, len(upper))):
        if (upper[np.uint64(cell)] ^ label) | (lower[np.uint64(cell)] ^ label):
            return max(cell - 1, start)
    return stop


@inlined
def _first_pixel(cell: int, cells: int, pixels: int) -> int:
    """At or past the cell's centre. The first cell also has those before."""
    # In integers, so that neighbouring blocks agree on a pixel that lies right on a centre.
    return min(((2 * cell + 1) * pixels + cells - 1) // (2 * cells), pixels) if cell else 0


@inlined
def _contest(rivals: np.ndarray, across: Floats, down: Real) -> tuple[Floats, Floats]:
    """The winning labels of eight pixels, and their probabilities."""
    winners, best = filled(0), filled(-1)
    for i in range(len(rivals)):
        start, end = lerp(rivals[i, 1], rivals[i, 3], down), lerp(rivals[i, 2], rivals[i, 4], down)
        between = across * (end - start) + start
        winners, best = where(between > best, rivals[i, 0], winners), larger(between, best)
    return winners, best


@inlined
def _find_rivals(
    probabilities: np.ndarray,
    top: int,
    bottom: int,
    left: int,
    right: int,
    no_class: int,
    rivals: np.ndarray,
) -> int:
    """List the classes whose best of the four cells reaches what some class has in all four."""
    (_, columns, classes), flat = probabilities.shape, flattened(probabilities)
    above, below = top * columns * classes, bottom * columns * classes
    at = (
        above + left * classes,
        above + right * classes,
        below + left * classes,
        below + right * classes,
    )
    floors = sum_a = sum_b = sum_c = sum_d = filled(0)
    for k in range(0, classes, WIDTH):
        a, b, c, d = _corners(flat, at, k, classes)
        floors = larger(smaller(smaller(a, b), smaller(c, d)), floors)
        sum_a, sum_b, sum_c, sum_d = sum_a + a, sum_b + b, sum_c + c, sum_d + d
    none = 1 - total(sum_a), 1 - total(sum_b), 1 - total(sum_c), 1 - total(sum_d)
    floor, count = 0.999 * max(largest(floors), min(none), 1 / (classes + 1)), 0

    for k in range(0, classes, WIDTH):
        a, b, c, d = _corners(flat, at, k, classes)
        lanes = as_integer(larger(larger(a, b), larger(c, d)) > floor)
        while lanes:
            label, lanes = k + lowest_bit(lanes), lanes & (lanes - 1)
            rivals[count, 0] = label
            for corner in range(4):
                rivals[count, 1 + corner] = flat[np.uint64(at[corner] + label)]
            count += 1
    rivals[count, 0] = no_class
    for corner in range(4):
        rivals[count, 1 + corner] = none[corner]
    return count + int(max(none) > floor)


@inlined
def _corners(flat: np.ndarray, at: tuple[int, ...], k: int, classes: int) -> tuple[Floats, ...]:
    return (
        classes_at(flat, at[0], k, classes),
        classes_at(flat, at[1], k, classes),
        classes_at(flat, at[2], k, classes),
        classes_at(flat, at[3], k, classes),
    )
