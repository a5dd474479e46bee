"""A subscription that matches its publishers' reliability, even as they come and go."""

from collections.abc import Callable
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node
from rclpy.qos import QoSPolicyKind, QoSProfile, ReliabilityPolicy
from rclpy.qos_overriding_options import QoSOverridingOptions
from rclpy.subscription import Subscription
from rclpy.topic_endpoint_info import TopicEndpointInfo

from temporal_smoothing.ros.common.losses import Losses
from temporal_smoothing.ros.common.qos_overrides import MATCHING, PREFIX
from temporal_smoothing.ros.common.wall_time import create_wall_timer

try:
    from rclpy.event_handler import SubscriptionEventCallbacks
except ImportError:  # Humble
    from rclpy.qos_event import SubscriptionEventCallbacks

_AFTER_HUMBLE = hasattr(Subscription, "CallbackType")
_CHANGES = ("incompatible_qos", "matched") if _AFTER_HUMBLE else ("incompatible_qos",)
_POLL_PERIOD = 0.25  # seconds; some changes raise no event, such as those on topic/compressed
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
        self, node: Node, name: str, callback: Callable[[Any], None], depth: int = 30
    ) -> None:
        """Nothing is received until `subscribe` is called."""
        self._node, self.name, self._callback, self._depth = node, name, callback, depth
        self.topic = node.resolve_topic_name(name)
        self.kind: type | None = None
        self.reliability = ReliabilityPolicy.RELIABLE
        self.losses = Losses()
        self._subscription: Subscription | None = None
        # An event cannot replace its own subscription, which the executor still holds.
        self._changed = node.create_guard_condition(self._follow)
        create_wall_timer(node, _POLL_PERIOD, self._follow)

    def subscribe(self, kind: type) -> None:
        """Start to receive this message type, in place of any other."""
        if kind is self.kind:
            return
        self._unsubscribe()
        self.kind = kind
        self.type_name = f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"
        self._topics = [self._node.resolve_topic_name(self.name)]
        if kind.__name__ == "CompressedImage" and not self._topics[0].endswith("/compressed"):
            self._topics.insert(0, f"{self._topics[0]}/compressed")
        self._overrides = {each: _reliability_override(self._node, each) for each in self._topics}
        self._follow()

    def publishers(self) -> list[TopicEndpointInfo]:
        """Those of any message type."""
        return [info for topic in self._topics for info in self._publishers_on(topic)]

    @property
    def qos(self) -> QoSProfile:
        assert self._subscription
        return self._subscription.qos_profile

    def _unsubscribe(self) -> None:
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
        self._subscription = None

    def _publishers_on(self, topic: str) -> list[TopicEndpointInfo]:
        return self._node.get_publishers_info_by_topic(topic)

    def _follow(self) -> None:
        if self.kind is None:
            return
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
        if self._subscription and (topic, reliability) == (self.topic, self.reliability):
            return
        self._unsubscribe()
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
    # If rclpy declared it, the reliability that we chose first would stay for good.
    name = f"{PREFIX}{topic}.subscription.reliability"
    if not node.has_parameter(name):
        meaning = f"reliable, best_effort, or {MATCHING} to follow the publishers."
        descriptor = ParameterDescriptor(description=meaning, read_only=True, dynamic_typing=True)
        node.declare_parameter(name, MATCHING, descriptor)
    value = str(node.get_parameter(name).value).lower()
    return None if value == MATCHING else ReliabilityPolicy[value.upper()]
