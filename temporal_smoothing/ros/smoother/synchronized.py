"""Pairing by message_filters' synchronizers, for graphs that depend on how those behave."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from temporal_smoothing.messages.stamps import seconds_of
from temporal_smoothing.stream.arrivals import Arrival
from temporal_smoothing.stream.mismatch import SLOP
from temporal_smoothing.stream.pairing import Pairing

_QUEUE_SIZE = 30


@dataclass(frozen=True)
class _HeaderOnly:
    """The synchronizer queues this in place of a message, so that it keeps no pixels alive."""

    header: Any


class SynchronizedPairing(Pairing):
    """A synchronizer chooses the partners. Messages still wait and are counted in `Pairing`."""

    def __init__(self, publish_on: str, sync: str, max_age: float) -> None:
        super().__init__(publish_on, sync, max_age)
        import message_filters as filters

        self._image_input, self._scores_input = inputs = [filters.SimpleFilter() for _ in range(2)]
        if sync == "exact":
            self._synchronizer = filters.TimeSynchronizer(inputs, _QUEUE_SIZE)
        else:
            self._synchronizer = filters.ApproximateTimeSynchronizer(inputs, _QUEUE_SIZE, SLOP)
        self._newest_stamp = 0.0
        self._matches: list[tuple[_HeaderOnly, ...]] = []
        self._synchronizer.registerCallback(lambda *headers: self._matches.append(headers))

    def clear(self) -> None:
        super().clear()
        self._forget_stamps()

    def _forget_stamps(self) -> None:
        # A full queue drops its earliest stamp, so old ones would shut out a rewound stream.
        for queue in self._synchronizer.queues:
            queue.clear()

    def _scores_for(self, image: Arrival) -> Arrival | None:
        if image.stamp < self._newest_stamp:
            self._forget_stamps()
        self._newest_stamp = image.stamp
        _signal(self._image_input, image)
        return self._matched(1, self._scores)

    def _image_for(self, scores: Arrival) -> Arrival | None:
        _signal(self._scores_input, scores)
        return self._matched(0, self._images)

    def _matched(self, side: int, waiting: Iterable[Arrival]) -> Arrival | None:
        if not self._matches:
            return None
        stamp = seconds_of(self._matches.pop()[side].header.stamp)
        return next((arrival for arrival in waiting if arrival.stamp == stamp), None)


def _signal(source: Any, arrival: Arrival) -> None:
    if arrival.stamp > 0:  # zero is no stamp, and rclpy's Time raises on a negative one
        source.signalMessage(_HeaderOnly(arrival.content.header))
