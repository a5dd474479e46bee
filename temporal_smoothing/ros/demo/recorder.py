"""The demo's own node, which records what the other three publish."""

import time
from collections import deque
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import rclpy
from rcl_interfaces.srv import ListParameters
from rclpy.client import Client
from rclpy.node import Node
from sensor_msgs.msg import Image

from temporal_smoothing.errors import InputError
from temporal_smoothing.messages.pixels import pixels_of
from temporal_smoothing.messages.stamps import seconds_of
from temporal_smoothing.ros.common.subscription import with_info
from temporal_smoothing.ros.demo.processes import NodeProcesses
from temporal_smoothing.ros.demo.run import LabelledFrame

NAME, ANSWERS = "recorder", "recorded"

_TOPICS = ("image", "probabilities", "smoothed/labels")
# Seconds to wait for labels: at the start, while playing, and after the player has finished.
_STARTING, _STALLED, _FINISHED = 900.0, 120.0, 1.0


class _Received(NamedTuple):
    stamp: float
    sent: float  # by the middleware's clock where rclpy gives it, so our own delays do not count
    message: Image


class Recorder(Node):
    """In lock step, the player sends the next frame only when our caller is done with one."""

    def __init__(self, nodes: NodeProcesses, namespace: str, lock_step: bool) -> None:
        super().__init__(NAME, namespace=namespace)
        self._nodes, self._lock_step = nodes, lock_step
        self._received: dict[str, deque[_Received]] = {topic: deque() for topic in _TOPICS}
        self._subscribe("probabilities")
        self._subscribe("smoothed/labels")
        self._answers = self.create_publisher(Image, ANSWERS, 10)
        self._sent: dict[str, dict[float, float]] = {topic: {} for topic in _TOPICS}

    def frames(self) -> Iterator[LabelledFrame]:
        """Each frame that gets labels, until the player has finished."""
        for node in ("temporal_smoothing", "classifier"):
            self._await_answer(node)
        self._subscribe("image")  # last, since the player starts when it sees this
        images, scores, labels = self._received.values()
        first = done = 0.0
        labelled_at = time.monotonic()
        while True:
            if labels and self._is_complete(labels[0].stamp, done):
                now = labels.popleft()
                self._drop_older_than(now)
                if now.stamp > done and images[0].stamp == now.stamp:
                    first, done = first or min(self._sent["image"]), now.stamp
                    classified = scores and self._precedes(scores[0], now)
                    yield LabelledFrame(
                        now.stamp - first,
                        pixels_of(images[0].message),
                        pixels_of(scores[0].message) if classified else None,
                        pixels_of(now.message),
                    )
                self._answers.publish(Image(header=now.message.header))
                labelled_at = time.monotonic()
                continue

            silence = time.monotonic() - labelled_at
            if self._nodes.player_finished() and (self._lock_step or silence > _FINISHED):
                return
            if silence > (_STALLED if done else _STARTING):
                logs = self._nodes.last_log_lines()
                raise InputError(f"No labels came for {silence:.0f} s. {logs}")
            rclpy.spin_once(self, timeout_sec=0.05)

    @property
    def frames_played(self) -> int:
        return len(self._sent["image"])

    @property
    def frames_classified(self) -> int:
        return len(self._sent["probabilities"])

    def milliseconds(self) -> dict[str, float]:
        """Each node's median time from its input being published to its output being published."""
        images, scores, labels = self._sent.values()
        links = {
            "classifier": (images, scores),
            "smoother": (scores if self._lock_step else images, labels),
        }
        delays = {
            node: [outputs[stamp] - inputs[stamp] for stamp in outputs.keys() & inputs.keys()]
            for node, (inputs, outputs) in links.items()
        }
        return {node: 1e3 * float(np.median(each)) for node, each in delays.items() if each}

    def _subscribe(self, topic: str) -> None:
        self.create_subscription(Image, topic, with_info(partial(self._receive, topic)), 30)

    def _await_answer(self, node: str) -> None:
        """Discovery keeps its order, so a node that answers us knows of our subscriptions."""
        client: Client = self.create_client(ListParameters, f"{node}/list_parameters")
        deadline = time.monotonic() + _STARTING
        while not self._nodes.player_finished() and time.monotonic() < deadline:
            if client.wait_for_service(timeout_sec=0.1):
                answer = client.call_async(ListParameters.Request())
                rclpy.spin_until_future_complete(self, answer, timeout_sec=1.0)
                if answer.done():
                    return
        raise InputError(f"The {node} node does not answer. {self._nodes.last_log_lines()}")

    def _receive(self, topic: str, message: Image, info: dict[str, Any]) -> None:
        sent = info.get("source_timestamp", time.time_ns()) * 1e-9
        received = _Received(seconds_of(message.header.stamp), sent, message)
        self._received[topic].append(received)
        self._sent[topic].setdefault(received.stamp, received.sent)

    def _drop_older_than(self, labels: _Received) -> None:
        """Leave the image and the scores that led to these labels at the front of their queues."""
        images, scores, _ = self._received.values()
        while len(images) > 1 and images[1].stamp <= labels.stamp:
            images.popleft()
        while len(scores) > 1 and self._precedes(scores[1], labels):
            scores.popleft()

    def _precedes(self, scores: _Received, labels: _Received) -> bool:
        return scores.stamp <= labels.stamp if self._lock_step else scores.sent <= labels.sent

    def _is_complete(self, stamp: float, done: float) -> bool:
        """Whether the image and scores behind these labels have reached us, or never will."""
        needed = _TOPICS[:2] if self._lock_step else _TOPICS[:1]
        return stamp <= done or all(
            self._received[topic] and self._received[topic][-1].stamp >= stamp for topic in needed
        )
