"""The demo's own node, which hears what the other three publish."""

import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import rclpy
from rclpy.node import Node
from sensor_msgs.msg import Image

from temporal_smoothing.errors import InputError
from temporal_smoothing.messages.pixels import pixels_of
from temporal_smoothing.messages.stamps import seconds_of
from temporal_smoothing.ros.demo_processes import NodeProcesses
from temporal_smoothing.ros.subscription import with_info

NAME, ANSWERS = "recorder", "recorded"

_TOPICS = ("image", "probabilities", "smoothed/labels")
# Seconds without labels, after which the demo gives up.
_STARTING, _STALLED, _FINISHED = 900.0, 120.0, 1.0


@dataclass(frozen=True)
class Outcome:
    """What the graph made of one frame."""

    seconds: float  # since the first frame
    image: np.ndarray
    scores: np.ndarray | None  # the newest that there were when the labels came out
    labels: np.ndarray


class _Heard(NamedTuple):
    stamp: float
    sent: float  # by the middleware's clock where rclpy gives it, so our own delays do not count
    message: Image


class Recorder(Node):
    """In step, it answers the player once the caller is done with a frame."""

    def __init__(self, nodes: NodeProcesses, namespace: str, in_step: bool) -> None:
        super().__init__(NAME, namespace=namespace)
        self._nodes, self._in_step = nodes, in_step
        self._heard: dict[str, deque[_Heard]] = {topic: deque() for topic in _TOPICS}
        for topic in _TOPICS:
            self.create_subscription(Image, topic, with_info(partial(self._hear, topic)), 30)
        self._answers = self.create_publisher(Image, ANSWERS, 10)
        self._sent: dict[str, dict[float, float]] = {topic: {} for topic in _TOPICS}

    def outcomes(self) -> Iterator[Outcome]:
        """Until the player has finished."""
        images, scores, labels = self._heard.values()
        first = done = 0.0
        heard_at = time.monotonic()
        while True:
            if labels and self._is_complete(labels[0].stamp, done):
                now = labels.popleft()
                while len(images) > 1 and images[1].stamp <= now.stamp:
                    images.popleft()
                while len(scores) > 1 and self._precedes(scores[1], now):
                    scores.popleft()
                if now.stamp > done and images[0].stamp == now.stamp:
                    first, done = first or min(self._sent["image"]), now.stamp
                    classified = scores and self._precedes(scores[0], now)
                    yield Outcome(
                        now.stamp - first,
                        pixels_of(images[0].message),
                        pixels_of(scores[0].message) if classified else None,
                        pixels_of(now.message),
                    )
                self._answers.publish(Image(header=now.message.header))
                heard_at = time.monotonic()
                continue

            silence = time.monotonic() - heard_at
            if self._nodes.player_finished() and (self._in_step or silence > _FINISHED):
                return
            if silence > (_STALLED if done else _STARTING):
                raise InputError(f"No labels came for {silence:.0f} s. {self._nodes.last_words()}")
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
            "smoother": (scores if self._in_step else images, labels),
        }
        delays = {
            node: [outputs[stamp] - inputs[stamp] for stamp in outputs.keys() & inputs.keys()]
            for node, (inputs, outputs) in links.items()
        }
        return {node: 1e3 * float(np.median(each)) for node, each in delays.items() if each}

    def _hear(self, topic: str, message: Image, info: dict[str, Any]) -> None:
        sent = info.get("source_timestamp", time.time_ns()) * 1e-9
        heard = _Heard(seconds_of(message.header.stamp), sent, message)
        self._heard[topic].append(heard)
        self._sent[topic].setdefault(heard.stamp, heard.sent)

    def _precedes(self, scores: _Heard, labels: _Heard) -> bool:
        return scores.stamp <= labels.stamp if self._in_step else scores.sent <= labels.sent

    def _is_complete(self, stamp: float, done: float) -> bool:
        """Whether what led to the labels of this stamp has reached us too, or never will."""
        needed = _TOPICS[:2] if self._in_step else _TOPICS[:1]
        return stamp <= done or all(
            self._heard[topic] and self._heard[topic][-1].stamp >= stamp for topic in needed
        )
