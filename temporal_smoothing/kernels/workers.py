"""How kernels are spread over threads.

Kernels release the GIL and run on plain Python threads. Unlike numba's own `parallel`, those
sleep when idle, belong to one smoother, and cannot abort when two smoothers run at once.
"""

import os
import sys
import weakref
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import pairwise
from queue import Empty, SimpleQueue
from threading import Lock, Thread
from typing import Any, NamedTuple

import numpy as np

_WORTH_SHARING = 2**18  # values; less work is done before another thread has woken
_WORTH_MORE_BANDS = 2**20
_MOST_BANDS = 4  # for each thread: more even out the load, but each has to wait for the GIL
_OVERHEAD = 8  # what a cell costs besides its classes, in values
_MOST_DEFAULT_THREADS = 4  # beyond this, memory bandwidth is the limit


def default_threads() -> int:
    """One for each core that this process may use, which a container or taskset can make few."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(cores, _MOST_DEFAULT_THREADS)


class Block(NamedTuple):
    """The cells that one call of a kernel fills, and must not write beyond.

    On the CPU it is a band of whole rows, and on a GPU eight cells. `left` is a multiple of eight.
    """

    top: int
    bottom: int
    left: int
    right: int


class Workers:
    """The calling thread and `threads - 1` more; 0 means one for each core, up to four.

    Unlike in a ThreadPoolExecutor, a thread that would wait for a job runs one. So jobs can share
    out their own work, and whoever finishes first helps the others.
    """

    def __init__(self, threads: int = 0) -> None:
        self.threads = threads or default_threads()
        self._waiting: SimpleQueue[_Task | None] = SimpleQueue()
        for _ in range(self.threads - 1):
            Thread(None, _serve, "temporal_smoothing", (self._waiting,), daemon=True).start()
            weakref.finalize(self, self._waiting.put, None)

    def together(self, *jobs: Callable[[], Any]) -> list[Any]:
        """Run the jobs side by side and return their results. The first runs on this thread."""
        if self.threads == 1:
            return [job() for job in jobs]
        tasks = [_Task(job) for job in jobs]
        for task in tasks[1:]:
            self._waiting.put(task)
        tasks[0].run()
        for task in tasks[1:]:
            with suppress(Empty):
                while task.unfinished.locked() and (other := self._waiting.get_nowait()):
                    other.run()
            task.unfinished.acquire()
        return [task.result() for task in tasks]

    def in_bands(self, job: Callable[..., Any], rows: int, *arguments: Any) -> None:
        """Call `job(top, bottom, *arguments)` on a band of `range(rows)` for each thread."""
        self.together(*(partial(job, *band, *arguments) for band in _bands(rows, self.threads)))

    def cover(
        self, kernel: Callable[..., None], shape: tuple[int, ...], *arguments: Any, effort: int = 0
    ) -> None:
        """Call `kernel(block, *arguments)` on blocks that cover rows x columns (x classes).

        A list is covered as rows x 1. `effort` is a cell's cost in values, if not its classes.
        """
        rows, columns, *classes = shape
        work = rows * columns * (effort or _OVERHEAD + sum(classes))
        if work < _WORTH_SHARING or self.threads == 1:
            kernel(Block(0, rows, 0, columns), *arguments)
        else:
            bands = _bands(rows, self.threads * min(1 + work // _WORTH_MORE_BANDS, _MOST_BANDS))
            self.together(*(partial(kernel, Block(*b, 0, columns), *arguments) for b in bands))

    def empty(self, shape: tuple[int, ...], dtype: Any = np.float32) -> np.ndarray:
        """For kernels to fill. It may be on a GPU, so all else reads it through `np.asarray`."""
        return np.empty(shape, dtype)

    def placed(self, array: np.ndarray) -> np.ndarray:
        """Like `empty`, with this content. The array is given up."""
        return array


def _bands(rows: int, count: int) -> Iterator[tuple[int, int]]:
    count = max(min(count, rows), 1)
    return pairwise(rows * band // count for band in range(count + 1))


class _Task:
    def __init__(self, job: Callable[[], Any]) -> None:
        self._job, self.unfinished = job, Lock()
        self._value: Any = None
        self._error: BaseException | None = None
        self.unfinished.acquire()

    def run(self) -> None:
        try:
            self._value = self._job()
        except BaseException as error:  # raised by `result`, once no other job is writing
            self._error = error
        self.unfinished.release()

    def result(self) -> Any:
        if self._error is None:
            return self._value
        try:
            raise self._error
        finally:
            self._error = None  # or its traceback would keep the frame's arrays in a cycle


def _serve(waiting: SimpleQueue[_Task | None]) -> None:
    while task := waiting.get():
        task.run()
        del task  # or this thread would keep the workers, and so itself, alive


ALONE = Workers(1)
