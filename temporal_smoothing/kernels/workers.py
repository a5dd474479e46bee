"""How kernels are spread over threads.

Kernels release the GIL and run on plain Python threads. Unlike numba's own `parallel`, those
sleep when idle, belong to one smoother, and cannot abort when two smoothers run at once.
"""

import os
import sys
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import pairwise
from queue import Empty, SimpleQueue
from threading import Lock, Thread
from typing import Any

import numpy as np

_BAND = 2**18  # values; less work than this is not worth another band
_MOST_DEFAULT_THREADS = 4  # beyond this, memory bandwidth is the limit


def default_threads() -> int:
    """One for each core that this process may use, which a container or taskset can make few."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(cores, _MOST_DEFAULT_THREADS)


def bands_for(scores: np.ndarray) -> int:
    """For each thread, in a pass over these scores."""
    return min(1 + scores.size // _BAND, 4)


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

    def in_bands(
        self, job: Callable[..., Any], rows: int, *arguments: Any, each: int = 1
    ) -> list[Any]:
        """Call `job(top, bottom, *arguments)` on bands that cover `range(rows)`, `each` a thread.

        More bands even out the load, but each one has to wait for the GIL.
        """
        bands = self.threads * each
        edges = [rows * band // bands for band in range(bands + 1)]
        return self.together(*(partial(job, *band, *arguments) for band in pairwise(edges)))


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
