"""Dynamic programming: the cheapest ordered matching of each pair of rows."""

import numpy as np

from temporal_smoothing.errors import InputError
from temporal_smoothing.kernels.compute import inlined, kernel
from temporal_smoothing.robustness.stereo import costs
from temporal_smoothing.robustness.stereo.holes import filled

# In the units of the costs, half grey levels.
_CEILING = 40
_GAP = 20  # to start a run of pixels that only one camera sees
_OCCLUSION = 8  # for each pixel of that run
_PULL = 1  # for each pixel of distance from a guide's disparity
_REACH = 2  # pixels, beyond which that price stops growing

_NEVER = 2**28
_MATCHED, _LEFT_ONLY, _RIGHT_ONLY = range(3)


def dp(
    left: np.ndarray,
    right: np.ndarray,
    max_disparity: int,
    previous: np.ndarray | None = None,
    spatial: bool = False,
) -> np.ndarray:
    """Match each row, guided by the `previous` frame's disparity and, if `spatial`, the row above.

    A match costs more the further its disparity is from the guide's, up to a limit. So a guide
    decides between matches of similar cost, but cannot override a clearly better one.
    """
    left, right, disparities = costs.checked_pair(left, right, max_disparity)
    volume = costs.birchfield_tomasi(left, right, disparities, _CEILING)
    if previous is not None:
        previous = np.asarray(previous, np.float32)
        if previous.shape != left.shape:
            raise InputError(
                f"The previous disparity has shape {previous.shape}, and the images {left.shape}: "
                "pass None at the start of a sequence."
            )
        previous = filled(previous)
    disparity = np.empty(left.shape, np.float32)
    table = np.empty((3, left.shape[1] + 1, disparities + 2), np.int32)
    for y, row in enumerate(volume):
        if previous is not None:
            _guide(row, previous[y], _PULL, _REACH)
        if spatial and y:
            _guide(row, disparity[y - 1], _PULL, _REACH)
        _fill_table(row, _GAP, _OCCLUSION, table)
        disparity[y] = filled(_trace_back(table, _GAP, _OCCLUSION)[None])
    return disparity


@kernel
def _guide(row: np.ndarray, guide: np.ndarray, pull: int, reach: int) -> None:
    for x in range(len(row)):
        expected = np.int16(min(guide[x], row.shape[1]) + 0.5)
        for d in range(row.shape[1]):
            row[x, d] += np.int16(pull) * min(abs(np.int16(d - expected)), np.int16(reach))


@inlined
def _cheapest(table: np.ndarray, x: int, d: int) -> np.int32:
    return min(table[_MATCHED, x, d], table[_LEFT_ONLY, x, d], table[_RIGHT_ONLY, x, d])


@kernel
def _fill_table(row: np.ndarray, gap: int, occlusion: int, table: np.ndarray) -> None:
    """The least cost of the first x pixels, by last move and by disparity + 1.

    A match keeps the disparity. Skipping a left pixel raises it, and a right one lowers it.
    """
    columns, disparities = row.shape
    table[:, 0] = _NEVER
    table[_MATCHED, 0, 1:-1] = 0
    matched, left_only, right_only = table[_MATCHED], table[_LEFT_ONLY], table[_RIGHT_ONLY]
    for x in range(columns):
        for move in range(3):
            table[move, x + 1, 0] = table[move, x + 1, -1] = _NEVER
        for d in range(disparities):
            matched[x + 1, d + 1] = _cheapest(table, x, d + 1) + row[x, d]
        for d in range(disparities):
            left_only[x + 1, d + 1] = (
                min(left_only[x, d], np.int32(matched[x, d] + gap)) + occlusion
            )
        run = _NEVER
        for d in range(disparities):
            at = np.uint64(disparities - d)
            run = min(run, matched[x + 1, at + np.uint64(1)] + gap) + occlusion
            right_only[x + 1, at] = run


@kernel
def _trace_back(table: np.ndarray, gap: int, occlusion: int) -> np.ndarray:
    """The row's disparities, with NaN at the left pixels that the cheapest matching skips."""
    x = table.shape[1] - 1
    disparity = np.full(x, np.nan, np.float32)
    move, d = _MATCHED, int(np.argmin(table[_MATCHED, x]))
    while x:
        if move == _MATCHED:
            x -= 1
            disparity[x] = d - 1
            while table[move, x, d] != _cheapest(table, x, d):
                move += 1
        else:
            cost = table[move, x, d]
            x, d = (x - 1, d - 1) if move == _LEFT_ONLY else (x, d + 1)
            if cost == table[_MATCHED, x, d] + gap + occlusion:
                move = _MATCHED
    return disparity
