"""The same kernels on an NVIDIA GPU, with one thread for each block of eight cells.

numba compiles them to PTX. CuPy launches them, and its pools make memory and copies cheap.
"""

from collections.abc import Callable, Iterator
from functools import cache
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cupy
import numpy as np

from temporal_smoothing.errors import InputError
from temporal_smoothing.kernels.lane_math import WIDTH
from temporal_smoothing.kernels.ptx import compiled, flat_array
from temporal_smoothing.kernels.workers import Workers
from temporal_smoothing.limits import MAX_CUDA_CLASSES

_WARP = 32  # threads
_STACK, _STACK_FOR_CLASS = 6144, 104  # bytes for each thread: for frames, and for `scratch`

_loaded: dict[tuple[Any, ...], Any] = {}


class OnGpu:
    """An array that kernels take as it is. `np.asarray` gives a copy in main memory."""

    def __init__(self, array: Any) -> None:
        self.array, self.shape, self.ndim, self.dtype = array, array.shape, array.ndim, array.dtype
        self.parameters = flat_array(array.data.ptr, array)

    def __len__(self) -> int:
        return len(self.array)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self.array.get(), dtype)


class CudaWorkers(Workers):
    """`cover` runs on the GPU. The threads still do the flow and all else on the small image."""

    def __init__(self, threads: int = 0) -> None:
        if not cupy.is_available():
            raise InputError("CUDA finds no GPU: check nvidia-smi, or set device to cpu.")
        super().__init__(threads)
        self._multiprocessors = cupy.cuda.Device().attributes["MultiProcessorCount"]

    def cover(
        self, kernel: Callable[..., None], shape: tuple[int, ...], *arguments: Any, effort: int = 0
    ) -> None:
        rows, columns, *classes = shape
        if not (blocks := rows * ceil(columns / WIDTH)):
            return
        _reserve_stack(sum(classes))
        leaves = list(self._leaves(arguments))
        key = kernel, *((x.dtype, x.ndim) if isinstance(x, OnGpu) else type(x) for x in leaves)
        if key not in _loaded:
            _loaded[key] = _load(*compiled(kernel, arguments, _capability()))
        parameters = [rows, columns]
        for leaf in leaves:
            parameters += leaf.parameters if isinstance(leaf, OnGpu) else [leaf]
        # A warp's threads wait for each other, so a few blocks are better spread out.
        threads = min(ceil(blocks / self._multiprocessors), _WARP)
        _loaded[key]((ceil(blocks / threads),), (threads,), tuple(parameters))

    def empty(self, shape: tuple[int, ...], dtype: Any = np.float32) -> Any:
        return OnGpu(cupy.empty(shape, dtype))

    def placed(self, array: np.ndarray) -> Any:
        return OnGpu(cupy.asarray(array, order="C")) if isinstance(array, np.ndarray) else array

    def _leaves(self, values: tuple[Any, ...]) -> Iterator[Any]:
        for value in values:
            if isinstance(value, tuple):
                yield from self._leaves(value)
            else:
                yield self.placed(value)


def _capability() -> tuple[int, int]:
    return divmod(int(cupy.cuda.Device().compute_capability), 10)


def _load(ptx: str, name: str) -> Any:
    with TemporaryDirectory() as folder:
        path = Path(folder, "kernel.ptx")
        path.write_text(ptx)
        return cupy.RawModule(path=str(path)).get_function(name)


@cache
def _reserve_stack(classes: int) -> None:
    if classes > MAX_CUDA_CLASSES:
        raise InputError(
            f"The scores have {classes} classes, past the GPU's limit of {MAX_CUDA_CLASSES}: "
            "set device to cpu."
        )
    runtime, needed = cupy.cuda.runtime, _STACK + _STACK_FOR_CLASS * classes
    if runtime.deviceGetLimit(runtime.cudaLimitStackSize) < needed:
        runtime.deviceSetLimit(runtime.cudaLimitStackSize, needed)
