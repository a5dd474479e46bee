import pytest

from temporal_smoothing.limits import MAX_HISTORY_BYTES
from temporal_smoothing.ros.smoother.backlog import Backlog
from temporal_smoothing.stream.arrivals import Arrival
from temporal_smoothing.stream.pairing import Pair


class Clock:
    now = 100.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


def frame(size=0):
    return Pair(Arrival(1.0, None, size), None, 1.0, 0.0)


def test_a_burst_is_kept_whole(clock):
    backlog, pairs = Backlog(pytest.fail, clock), [frame() for _ in range(50)]
    for pair in pairs:
        backlog.put(pair)
    assert [backlog.take() for _ in pairs] == pairs


def test_overload_keeps_commands_the_newest_scores_and_the_newest_frame(clock):
    skipped = []
    backlog, frames = Backlog(skipped.append, clock), [frame() for _ in range(3)]
    scores = Pair(Arrival(1.0, None), Arrival(1.0, None), 1.0, 0.0, late=True)
    for work in (frames[0], print, scores, frames[1]):
        backlog.put(work)
    clock.now += 0.3
    backlog.put(frames[2])
    assert [backlog.take() for _ in range(3)] == [print, scores, frames[2]]
    assert skipped == frames[:2]


def test_latency_stays_near_one_frame_however_long_the_overload(clock):
    backlog, waits = Backlog(lambda pair: None, clock), []
    for tick in range(3000):
        clock.now += 0.01
        backlog.put(Pair(Arrival(clock.now, None), None, clock.now, 0.0))
        if tick % 5 == 0:
            waits.append(clock.now - backlog.take().image.stamp)
    assert max(waits) < 0.3
    assert max(waits[20:]) < 0.02


def test_memory_is_bounded_before_patience_runs_out(clock):
    skipped = []
    backlog = Backlog(skipped.append, clock)
    for _ in range(3):
        backlog.put(frame(MAX_HISTORY_BYTES // 2))
    assert len(skipped) == 2
