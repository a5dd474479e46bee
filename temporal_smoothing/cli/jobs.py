"""Several recordings at once."""

from collections.abc import Callable, Sequence
from threading import Event, Lock

from temporal_smoothing.cli.reporting import USER_ERRORS, describe, report

Job = Callable[[Event], None]  # which raises KeyboardInterrupt soon after the event is set


def run_jobs(jobs: Sequence[Job], at_once: int) -> int:
    """Report each job that fails and go on with the others. Returns the exit status.

    Jobs are threads: their work releases the GIL, and a thread can be asked to tidy up and stop.
    """
    from joblib import Parallel, delayed

    stop, running = Event(), [Lock() for _ in jobs]

    def attempt(job: Job, lock: Lock) -> bool:
        with lock:
            try:
                if not stop.is_set():
                    job(stop)
            except USER_ERRORS as error:
                report(describe(error))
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
