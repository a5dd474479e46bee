"""What it costs to match each left pixel at each disparity: uint8, rows x columns x disparities."""

from numbers import Integral

import cv2
import numpy as np

from temporal_smoothing.errors import InputError
from temporal_smoothing.kernels.compute import kernel
from temporal_smoothing.robustness.pairs import grey_pair, size_of

MAX_CELLS = 2**29  # 1920x1080 at 256 disparities; `bp` needs about 7 bytes for each

_LEVELS = 256
_PARZEN_WIDTH = 1.0  # grey levels


def checked_pair(
    left: np.ndarray, right: np.ndarray, max_disparity: int
) -> tuple[np.ndarray, np.ndarray, int]:
    """The pair in grey, and how many disparities to try."""
    left, right = grey_pair(left, right)
    if not isinstance(max_disparity, Integral) or max_disparity < 1:
        raise InputError(f"The largest disparity is {max_disparity!r}: pass a whole number from 1.")
    disparities = min(int(max_disparity) + 1, left.shape[1])
    if left.size * disparities > MAX_CELLS:
        raise InputError(
            f"A {size_of(left)} pair with {disparities} disparities is past the limit of "
            f"{MAX_CELLS} pixels x disparities: scale it down."
        )
    return left, right, disparities


def birchfield_tomasi(
    left: np.ndarray, right: np.ndarray, disparities: int, ceiling: int
) -> np.ndarray:
    """The difference of grey that sampling cannot explain, in half levels, up to `ceiling`."""
    costs = np.empty((*left.shape, disparities), np.uint8)
    _distances(_spans(left), _mirrored(_spans(right), disparities), ceiling, costs)
    return costs


def mutual_information(
    left: np.ndarray, right: np.ndarray, disparities: int, table: np.ndarray
) -> np.ndarray:
    """The cost of each pair of grey levels, looked up in an `information_table`."""
    costs = np.empty((*left.shape, disparities), np.uint8)
    _look_up(left, _mirrored(right, disparities), table, costs)
    return costs


def information_table(
    left: np.ndarray, right: np.ndarray, disparity: np.ndarray, per_nat: float, ceiling: int
) -> np.ndarray:
    """Hirschmüller's cost for left level x right level, from the pixels that have a disparity."""
    rows, columns = np.nonzero(disparity <= np.arange(left.shape[1]))  # NaN compares false
    partners = right[rows, columns - np.rint(disparity[rows, columns]).astype(int)]
    pairs = left[rows, columns].astype(int) * _LEVELS + partners
    joint = np.bincount(pairs, minlength=_LEVELS**2).reshape(_LEVELS, _LEVELS) / max(len(pairs), 1)
    of_left, of_right = joint.sum(1, keepdims=True), joint.sum(0, keepdims=True)
    # An unseen pair counts as rare, not impossible, so that a wrong first guess can be undone.
    joint = joint + 1e-3 * of_left * of_right
    costs = _entropy(joint, 1e-12) - _entropy(of_left, 1e-6) - _entropy(of_right, 1e-6)
    # Subtracting a constant for each left level changes no match, and makes costs fit 8 bits.
    costs -= costs.min(axis=1, keepdims=True)
    return np.minimum(np.rint(costs * per_nat), ceiling).astype(np.uint8)


def _entropy(probability: np.ndarray, floor: float) -> np.ndarray:
    smooth = cv2.GaussianBlur(probability, (0, 0), _PARZEN_WIDTH)
    return cv2.GaussianBlur(-np.log(smooth + floor), (0, 0), _PARZEN_WIDTH)


def _spans(grey: np.ndarray) -> np.ndarray:
    """Twice each pixel's level, and the least and most of that within half a pixel."""
    padded = np.pad(grey.astype(np.int16), ((0, 0), (1, 1)), "edge")
    centre = padded[:, 1:-1]
    lowest = np.minimum(np.minimum(padded[:, :-2], padded[:, 2:]), centre)
    highest = np.maximum(np.maximum(padded[:, :-2], padded[:, 2:]), centre)
    return np.stack([centre, lowest, highest]) + centre


def _mirrored(right: np.ndarray, disparities: int) -> np.ndarray:
    """Flipped, so that growing disparity reads forward, and continued past the image's edge."""
    return np.pad(right[..., ::-1], [(0, 0)] * (right.ndim - 1) + [(0, disparities)], "edge")


@kernel
def _distances(left: np.ndarray, mirrored: np.ndarray, ceiling: int, costs: np.ndarray) -> None:
    rows, columns, disparities = costs.shape
    for y in range(rows):
        for x in range(columns):
            level, low, high = left[0, y, x], left[1, y, x], left[2, y, x]
            others = slice(columns - 1 - x, None)
            levels, lows = mirrored[0, y, others], mirrored[1, y, others]
            highs = mirrored[2, y, others]
            for d in range(disparities):
                to_right = max(np.int16(level - highs[d]), np.int16(lows[d] - level))
                to_left = max(np.int16(levels[d] - high), np.int16(low - levels[d]))
                costs[y, x, d] = min(max(min(to_right, to_left), np.int16(0)), np.int16(ceiling))


@kernel
def _look_up(left: np.ndarray, mirrored: np.ndarray, table: np.ndarray, costs: np.ndarray) -> None:
    rows, columns, disparities = costs.shape
    for y in range(rows):
        for x in range(columns):
            of_level, levels = table[left[y, x]], mirrored[y, columns - 1 - x :]
            for d in range(disparities):
                costs[y, x, d] = of_level[levels[d]]
