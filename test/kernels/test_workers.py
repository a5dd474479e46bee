import gc
import threading

import numpy as np
import pytest

from temporal_smoothing.kernels.workers import Workers


@pytest.mark.parametrize("threads", [1, 2, 5])
@pytest.mark.parametrize("shape", [(1, 1), (1, 10**5), (3, 900, 150), (701, 333, 19)])
def test_blocks_cover_each_cell_once(threads, shape):
    def visit(block, visits):
        assert block.top < block.bottom
        visits[block.top : block.bottom, block.left : block.right] += 1

    visits = np.zeros(shape[:2], int)
    Workers(threads).cover(visit, shape, visits)
    assert (visits == 1).all()


def test_jobs_run_side_by_side_and_answer_in_order():
    meeting = threading.Barrier(3, timeout=30)
    jobs = [lambda name=name: (meeting.wait(), name)[1] for name in "abc"]
    assert Workers(3).together(*jobs) == ["a", "b", "c"]


def test_jobs_can_share_out_their_own_work():
    workers = Workers(2)

    def leaves(depth):
        return sum(workers.together(*3 * [lambda: leaves(depth - 1)])) if depth else 1

    assert leaves(4) == 81


def test_an_error_is_raised_once_the_other_jobs_are_done():
    failed, done = threading.Event(), []

    def fail():
        failed.set()
        raise KeyError

    with pytest.raises(KeyError):
        Workers(2).together(fail, lambda: done.append(failed.wait(30)))
    assert done == [True]


def test_threads_end_with_their_workers():
    before = set(threading.enumerate())
    workers = Workers(3)
    workers.together(int, int, int)
    started = set(threading.enumerate()) - before
    del workers
    gc.collect()
    for thread in started:
        thread.join(30)
    assert [thread.is_alive() for thread in started] == [False, False]
