"""Timing several jobs fairly on a machine that has other things to do."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from time import perf_counter, process_time

import numpy as np

_WARM_UP_FRAMES = 3


class Lap:
    """The seconds of one frame. Only what runs inside `stage` counts."""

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
        """Name the parts of a stage. What they leave unexplained becomes "other"."""
        self.stages["other"] += self.stages.pop(name) - sum(parts.values())
        self.stages.update(parts)


Job = Callable[[], Iterator[Lap]]  # starts afresh, and yields a lap for every frame


@dataclass(frozen=True)
class Timing:
    """Milliseconds a frame."""

    mean: float
    slowest: float
    cpu: float  # of all threads together
    stages: dict[str, float]

    @classmethod
    def of(cls, laps: list[Lap]) -> "Timing":
        totals = [1000 * sum(lap.stages.values()) for lap in laps]
        names = dict.fromkeys(name for lap in laps for name in lap.stages)
        stages = {name: 1000 * float(np.mean([lap.stages[name] for lap in laps])) for name in names}
        cpu = 1000 * float(np.mean([lap.cpu for lap in laps]))
        return cls(float(np.mean(totals)), max(totals), cpu, stages)


def race(jobs: Mapping[str, Job], frames: int, rounds: int) -> dict[str, Timing]:
    """Each job's best round. They take turns, so that a busy spell hits them all."""
    timings: dict[str, list[Timing]] = defaultdict(list)
    for _ in range(rounds):
        for name, job in jobs.items():
            laps = islice(job(), _WARM_UP_FRAMES, _WARM_UP_FRAMES + frames)
            timings[name].append(Timing.of(list(laps)))
    return {name: min(taken, key=lambda timing: timing.mean) for name, taken in timings.items()}
