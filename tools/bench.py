"""The real smoother node in a process of its own, with a camera, a classifier and a reader."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from temporal_smoothing.messages.pixels import ImageFields
from temporal_smoothing.messages.stamps import seconds_of
from temporal_smoothing.ros.common.images import image_message
from temporal_smoothing.synthetic import Drive

Clip = list[tuple[np.ndarray, np.ndarray]]


@contextmanager
def private_domain(domain: int) -> Iterator[None]:
    os.environ.update(
        ROS_DOMAIN_ID=str(domain), ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_LOCALHOST_ONLY="1"
    )
    if os.environ.get("ROS_DISTRO") != "humble":
        del os.environ["ROS_LOCALHOST_ONLY"]  # later releases warn of it
    rclpy.init(args=[], signal_handler_options=rclpy.SignalHandlerOptions.NO)
    try:
        yield
    finally:
        rclpy.try_shutdown()


def drive_clip(size: tuple[int, int], classes: int = 11) -> Clip:
    """The synthetic drive there and back, with noisy uint8 scores at stride 4."""
    random, clip = np.random.default_rng(0), []
    for frame in Drive(size=size, frames=12, rate=30):
        truth = np.eye(classes)[frame.labels[2::4, 2::4]]
        noise = cv2.resize(random.normal(0, 1.5, (12, 16, classes)), truth.shape[1::-1])
        odds = np.exp(5 * truth + noise)
        scores = np.rint(255 * odds / odds.sum(axis=2, keepdims=True)).astype(np.uint8)
        clip.append((frame.left, scores))
    return clip + clip[-2:0:-1]


def message(array: np.ndarray, stamp: float, encoding: str = "") -> Image:
    header = Header()
    header.stamp.sec, header.stamp.nanosec = divmod(round(stamp * 1e9), 10**9)
    return image_message(header, ImageFields.of(array, encoding))


class Bench:
    def __init__(
        self,
        on_labels: Callable[[float], None],
        environment: dict[str, str] | None = None,
        **parameters: Any,
    ) -> None:
        """`on_labels` hears the stamp of each output."""
        self.node = rclpy.create_node("bench")
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self.status = ""
        self.diagnostics: dict[str, float] = {}
        self.camera = self.node.create_publisher(Image, "image", 10)
        self.classifier = self.node.create_publisher(Image, "probabilities", 10)
        self.node.create_subscription(
            Image, "smoothed/labels", lambda labels: on_labels(seconds_of(labels.header.stamp)), 100
        )
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 10)
        command = [sys.executable, "-m", "temporal_smoothing.ros.smoother", "--ros-args"]
        for name, value in parameters.items():
            command += ["-p", f"{name}:={value}"]
        self.started = time.monotonic()
        self.process = subprocess.Popen(
            [*command, "--log-level", "fatal"], env=os.environ | (environment or {})
        )

    def __enter__(self) -> "Bench":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.wait()
        self._executor.shutdown()
        self.node.destroy_node()

    def wait_for(self, condition: Callable[[], Any], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not condition():
            if self.process.poll() is not None:
                raise SystemExit(f"The node exited with status {self.process.returncode}.")
            if (left := deadline - time.monotonic()) <= 0:
                return False
            self._executor.spin_once(timeout_sec=min(left, 0.05))
        return True

    def spin(self, seconds: float) -> None:
        self.wait_for(lambda: False, seconds)

    def connected(self) -> bool:
        return all(each.get_subscription_count() for each in (self.camera, self.classifier))

    def megabytes(self, field: str = "VmRSS") -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition(f"{field}:")[2].split()[0]) * 1024 / 1e6

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def _on_diagnostics(self, report: DiagnosticArray) -> None:
        self.status = report.status[0].message
        self.diagnostics = {entry.key: float(entry.value) for entry in report.status[0].values}
