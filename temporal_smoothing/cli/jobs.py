"""Several recordings at once."""

from collections.abc import Callable, Mapping
from pathlib import Path
from threading import Event, Lock

from temporal_smoothing.cli.reporting import describe, report

Job = Callable[[Event], None]  # it raises KeyboardInterrupt soon after the event is set


def run_jobs(jobs: Mapping[Path, Job], at_once: int) -> int:
    """Run each input's job. One that fails is reported, and the others go on.

    Returns the exit status. Jobs are threads, since their work releases the GIL, and a thread can
    be asked to remove its unfinished output and stop.
    """
    from joblib import Parallel, delayed

    stop, running = Event(), [Lock() for _ in jobs]

    def attempt(source: Path, lock: Lock) -> bool:
        with lock:
            try:
                if not stop.is_set():
                    jobs[source](stop)
            except Exception as error:
                if not (message := describe(error, source)):
                    raise
                report(message)
                return False
        return True

    try:
        parallel = Parallel(min(at_once, len(jobs)), backend="threading")
        return 0 if all(parallel(map(delayed(attempt), jobs, running))) else 1
    finally:
        stop.set()
        for lock in running:  # joblib does not wait for its threads
            lock.acquire()
            lock.release()
