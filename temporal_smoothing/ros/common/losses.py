"""How many messages never reached a subscription."""

from typing import Any


class Losses:
    """The larger of two counts, since each of them misses some losses.

    DDS's events miss what overflows the subscription's own queue. Gaps in sequence numbers show
    only once a later message arrives, and mean something only with a single publisher.
    """

    def __init__(self) -> None:
        self._reported = self._gaps = self._new_gaps = 0
        self._last_number: int | None = None
        self._publishers: list[bytes] = []

    @property
    def count(self) -> int:
        return max(self._reported, self._gaps)

    def on_event(self, event: Any) -> None:
        # Fast DDS reports billions when fragments of two messages arrive out of order.
        self._reported += event.total_count_change if event.total_count_change < 2**30 else 1

    def on_message(self, number: int | None) -> None:
        if number and self._last_number:
            self._new_gaps += max(number - self._last_number - 1, 0)
        self._last_number = number

    def on_publishers(self, publishers: list[bytes]) -> None:
        """Count the gaps since the last call, if one and the same publisher sent them all."""
        if len(publishers) == 1 and publishers == self._publishers:
            self._gaps += self._new_gaps
        else:
            self._last_number = None
        self._new_gaps, self._publishers = 0, publishers
