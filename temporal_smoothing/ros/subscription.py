"""A subscription that follows its publishers."""

from collections.abc import Callable
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node
from rclpy.qos import QoSPolicyKind, QoSProfile, ReliabilityPolicy
from rclpy.qos_overriding_options import QoSOverridingOptions
from rclpy.subscription import Subscription
from rclpy.topic_endpoint_info import TopicEndpointInfo

from temporal_smoothing.ros.losses import Losses
from temporal_smoothing.ros.qos_overrides import MATCHING, PREFIX
from temporal_smoothing.ros.wall_time import create_wall_timer

try:
    from rclpy.event_handler import SubscriptionEventCallbacks
except ImportError:  # Humble
    from rclpy.qos_event import SubscriptionEventCallbacks

_AFTER_HUMBLE = hasattr(Subscription, "CallbackType")
_CHANGES = ("incompatible_qos", "matched") if _AFTER_HUMBLE else ("incompatible_qos",)
_POLL_PERIOD = 0.25  # seconds; for changes that raise no event, as on the other candidate topic
_OVERRIDABLE = QoSOverridingOptions(
    [QoSPolicyKind.HISTORY, QoSPolicyKind.DEPTH, QoSPolicyKind.DURABILITY]
)


class MatchedSubscription:
    """Reliable while every publisher is, else best effort, unless a QoS override says which.

    A best-effort reader loses large frames even from a reliable camera, and a reliable reader
    never connects to a best-effort one. Compressed images are looked for on `topic/compressed`,
    where image_transport puts them, and on `topic` itself.
    """

    def __init__(
        self, node: Node, kind: type, topic: str, callback: Callable[[Any], None], depth: int = 30
    ) -> None:
        self._node, self.kind, self._callback, self._depth = node, kind, callback, depth
        self.type_name = f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"
        self._topics = [node.resolve_topic_name(topic)]
        if kind.__name__ == "CompressedImage" and not self._topics[0].endswith("/compressed"):
            self._topics.insert(0, f"{self._topics[0]}/compressed")
        self._overrides = {name: _reliability_override(node, name) for name in self._topics}
        self.topic = self._topics[0]
        self.reliability = ReliabilityPolicy.RELIABLE
        self.losses = Losses()
        self._subscription: Subscription | None = None
        # Not from the event itself, whose subscription the executor still holds.
        self._changed = node.create_guard_condition(self._follow)
        self._follow()
        self._timer = create_wall_timer(node, _POLL_PERIOD, self._follow)

    def publishers(self) -> list[TopicEndpointInfo]:
        """Of any type."""
        return [info for topic in self._topics for info in self._publishers_on(topic)]

    @property
    def qos(self) -> QoSProfile:
        assert self._subscription
        return self._subscription.qos_profile

    def destroy(self) -> None:
        self._node.destroy_timer(self._timer)
        self._node.destroy_guard_condition(self._changed)
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
        self._subscription = None

    def _publishers_on(self, topic: str) -> list[TopicEndpointInfo]:
        return self._node.get_publishers_info_by_topic(topic)

    def _follow(self) -> None:
        topic, offered = self._topics[0], []
        for candidate in self._topics:
            infos = self._publishers_on(candidate)
            if offered := [info for info in infos if info.topic_type == self.type_name]:
                topic = candidate
                break
        self.losses.on_publishers([bytes(info.endpoint_gid) for info in offered])
        lossy = any(i.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT for i in offered)
        matching = ReliabilityPolicy.BEST_EFFORT if lossy else ReliabilityPolicy.RELIABLE
        reliability = self._overrides[topic] or matching
        if self._subscription:
            if (topic, reliability) == (self.topic, self.reliability):
                return
            self._node.destroy_subscription(self._subscription)
        self.topic, self.reliability = topic, reliability
        self._subscription = self._node.create_subscription(
            self.kind,
            topic,
            with_info(self._receive),
            QoSProfile(depth=self._depth, reliability=reliability),
            qos_overriding_options=_OVERRIDABLE,
            event_callbacks=SubscriptionEventCallbacks(
                message_lost=self.losses.on_event,
                use_default_callbacks=False,
                **dict.fromkeys(_CHANGES, lambda _: self._changed.trigger()),
            ),
        )

    def _receive(self, message: Any, info: Any) -> None:
        self.losses.on_message(info.get("publication_sequence_number"))
        self._callback(message)


def with_info(callback: Callable[[Any, Any], None]) -> Callable[..., None]:
    """Humble's rclpy tells a callback nothing about its message, so there the info is empty."""
    return callback if _AFTER_HUMBLE else lambda message: callback(message, {})


def _reliability_override(node: Node, topic: str) -> ReliabilityPolicy | None:
    # Declared here, since rclpy would fix the parameter at our first choice for good.
    name = f"{PREFIX}{topic}.subscription.reliability"
    if not node.has_parameter(name):
        meaning = f"reliable, best_effort, or {MATCHING} to follow the publishers."
        descriptor = ParameterDescriptor(description=meaning, read_only=True, dynamic_typing=True)
        node.declare_parameter(name, MATCHING, descriptor)
    value = str(node.get_parameter(name).value).lower()
    return None if value == MATCHING else ReliabilityPolicy[value.upper()]
