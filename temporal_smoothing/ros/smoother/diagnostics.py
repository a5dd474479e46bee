"""The node's problems and counts, in its log and on /diagnostics."""

import re
import time
from collections import Counter
from threading import Lock

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from temporal_smoothing.errors import InputError
from temporal_smoothing.ros.common.parameters import DIAGNOSTICS_PERIOD
from temporal_smoothing.ros.common.wall_time import create_wall_timer
from temporal_smoothing.ros.smoother.activity import WINDOW, Activity, StreamClock
from temporal_smoothing.ros.smoother.inputs import Inputs
from temporal_smoothing.ros.smoother.watchdog import Problem, Watchdog

_PAUSE = 1.0  # seconds for which simulated time must stand still to count as paused
_REPEAT = 10.0  # seconds before the log repeats a problem
_MOST_KINDS = 40  # of problem in that time, so that garbage cannot flood the log


class Diagnostics:
    def __init__(self, node: Node, inputs: Inputs) -> None:
        self._node, self._inputs = node, inputs
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._log = _ThrottledLog(node)
        self._watchdog: Watchdog | None = None
        self._fault: tuple[float, Problem] | None = None
        create_wall_timer(node, _declared_period(node), self._report)

    def watch(self, thread_counts: Counter[str]) -> None:
        """Call once subscribed, with the smoothing thread's running counts."""
        self._thread_counts, self._activity = thread_counts, Activity(time.monotonic())
        self._clock = StreamClock(time.monotonic(), self._ros_time())
        self._watchdog = Watchdog(self._node, self._inputs, self._activity)

    def fault(self, name: str, cause: str) -> None:
        """From any thread: a refusal on the named input, or with no name the node's own failure."""
        if name:
            cause = f"Refused a message on {self._inputs.subscriptions[name].topic}. {cause}"
        problem = Problem(cause, is_error=not name)
        self._fault = time.monotonic(), problem
        self._log(problem)

    def _report(self) -> None:
        status = DiagnosticStatus(name=self._node.get_fully_qualified_name())
        if self._watchdog is None:
            status.level, status.message = DiagnosticStatus.WARN, "Compiling; not yet subscribed."
        else:
            self._sample()
            status.level, status.message = self._verdict(self._watchdog.problems())
            status.hardware_id = self._inputs.subscriptions["image"].topic
            values = _values(self._activity)
            status.values = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
        report = DiagnosticArray(status=[status])
        report.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(report)

    def _sample(self) -> None:
        now, counts = time.monotonic(), self._inputs.counts() + self._thread_counts.copy()
        risen = counts - self._activity.total
        came = "image received" in risen or "scores received" in risen
        self._clock.advance(now, self._ros_time(), messages_came=came)
        self._activity.sample(now, self._clock.seconds, counts)

    def _verdict(self, problems: list[Problem]) -> tuple[bytes, str]:
        for problem in problems:
            self._log(problem)
        if self._fault and time.monotonic() - self._fault[0] < WINDOW:
            problems = [*problems, self._fault[1]]
        # These are no faults, so they stay out of the log. But they are not "OK" either.
        if self._clock.stopped_for >= _PAUSE:
            problems = [*problems, Problem("Simulated time stands still: waiting for /clock.")]
        elif not problems and not self._activity.total["labelled"]:
            problems = [Problem("Waiting for the first images and scores.")]
        if not problems:
            return DiagnosticStatus.OK, "Smoothing."
        failed = any(problem.is_error for problem in problems)
        level = DiagnosticStatus.ERROR if failed else DiagnosticStatus.WARN
        return level, " ".join(problem.text for problem in problems)

    def _ros_time(self) -> float:
        return self._node.get_clock().now().nanoseconds / 1e9


class _ThrottledLog:
    """Problems whose texts differ only in their numbers count as the same."""

    def __init__(self, node: Node) -> None:
        self._logger, self._lock = node.get_logger(), Lock()
        self._logged_at: dict[str, float] = {}

    def __call__(self, problem: Problem) -> None:
        now, kind = time.monotonic(), re.sub(r"\d+", "", problem.text)
        with self._lock:
            self._logged_at = {k: at for k, at in self._logged_at.items() if now - at < _REPEAT}
            if kind in self._logged_at or len(self._logged_at) >= _MOST_KINDS:
                return
            self._logged_at[kind] = now
        if problem.is_error:
            self._logger.error(problem.text)
        else:
            self._logger.warning(problem.text)


def _declared_period(node: Node) -> float:
    meaning = "Seconds between two reports on /diagnostics."
    descriptor = ParameterDescriptor(description=meaning, read_only=True, dynamic_typing=True)
    period: float = node.declare_parameter(DIAGNOSTICS_PERIOD, 1.0, descriptor).value
    if type(period) not in (int, float) or not 0.01 <= period <= WINDOW:
        raise InputError(
            f"{DIAGNOSTICS_PERIOD} cannot be {period!r}: make it a number from 0.01 to {WINDOW:g}."
        )
    return period


def _values(activity: Activity) -> dict[str, float]:
    total = activity.total
    values: dict[str, float] = {}
    for name, noun, success in (
        ("image", "frames", "published"),
        ("scores", "scores", "used"),
    ):
        values |= {
            f"{noun} received": total[f"{name} received"],
            f"{noun} {success}": total[f"{name} {success}"],
            f"{noun} dropped": total[f"{name} unpaired"] + total[f"{name} skipped"],
            f"{noun} refused": total[f"{name} refused"],
            f"{noun} waiting": total[f"{name} waiting"],
            f"{noun} lost in transport": total[f"{name} lost"],
            f"{noun} a second": round(activity.rate(f"{name} received"), 1),
        }
    return values | {
        "overload drops": total["image skipped"],
        "ms a frame": round(activity.ratio("busy_us", "outputs") / 1000, 2),
        "ms a frame since start": round(total["busy_us"] / max(total["outputs"], 1) / 1000, 2),
        "ms from arrival to output": round(activity.ratio("latency_us", "outputs") / 1000, 2),
    }
