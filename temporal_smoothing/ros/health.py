"""The node's problems and counts, in its log and on /diagnostics."""

import re
import time
from collections import Counter
from threading import Lock

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from temporal_smoothing.ros.activity import WINDOW, Activity
from temporal_smoothing.ros.inputs import Inputs
from temporal_smoothing.ros.wall_time import create_wall_timer
from temporal_smoothing.ros.watchdog import Problem, Watchdog

_PERIOD = 1.0  # seconds between reports
_REPEAT = 10.0  # seconds before the log repeats a problem
_MOST_KINDS = 40  # of problem in that time, so that garbage cannot flood the log


class Health:
    def __init__(self, node: Node, inputs: Inputs) -> None:
        self._node, self._inputs = node, inputs
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._watchdog: Watchdog | None = None
        self._effort: Counter[str] = Counter()
        self._fault: tuple[float, Problem] | None = None
        self._logged_at: dict[str, float] = {}
        self._log_lock = Lock()
        create_wall_timer(node, _PERIOD, self._report)

    def watch(self, effort: Counter[str]) -> None:
        """Call once subscribed, with the worker's running totals."""
        self._watchdog, self._effort = Watchdog(self._node, self._inputs, time.monotonic()), effort

    def fault(self, name: str, cause: str) -> None:
        """A refused message on the named input, or with no name our own failure. Any thread."""
        if name:
            cause = f"Refused a message on {self._inputs.subscriptions[name].topic}. {cause}"
        problem = Problem(re.sub(r"\d+", "", cause), cause, is_error=not name)
        self._fault = time.monotonic(), problem
        self._log(problem)

    def _report(self) -> None:
        status = DiagnosticStatus(name=self._node.get_fully_qualified_name())
        if self._watchdog is None:
            status.level, status.message = DiagnosticStatus.WARN, "Compiling; not yet subscribed."
        else:
            now = time.monotonic()
            problems = self._watchdog.problems(now, self._inputs.counts() + self._effort.copy())
            for problem in problems:
                self._log(problem)
            if self._fault and now - self._fault[0] < WINDOW:
                problems.append(self._fault[1])
            status.level = _level(problems)
            status.message = " ".join(problem.text for problem in problems) or "Smoothing."
            status.hardware_id = self._inputs.subscriptions["image"].topic
            values = _values(self._watchdog.activity)
            status.values = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
        report = DiagnosticArray(status=[status])
        report.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(report)

    def _log(self, problem: Problem) -> None:
        now = time.monotonic()
        with self._log_lock:
            self._logged_at = {k: at for k, at in self._logged_at.items() if now - at < _REPEAT}
            if problem.kind in self._logged_at or len(self._logged_at) >= _MOST_KINDS:
                return
            self._logged_at[problem.kind] = now
        if problem.is_error:
            self._node.get_logger().error(problem.text)
        else:
            self._node.get_logger().warning(problem.text)


def _level(problems: list[Problem]) -> bytes:
    if any(problem.is_error for problem in problems):
        return DiagnosticStatus.ERROR
    return DiagnosticStatus.WARN if problems else DiagnosticStatus.OK


def _values(activity: Activity) -> dict[str, float]:
    total = activity.total
    values: dict[str, float] = {}
    for name, noun, success in (
        ("image", "frames", "published"),
        ("probabilities", "scores", "used"),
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
