"""What running counts say about the last few seconds."""

from collections import Counter, deque

WINDOW = 5.0  # seconds


class Activity:
    def __init__(self, now: float) -> None:
        self._began = now
        self._samples: deque[tuple[float, Counter[str]]] = deque([(now, Counter())])
        self._rose_at: dict[str, float] = {}

    def sample(self, now: float, counts: Counter[str]) -> None:
        self._rose_at.update(dict.fromkeys(counts - self.total, now))
        self._samples.append((now, counts))
        while now - self._samples[1][0] >= WINDOW:
            self._samples.popleft()

    @property
    def total(self) -> Counter[str]:
        return self._samples[-1][1]

    def recent(self, name: str) -> int:
        return max(self.total[name] - self._samples[0][1][name], 0)

    def rate(self, name: str) -> float:
        """A second, within the window."""
        return self.recent(name) / max(self._samples[-1][0] - self._samples[0][0], 1e-3)

    def ratio(self, name: str, per: str) -> float:
        return self.recent(name) / max(self.recent(per), 1)

    def quiet_for(self, name: str) -> float:
        """Seconds since the count last rose."""
        return self._samples[-1][0] - self._rose_at.get(name, self._began)
