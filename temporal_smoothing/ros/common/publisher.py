"""A publisher that does no work while nobody reads it."""

from collections.abc import Callable
from threading import Lock
from typing import Any

from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos_overriding_options import QoSOverridingOptions

OVERRIDABLE = QoSOverridingOptions.with_default_policies()

_DEPTH = 10


class LazyPublisher:
    """Reliable, with the usual QoS overrides. Any thread may publish."""

    def __init__(self, node: Node, kind: type, topic: str) -> None:
        self._node, self.kind = node, kind
        self._publisher = self._advertise(topic)
        self.topic = self._publisher.topic_name
        self._name, self._lock = topic, Lock()

    @property
    def is_read(self) -> bool:
        return self._publisher.get_subscription_count() > 0

    def publish(self, make_message: Callable[[], Any]) -> None:
        with self._lock:
            if self.is_read:
                self._publisher.publish(make_message())

    def change_type(self, kind: type) -> None:
        with self._lock:
            if kind is not self.kind:
                self._node.destroy_publisher(self._publisher)
                self.kind = kind
                self._publisher = self._advertise(self._name)

    def _advertise(self, topic: str) -> Publisher:
        return self._node.create_publisher(
            self.kind, topic, _DEPTH, qos_overriding_options=OVERRIDABLE
        )
