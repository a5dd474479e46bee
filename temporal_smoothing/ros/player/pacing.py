"""When each message goes out: at the recording's pace, or once the last one is answered."""

import time
from collections.abc import Iterable, Iterator

from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image

from temporal_smoothing.ros.player.feeds import TimedMessage

# All in seconds.
_CLOCK_PERIOD = 0.025
_MOST_BEHIND = 0.1  # making up for a longer stall would flood the readers
_RESEND_PERIOD = 2.0
_LONGEST_DELIVERY = 5.0  # a reader that has died never acknowledges

Pauses = Iterator[float]  # seconds to wait before the playing goes on


def in_real_time(
    messages: Iterable[TimedMessage], speed: float, clock: Publisher | None, confirm: bool
) -> Pauses:
    """With `confirm`, it waits until each topic's first message has been received.

    Discovery can reach a reader seconds after it reached us, and only that proves that it has.
    """

    def tell_time(nanoseconds: int) -> None:
        if clock:
            clock.publish(Clock(clock=Time(nanoseconds=nanoseconds).to_msg()))

    pace = speed * 1e9  # the recording's nanoseconds in each of our seconds
    due, last = 0.0, None
    used: set[Publisher] = set()
    for stamp, publisher, message in messages:
        if last is None:
            due, last = time.monotonic(), stamp
        due = max(due + max(stamp - last, 0) / pace, time.monotonic() - _MOST_BEHIND)
        yield 0
        while (left := due - time.monotonic()) > 0:
            tell_time(max(stamp - round(left * pace), min(last, stamp)))
            yield min(left, _CLOCK_PERIOD) if clock else left
        tell_time(stamp)
        publisher.publish(message)
        if confirm and publisher not in used:
            yield from _delivery(publisher)
            due = time.monotonic()
        last, used = stamp, used | {publisher}
    for publisher in used:
        yield from _delivery(publisher)


def _delivery(publisher: Publisher) -> Pauses:
    """Pauses until the reliable readers have acknowledged all that was published."""
    deadline = time.monotonic() + _LONGEST_DELIVERY
    while not publisher.wait_for_all_acked(Duration(seconds=0.02)) and time.monotonic() < deadline:
        yield 0


class LockStep:
    """Sends each frame once the one before has been answered on `topic` with its own stamp."""

    def __init__(self, node: Node, topic: str) -> None:
        self._logger, self._topic = node.get_logger(), topic
        self._awaited: Image | None = None
        self._answered_once = False

    def play(self, messages: Iterable[TimedMessage]) -> Pauses:
        for _, publisher, message in messages:
            self._awaited = message
            publisher.publish(message)
            yield _RESEND_PERIOD
            while self._awaited:
                # Until the first answer, some link on the way may not be connected yet.
                if not self._answered_once:
                    publisher.publish(message)
                waiting = f"Waiting for an answer on {self._topic}."
                self._logger.info(waiting, throttle_duration_sec=10)
                yield _RESEND_PERIOD

    def accept(self, answer: Image) -> bool:
        """Whether this is the awaited answer, after which the playing should resume at once."""
        if not (self._awaited and answer.header.stamp == self._awaited.header.stamp):
            return False
        self._awaited, self._answered_once = None, True
        return True
