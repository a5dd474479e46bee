"""Times several jobs fairly, even on a busy machine."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from time import perf_counter, process_time

import numpy as np

_WARM_UP_FRAMES = 3


class Stopwatch:
    """Times one frame, in seconds. Only what runs inside `stage` counts."""

    def __init__(self) -> None:
        self.stages: dict[str, float] = defaultdict(float)
        self.cpu = 0.0

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        cpu, began = process_time(), perf_counter()
        yield
        self.stages[name] += perf_counter() - began
        self.cpu += process_time() - cpu

    def split(self, name: str, parts: Mapping[str, float]) -> None:
        """Replace a stage by its parts. The rest of its time becomes "other"."""
        self.stages["other"] += self.stages.pop(name) - sum(parts.values())
        self.stages.update(parts)


TimedJob = Callable[[], Iterator[Stopwatch]]  # each call is a new run, timed by frame


@dataclass(frozen=True)
class Timing:
    """Milliseconds a frame."""

    mean: float
    slowest: float
    cpu: float  # of all threads together
    stages: dict[str, float]

    @classmethod
    def of(cls, watches: list[Stopwatch]) -> "Timing":
        totals = [1000 * sum(watch.stages.values()) for watch in watches]
        names = dict.fromkeys(name for watch in watches for name in watch.stages)
        stages = {
            name: 1000 * float(np.mean([watch.stages[name] for watch in watches])) for name in names
        }
        cpu = 1000 * float(np.mean([watch.cpu for watch in watches]))
        return cls(float(np.mean(totals)), max(totals), cpu, stages)


def time_in_turns(jobs: Mapping[str, TimedJob], frames: int, rounds: int) -> dict[str, Timing]:
    """Each job's best round. Taking turns spreads any other load over all of them."""
    timings: dict[str, list[Timing]] = defaultdict(list)
    for _ in range(rounds):
        for name, job in jobs.items():
            watches = islice(job(), _WARM_UP_FRAMES, _WARM_UP_FRAMES + frames)
            timings[name].append(Timing.of(list(watches)))
    return {name: min(taken, key=lambda timing: timing.mean) for name, taken in timings.items()}
