from itertools import count

import pytest

from temporal_smoothing.evaluation.stopwatch import Stopwatch, time_in_turns


def test_jobs_take_turns_and_the_best_round_counts_without_its_warm_up():
    started = []

    def job(name, seconds):
        started.append(name)
        for frame in count():
            watch = Stopwatch()
            watch.stages["work"] = 99 if frame < 3 else seconds * (frame - 2)
            yield watch

    slowness = iter([0.004, 0.002, 0.003])
    jobs = {"a": lambda: job("a", next(slowness)), "b": lambda: job("b", 0.001)}
    timing = time_in_turns(jobs, frames=3, rounds=3)["a"]
    assert started == ["a", "b"] * 3
    assert (timing.mean, timing.slowest, timing.stages["work"]) == pytest.approx((4, 6, 4))


def test_what_the_parts_leave_is_still_counted():
    watch = Stopwatch()
    watch.stages["update"] = 10
    watch.split("update", {"flow": 3, "fuse": 5})
    assert watch.stages == {"flow": 3, "fuse": 5, "other": 2}
