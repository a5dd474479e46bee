"""Hirschmüller's semi-global matching, along eight paths."""

import cv2
import numpy as np

from temporal_smoothing.kernels.compute import inlined, kernel
from temporal_smoothing.robustness.stereo import costs
from temporal_smoothing.robustness.stereo.holes import filled

# Penalties and ceiling are in the units of the costs.
_CEILING = 30
_SMALL_JUMP = 20
_LARGE_JUMP = 100
_EDGE = 12  # the step of grey that halves the penalty of a large jump
_PER_NAT = 6.0
_COARSEST_SIDE = 40
_ROUNDS_AT_COARSEST = 3
_LARGEST_SPECKLE = 50  # pixels
_NEVER = 2**14  # the cost of a disparity out of range
_SUBPIXELS = 16


def sgm_bt(left: np.ndarray, right: np.ndarray, max_disparity: int) -> np.ndarray:
    """With Birchfield and Tomasi's cost."""
    left, right, disparities = costs.checked_pair(left, right, max_disparity)
    return filled(_match(costs.birchfield_tomasi(left, right, disparities, _CEILING), left))


def sgm_mi(left: np.ndarray, right: np.ndarray, max_disparity: int) -> np.ndarray:
    """With mutual information, which learns how the two cameras' grey levels correspond."""
    return filled(_match_by_information(*costs.checked_pair(left, right, max_disparity)))


def _match_by_information(left: np.ndarray, right: np.ndarray, disparities: int) -> np.ndarray:
    """Coarse to fine. Each scale's result is used only to make the next one's cost table."""
    if min(left.shape) >= 2 * _COARSEST_SIDE:
        coarse = _match_by_information(cv2.pyrDown(left), cv2.pyrDown(right), disparities // 2 + 1)
        disparity = 2 * cv2.resize(coarse, left.shape[::-1], interpolation=cv2.INTER_NEAREST)
        rounds = 1
    else:
        disparity = np.random.default_rng(0).uniform(0, disparities - 1, left.shape)
        rounds = _ROUNDS_AT_COARSEST
    for _ in range(rounds):
        table = costs.information_table(left, right, disparity, _PER_NAT, _CEILING)
        disparity = _match(costs.mutual_information(left, right, disparities, table), left)
    return disparity


def _match(volume: np.ndarray, left: np.ndarray) -> np.ndarray:
    """Disparity, with NaN where the two views disagree or a patch is only a speckle."""
    fixed_point = cv2.medianBlur(
        _winners(aggregate(volume, left, _SMALL_JUMP, _LARGE_JUMP, _EDGE)), 3
    )
    cv2.filterSpeckles(fixed_point, -1, min(_LARGEST_SPECKLE, left.size // 1000), _SUBPIXELS)
    return np.where(fixed_point < 0, np.nan, fixed_point / _SUBPIXELS).astype(np.float32)


def aggregate(
    volume: np.ndarray, left: np.ndarray, small: int, large: int, edge: int
) -> np.ndarray:
    """The sum over eight directions of the cheapest path to each pixel and disparity."""
    large_by_step = np.maximum(large * edge // (edge + np.arange(256)), small).astype(np.int16)
    total = np.zeros(volume.shape, np.int16)
    for direction in (1, -1):
        _add_four_paths(volume, np.pad(left, 1), direction, np.int16(small), large_by_step, total)
    return total


@kernel
def _add_four_paths(
    volume: np.ndarray,
    padded_left: np.ndarray,
    direction: int,
    small: np.int16,
    large_by_step: np.ndarray,
    total: np.ndarray,
) -> None:
    """In reading order, or its reverse: the paths from the four neighbours already visited."""
    rows, columns, disparities = volume.shape
    # Two rows of each path's costs, and their minima. Zeros outside the image start a path.
    paths = np.zeros((2, 4, columns + 2, disparities + 2), np.int16)
    paths[..., 0] = paths[..., -1] = _NEVER
    least = np.zeros((2, 4, columns + 2), np.int16)
    xs = np.arange(columns)[::direction]
    for y in np.arange(rows)[::direction]:
        for x in xs:
            grey = np.int16(padded_left[y + 1, x + 1])
            for path in range(4):
                from_y = y if path == 3 else y - direction
                from_x = x + 1 - direction if path == 3 else x + path
                least[y & 1, path, x + 1] = _extend(
                    paths[from_y & 1, path, from_x],
                    least[from_y & 1, path, from_x],
                    small,
                    large_by_step[abs(grey - padded_left[from_y + 1, from_x])],
                    volume[y, x],
                    paths[y & 1, path, x + 1],
                    total[y, x],
                )


@inlined
def _extend(
    before: np.ndarray,
    least_before: np.int16,
    small: np.int16,
    large: np.int16,
    cost: np.ndarray,
    after: np.ndarray,
    total: np.ndarray,
) -> np.int16:
    """Take one path one pixel further. The casts keep the vector lanes 16 bits wide."""
    least, jump = np.int16(_NEVER), np.int16(least_before + large)
    for d in range(len(cost)):
        slant = np.int16(min(before[d], before[d + 2]) + small)
        value = np.int16(cost[d] + min(before[d + 1], slant, jump) - least_before)
        after[d + 1] = value
        total[d] += value
        least = min(least, value)
    return least


@kernel
def _winners(total: np.ndarray) -> np.ndarray:
    """The cheapest disparity in sixteenths, or -1 where the right view's own choice differs."""
    rows, columns, disparities = total.shape
    winners = np.empty((rows, columns), np.int16)
    # A cost in the high half and its disparity in the low one: the minimum then finds both.
    of_left, of_right = np.empty((2, columns + disparities), np.int32)
    for y in range(rows):
        of_right[:] = 2**31 - 1
        for x in range(columns):
            best, mirrored = np.int32(2**31 - 1), of_right[columns - 1 - x :]
            for d in range(disparities):
                choice = np.int32(total[y, x, d] << 16 | d)
                best, mirrored[d] = min(best, choice), min(mirrored[d], choice)
            of_left[x] = best
        for x in range(columns):
            d = of_left[x] & 0xFFFF
            winners[y, x] = d * _SUBPIXELS
            if d > x or abs((of_right[columns - 1 - x + d] & 0xFFFF) - d) > 1:
                winners[y, x] = -1
            elif 0 < d < disparities - 1:
                below, at, above = total[y, x, d - 1], total[y, x, d], total[y, x, d + 1]
                winners[y, x] += round(
                    _SUBPIXELS * (below - above) / (2 * (below + above - 2 * at))
                )
    return winners
