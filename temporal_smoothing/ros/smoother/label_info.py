"""The class names as a latched vision_msgs/LabelInfo, which Nav2's layer reads."""

from contextlib import suppress

from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy, QoSProfile

from temporal_smoothing.classes import Classes
from temporal_smoothing.errors import InputError
from temporal_smoothing.ros.common.interfaces import message_class


class LabelInfoPublisher:
    """It does nothing where vision_msgs is not installed, since nobody there could read it."""

    def __init__(self, node: Node, topic: str) -> None:
        self._publisher: Publisher | None = None
        self._announced: tuple[str, ...] = ()
        with suppress(InputError):
            kind = message_class("vision_msgs/msg/LabelInfo")
            latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
            self._publisher = node.create_publisher(kind, topic, latched)

    def announce(self, classes: Classes, count: int = 0) -> None:
        """Publish the names if they have changed. `count` classes without names get numbers."""
        names = classes.names or tuple(map(classes.name, range(count)))
        if self._publisher is None or not names or names == self._announced:
            return
        entry = message_class("vision_msgs/msg/VisionClass")
        class_map = [entry(class_id=label, class_name=name) for label, name in enumerate(names)]
        self._publisher.publish(self._publisher.msg_type(class_map=class_map))
        self._announced = names
