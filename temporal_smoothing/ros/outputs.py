"""The smoother node's publishers. An output that nobody reads is never computed."""

from contextlib import suppress
from threading import Lock
from typing import Any

import numpy as np
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.qos_overriding_options import QoSOverridingOptions
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from temporal_smoothing.classes import Classes
from temporal_smoothing.errors import InputError
from temporal_smoothing.messages.outputs import (
    confidence_image,
    labels_image,
    overlay_image,
    probabilities_image,
)
from temporal_smoothing.overlay import overlay
from temporal_smoothing.result import Result
from temporal_smoothing.ros.images import image_message
from temporal_smoothing.ros.interfaces import LABEL_INFO, SCORES_TYPES, message_class
from temporal_smoothing.scores.reader import Scores

_DEPTH = 10


class Outputs:
    def __init__(self, node: Node, scores_type: str) -> None:
        self._node = node
        self._labels = self._advertise(Image, "labels")
        self._confidence = self._advertise(Image, "confidence")
        self._overlay = self._advertise(Image, "overlay")
        self._probabilities = self._advertise(_probabilities_class(scores_type), "probabilities")
        self._probabilities_lock = Lock()  # the executor's thread may replace that publisher
        self._label_info: Publisher | None = None
        self._announced: tuple[str, ...] = ()
        with suppress(InputError):  # whoever reads LabelInfo has vision_msgs installed
            latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
            self._label_info = node.create_publisher(
                message_class(LABEL_INFO), "smoothed/label_info", latched
            )

    def answer_in_kind(self, scores_type: str) -> None:
        kind = _probabilities_class(scores_type)
        if kind is not self._probabilities.msg_type:
            with self._probabilities_lock:
                self._node.destroy_publisher(self._probabilities)
                self._probabilities = self._advertise(kind, "probabilities")

    def announce(self, classes: Classes, count: int = 0) -> None:
        """Latch the class names, if they are new."""
        names = classes.names or tuple(map(classes.name, range(count)))
        if self._label_info is None or not names or names == self._announced:
            return
        entry = message_class("vision_msgs/msg/VisionClass")
        class_map = [entry(class_id=label, class_name=name) for label, name in enumerate(names)]
        self._label_info.publish(self._label_info.msg_type(class_map=class_map))
        self._announced = names

    def publish(
        self,
        header: Header,
        image: np.ndarray,
        result: Result,
        scores: Scores | None,
        classes: Classes,
    ) -> None:
        """Labels go first: they are what a robot waits for."""
        self.announce(classes, result.class_count)
        if self._labels.get_subscription_count():
            self._labels.publish(image_message(header, labels_image(result)))
        if self._confidence.get_subscription_count():
            self._confidence.publish(image_message(header, confidence_image(result)))
        with self._probabilities_lock:
            if scores and result.class_count and self._probabilities.get_subscription_count():
                message = self._probabilities_message(header, result, scores, classes)
                self._probabilities.publish(message)
        if self._overlay.get_subscription_count():
            picture = overlay(image, result.labels, classes)
            self._overlay.publish(image_message(header, overlay_image(picture)))

    def _probabilities_message(
        self, header: Header, result: Result, scores: Scores, classes: Classes
    ) -> Any:
        image = image_message(header, probabilities_image(result, scores))
        if self._probabilities.msg_type is Image:
            return image
        return self._probabilities.msg_type(
            header=header,
            scores=image,
            kind="probabilities",
            class_names=list(classes.names),
            region=np.array(scores.region or (0, 0, 0, 0), np.float32),
        )

    def _advertise(self, kind: type, name: str) -> Publisher:
        overridable = QoSOverridingOptions.with_default_policies()
        return self._node.create_publisher(
            kind, f"smoothed/{name}", _DEPTH, qos_overriding_options=overridable
        )


def _probabilities_class(scores_type: str) -> type:
    in_kind = scores_type == "class_probabilities"
    return message_class(SCORES_TYPES[scores_type]) if in_kind else Image
