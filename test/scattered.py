"""Workers that treat kernels as a GPU does, on the CPU, so that every machine can test for it."""

import numpy as np

from temporal_smoothing.kernels.workers import Block, Workers


class Hidden:
    """Allows only what an array on a GPU does."""

    def __init__(self, array):
        self.array, self.shape, self.ndim, self.dtype = array, array.shape, array.ndim, array.dtype

    def __len__(self):
        return len(self.array)

    def __array__(self, dtype=None, copy=None):
        return np.array(self.array, dtype)


class Scattered(Workers):
    """Blocks of eight cells, last first, on copies of whatever is not already placed."""

    def cover(self, kernel, shape, *arguments, effort=0):
        (rows, columns), arguments = shape[:2], _opened(arguments)
        for y in reversed(range(rows)):
            for x in reversed(range(0, columns, 8)):
                kernel(Block(y, y + 1, x, min(x + 8, columns)), *arguments)

    def empty(self, shape, dtype=np.float32):
        return Hidden(np.full(shape, np.nan if dtype == np.float32 else 77, dtype))

    def placed(self, array):
        return Hidden(array.copy()) if isinstance(array, np.ndarray) else array


def _opened(value):
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(map(_opened, value))
    return np.array(value) if isinstance(value, np.ndarray) else getattr(value, "array", value)
