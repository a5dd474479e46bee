"""Timers that keep running under `use_sim_time`, and a cheap way to follow /clock."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.callback_groups import CallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.timer import Timer

_CLOCK_PERIOD = 0.1  # seconds


def create_wall_timer(node: Node, period: float, callback: Callable[[], None]) -> Timer:
    """A timer that keeps going while simulated time is paused or absent."""
    return node.create_timer(period, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


class ThrottledClockNode(Node):
    """A node that reads /clock at most ten times a second, since its times come from stamps.

    Simulators publish /clock at 1 kHz, and waking Python for each takes much of a core.
    """

    def create_subscription(self, msg_type: Any, topic: str, *more: Any, **options: Any) -> Any:
        if topic == "/clock":
            options["callback_group"] = _Throttled()
        return super().create_subscription(msg_type, topic, *more, **options)


class _Throttled(CallbackGroup):
    """The executor ignores a group that cannot execute, and /clock's queue keeps the newest."""

    _next = 0.0

    def can_execute(self, entity: Any) -> bool:
        return time.monotonic() >= self._next

    def beginning_execution(self, entity: Any) -> bool:
        return True

    def ending_execution(self, entity: Any) -> None:
        self._next = time.monotonic() + _CLOCK_PERIOD
