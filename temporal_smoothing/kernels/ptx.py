"""A kernel as code for an NVIDIA GPU, and the parameters which that code takes."""

import re
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba import cuda

from temporal_smoothing.kernels.lane_math import WIDTH
from temporal_smoothing.kernels.workers import Block

_thread: Any = cuda.grid  # called without its first argument, which types cannot say


def compiled(
    kernel: Callable[..., None], arguments: tuple[Any, ...], capability: tuple[int, int]
) -> tuple[str, str]:
    """PTX and its entry's name. It takes rows, columns, and the arguments with tuples flattened."""

    def entry(rows: int, columns: int, arguments: tuple[Any, ...]) -> None:
        y, run = divmod(_thread(1), (columns + WIDTH - 1) // WIDTH)
        if y < rows:
            kernel(Block(y, y + 1, run * WIDTH, min(run * WIDTH + WIDTH, columns)), *arguments)

    signature = numba.int64, numba.int64, _type_of(arguments)
    ptx, _ = cuda.compile_ptx(entry, signature, cc=capability)
    return ptx, re.findall(r"\.entry (\w+)", ptx)[0]


def flat_array(address: int, array: Any) -> list[int]:
    """As numba passes an array. The zeros are for an owner, which a lean kernel never asks for."""
    return [0, 0, array.size, array.itemsize, address, *array.shape, *array.strides]


def _type_of(value: Any) -> Any:
    if isinstance(value, tuple):
        return numba.types.BaseTuple.from_types([_type_of(part) for part in value], type(value))
    if isinstance(value, int | float | np.number):
        return numba.typeof(value)
    return numba.types.Array(numba.from_dtype(value.dtype), value.ndim, "C")
