"""Felzenszwalb and Huttenlocher's coarse-to-fine belief propagation, with a quadratic cost.

Neighbours whose disparities differ by k pay STIFFNESS * k^2, up to JUMP.
"""

import numpy as np

from temporal_smoothing.kernels.compute import inlined, kernel
from temporal_smoothing.robustness.stereo import costs

# In the units of the costs, half grey levels.
CEILING = 20
STIFFNESS = 8
JUMP = 36  # at most 9 * STIFFNESS, so only differences of 1 and 2 cost less, and at most 255

_LEVELS = 5
_ITERATIONS = 5  # at each level; one updates both colours of the chessboard
_NEVER = 2**14
_NEIGHBOURS = ((0, -1), (0, 1), (-1, 0), (1, 0))  # opposite sides differ in the lowest bit


def bp(left: np.ndarray, right: np.ndarray, max_disparity: int) -> np.ndarray:
    left, right, disparities = costs.checked_pair(left, right, max_disparity)
    pyramid = [costs.birchfield_tomasi(left, right, disparities, CEILING)]
    while len(pyramid) < _LEVELS:
        pyramid.append(_halved(pyramid[-1]))
    # Each pixel's incoming messages, by side. An extra border takes those sent out of the image.
    heard = np.zeros((3, 3, len(_NEIGHBOURS), disparities), np.uint8)
    for volume in reversed(pyramid):
        heard = _doubled(heard, *volume.shape[:2])
        for colour in (0, 1) * _ITERATIONS:
            send_messages(volume, heard, colour, STIFFNESS, JUMP)
    return _most_believed(pyramid[0], heard)


@kernel
def _halved(volume: np.ndarray) -> np.ndarray:
    rows, columns, disparities = volume.shape
    sums = np.zeros(((rows + 1) // 2, (columns + 1) // 2, disparities), np.int16)
    for y in range(rows):
        for x in range(columns):
            for d in range(disparities):
                sums[y // 2, x // 2, d] += volume[y, x, d]
    return sums


def _doubled(heard: np.ndarray, rows: int, columns: int) -> np.ndarray:
    parent_y = np.minimum((np.arange(rows + 2) + 1) // 2, heard.shape[0] - 1)
    parent_x = np.minimum((np.arange(columns + 2) + 1) // 2, heard.shape[1] - 1)
    return heard[parent_y[:, None], parent_x]


@inlined
def _belief(volume: np.ndarray, heard: np.ndarray, y: int, x: int, d: int) -> np.int16:
    sideways = heard[y + 1, x + 1, 0, d] + heard[y + 1, x + 1, 1, d]
    return np.int16(
        np.int16(sideways + heard[y + 1, x + 1, 2, d] + heard[y + 1, x + 1, 3, d]) + volume[y, x, d]
    )


@kernel
def send_messages(
    volume: np.ndarray, heard: np.ndarray, colour: int, stiffness: int, jump: int
) -> None:
    """Each pixel of one colour tells its neighbours what their disparities would cost it."""
    rows, columns, disparities = volume.shape
    belief = np.empty(disparities, np.int16)
    own = np.full((len(_NEIGHBOURS), disparities + 4), _NEVER, np.int16)
    least = np.empty(len(_NEIGHBOURS), np.int16)
    one, two, most = np.int16(stiffness), np.int16(4 * stiffness), np.int16(jump)
    for y in range(rows):
        for x in range((y + colour) & 1, columns, 2):
            for d in range(disparities):
                belief[d] = _belief(volume, heard, y, x, d)
            for side in range(len(_NEIGHBOURS)):
                lowest = np.int16(_NEVER)
                for d in range(disparities):
                    value = np.int16(belief[d] - heard[y + 1, x + 1, side, d])
                    own[side, d + 2], lowest = value, min(lowest, value)
                least[side] = lowest
            for side, (down, across) in enumerate(_NEIGHBOURS):
                message, lowest = heard[y + 1 + down, x + 1 + across, side ^ 1], least[side]
                for d in range(disparities):
                    near = np.int16(min(own[side, d + 1], own[side, d + 3]) + one)
                    far = np.int16(min(own[side, d], own[side, d + 4]) + two)
                    message[d] = min(np.int16(min(own[side, d + 2], near, far) - lowest), most)


@kernel
def _most_believed(volume: np.ndarray, heard: np.ndarray) -> np.ndarray:
    rows, columns, disparities = volume.shape
    disparity = np.empty((rows, columns), np.float32)
    for y in range(rows):
        for x in range(columns):
            best = np.int32(2**31 - 1)
            for d in range(disparities):
                best = min(best, np.int32(_belief(volume, heard, y, x, d) << 16 | d))
            disparity[y, x] = best & 0xFFFF
    return disparity
