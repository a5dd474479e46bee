"""Waiting until the player's readers can receive its first message."""

from collections.abc import Iterator, Sequence

from rclpy.node import Node
from rclpy.publisher import Publisher

POLL_PERIOD = 0.05  # seconds

_DISCOVERY = 0.5  # seconds in which nodes that already run are usually discovered


def await_readers(
    node: Node, publishers: Sequence[Publisher], readers: Sequence[str]
) -> Iterator[float]:
    """Yields pauses until each named node is connected. With no names, there is one short pause."""
    if not readers:
        yield _DISCOVERY
    while missing := set(readers) - _connected(node, publishers):
        waiting = f"Waiting for {' and '.join(sorted(missing))} to subscribe."
        node.get_logger().info(waiting, throttle_duration_sec=10)
        yield POLL_PERIOD


def _connected(node: Node, publishers: Sequence[Publisher]) -> set[str]:
    """The subscribed nodes, each by its name both with and without its namespace."""
    return {
        name
        for publisher in publishers
        if publisher.get_subscription_count()
        for info in node.get_subscriptions_info_by_topic(publisher.topic_name)
        for name in (info.node_name, f"{info.node_namespace.rstrip('/')}/{info.node_name}")
    }
