"""Makes a disparity map dense."""

import numpy as np

from temporal_smoothing.kernels.compute import kernel


def filled(disparity: np.ndarray) -> np.ndarray:
    """Give each hole (NaN, infinite or negative) the farther of the surfaces beside it in its row.

    Holes are mostly occlusions, and those belong to the background. An empty row becomes 0.
    """
    dense = np.array(disparity, np.float32, order="C")
    _fill(dense)
    return dense


@kernel
def _fill(disparity: np.ndarray) -> None:
    for row in disparity:
        hole, before = 0, np.inf
        for x, value in enumerate(row):
            if 0 <= value < np.inf:
                if hole < x:
                    row[hole:x] = min(before, value)
                hole, before = x + 1, value
        row[hole:] = before if hole else 0
