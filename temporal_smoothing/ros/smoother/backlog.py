"""Work that waits for the smoother, and what to skip when it cannot keep up."""

import time
from collections import deque
from collections.abc import Callable
from threading import Condition

from temporal_smoothing.limits import MAX_HISTORY_BYTES
from temporal_smoothing.stream.pairing import Pair

Command = Callable[[], None]

_LONGEST_WAIT = 0.25  # seconds that a pair may wait, so that a burst or a hiccup loses nothing
_RECOVERY = 1.0  # seconds without a skip after which pairs may queue again


class Backlog:
    """Pairs and commands in order, from the executor's thread to the smoothing thread.

    Once a pair has waited too long, only the newest pairs are kept. That holds the latency near
    one frame for as long as the overload lasts. Commands are never skipped.
    """

    def __init__(
        self, on_skip: Callable[[Pair], None], clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._on_skip, self._clock = on_skip, clock
        self._queue: deque[tuple[float, Pair | Command]] = deque()
        self._changed = Condition()
        self._skipping_until = 0.0
        self.closed = False

    def put(self, work: Pair | Command) -> None:
        with self._changed:
            self._queue.append((self._clock(), work))
            if self._overloaded():
                self._skip_to_newest()
            self._changed.notify()

    def take(self) -> Pair | Command | None:
        """Wait for the next piece of work. Returns None once the backlog is closed."""
        with self._changed:
            self._changed.wait_for(lambda: self._queue or self.closed)
            return None if self.closed else self._queue.popleft()[1]

    def close(self) -> None:
        with self._changed:
            self.closed = True
            self._changed.notify()

    def _pairs(self) -> list[Pair]:
        return [work for _, work in self._queue if isinstance(work, Pair)]

    def _overloaded(self) -> bool:
        now = self._clock()
        size = sum(part.size for pair in self._pairs() for part in pair.arrivals)
        waited = now - self._queue[0][0]
        return now < self._skipping_until or waited > _LONGEST_WAIT or size > MAX_HISTORY_BYTES

    def _skip_to_newest(self) -> None:
        pairs = self._pairs()
        # The newest scores are kept too, or a slow classifier's few would never get through.
        newest_frame = [pair for pair in pairs if not pair.late][-1:]
        newest_scores = [pair for pair in pairs if pair.scores][-1:]
        skipped = [pair for pair in pairs if pair not in newest_frame + newest_scores]
        if skipped:
            self._queue = deque(entry for entry in self._queue if entry[1] not in skipped)
            self._skipping_until = self._clock() + _RECOVERY
        for pair in skipped:
            self._on_skip(pair)
