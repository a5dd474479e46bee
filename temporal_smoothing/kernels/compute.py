"""How kernels are compiled and spread over threads.

Kernels release the GIL and run on plain Python threads. Unlike numba's own `parallel`, those
sleep when idle, belong to one smoother, and cannot abort when two smoothers run at once.
"""

import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from itertools import pairwise
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])

# Not "nnan" or "ninf": NaN marks scores that carry no evidence.
_FAST_MATH = {"arcp", "contract", "nsz", "reassoc"}
_OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy"}
_LEAN: dict[str, Any] = {"_nrt": False}
_MOST_DEFAULT_THREADS = 4  # beyond this, memory bandwidth is the limit


def kernel(function: Function, **options: Any) -> Function:
    """Compile a function that Python calls. It does not check bounds: its caller must."""
    compiled = njit(**_OPTIONS, **options)(function)
    with suppress(RuntimeError):  # with no writable folder, compile at each start
        compiled.enable_caching()
    return cast(Function, compiled)


def lean_kernel(function: Function) -> Function:
    """A kernel that makes and returns no arrays, and so need not count references to them.

    numba counts them atomically at each slice and inlined call, which can triple a pixel's cost.
    """
    return kernel(function, **_LEAN)


def inlined(function: Function) -> Function:
    """Compile a per-pixel function into each kernel that calls it. It too must be lean."""
    # By LLVM, since numba 0.56 takes minutes over its own inline="always".
    return cast(Function, njit(forceinline=True, **_OPTIONS, **_LEAN)(function))


def default_threads() -> int:
    """One for each core that this process may use, which a container or taskset can make few."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(cores, _MOST_DEFAULT_THREADS)


class Workers:
    """The calling thread and `threads - 1` more; 0 means one for each core, up to four."""

    def __init__(self, threads: int = 0) -> None:
        self.threads = threads or default_threads()
        self._pool = ThreadPoolExecutor(max(self.threads - 1, 1), "temporal_smoothing")

    def together(self, *jobs: Callable[[], Any]) -> list[Any]:
        """Run the jobs side by side and return their results. A job must not use these workers."""
        if self.threads == 1:
            return [job() for job in jobs]
        others = [self._pool.submit(job) for job in jobs[1:]]
        try:
            return [jobs[0](), *(other.result() for other in others)]
        except BaseException:
            wait(others)  # they write to the caller's arrays
            raise

    def in_bands(self, job: Callable[..., Any], rows: int, *arguments: Any) -> list[Any]:
        """Call `job(top, bottom, *arguments)` on bands that cover `range(rows)`."""
        edges = [rows * band // self.threads for band in range(self.threads + 1)]
        return self.together(*(partial(job, *band, *arguments) for band in pairwise(edges)))


ALONE = Workers(1)  # for a job that already runs on workers
