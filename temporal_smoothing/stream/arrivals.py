"""Messages that have arrived, and a count of what became of them."""

import time
from collections import Counter
from dataclasses import dataclass, field
from threading import Lock
from typing import Any


@dataclass(eq=False)
class Arrival:
    """An image or scores. It is not decoded yet, since it may be dropped."""

    stamp: float  # seconds; 0 means unstamped
    content: Any
    size: int = 0  # bytes
    received: float = field(default_factory=time.monotonic)  # a recording's log time, offline
    settled: bool = field(default=False, init=False)


class Tally:
    """Counts each arrival of one stream once, under its first outcome. Safe across threads."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._lock = Lock()

    def receive(self) -> None:
        with self._lock:
            self._counts.update(("received", "waiting"))

    def settle(self, arrival: Arrival, outcome: str) -> None:
        with self._lock:
            if not arrival.settled:
                arrival.settled = True
                self._counts[outcome] += 1
                self._counts["waiting"] -= 1

    def counts(self) -> Counter[str]:
        """`received` is the sum of `waiting` and every outcome."""
        with self._lock:
            return self._counts.copy()
