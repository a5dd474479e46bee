"""What the node's running counts say about the last few seconds."""

from collections import Counter, deque

WINDOW = 5.0  # seconds


class Activity:
    """Rates are by the wall clock. Silences are by the clock that the streams run on."""

    def __init__(self, wall_time: float) -> None:
        self.stream_time = 0.0  # seconds since the start, less the time that a simulation paused
        self._samples: deque[tuple[float, Counter[str]]] = deque([(wall_time, Counter())])
        self._rose_at: dict[str, float] = {}

    def sample(self, wall_time: float, stream_time: float, counts: Counter[str]) -> None:
        self.stream_time = stream_time
        self._rose_at.update(dict.fromkeys(counts - self.total, stream_time))
        self._samples.append((wall_time, counts))
        while wall_time - self._samples[1][0] >= WINDOW:
            self._samples.popleft()

    @property
    def total(self) -> Counter[str]:
        return self._samples[-1][1]

    def recent(self, name: str) -> int:
        """How much the count rose within the window."""
        return max(self.total[name] - self._samples[0][1][name], 0)

    def rate(self, name: str) -> float:
        return self.recent(name) / max(self._samples[-1][0] - self._samples[0][0], 1e-3)

    def ratio(self, name: str, per: str) -> float:
        return self.recent(name) / max(self.recent(per), 1)

    def quiet_for(self, name: str) -> float:
        """Seconds since the count last rose."""
        return self.stream_time - self._rose_at.get(name, 0.0)


class StreamClock:
    """Wall time that stops or slows with simulated time, so that a paused replay is no stall."""

    def __init__(self, wall_time: float, ros_time: float) -> None:
        self.seconds = 0.0
        self.stopped_for = 0.0  # wall seconds
        self._wall_time, self._ros_time = wall_time, ros_time

    def advance(self, wall_time: float, ros_time: float, messages_came: bool) -> None:
        wall_step, ros_step = wall_time - self._wall_time, ros_time - self._ros_time
        self._wall_time, self._ros_time = wall_time, ros_time
        if ros_step == 0 and not messages_came:
            self.stopped_for += wall_step
            return
        # Messages show that the streams run, even where /clock is missing or has gone back.
        self.seconds += min(wall_step, ros_step) if ros_step > 0 else wall_step
        self.stopped_for = 0.0
