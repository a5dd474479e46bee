"""Topics and messages, in one form for every kind of bag file."""

from dataclasses import dataclass, field
from typing import NamedTuple

from rosbags.interfaces import Qos, QosDurability


@dataclass(eq=False)
class Topic:
    """The names of the encodings are those of the MCAP specification."""

    name: str
    type: str
    encoding: str  # of its messages: cdr, ros1, or one that is not ROS's, such as json
    definition: bytes = b""  # of its type; old bags have none
    definition_encoding: str = ""  # such as ros2msg
    type_hash: str = ""
    qos: list[Qos] = field(default_factory=list)  # what its publishers offered
    count: int = 0

    @property
    def is_ros(self) -> bool:
        return self.encoding in ("cdr", "ros1")

    @property
    def latched(self) -> bool:
        return any(offer.durability == QosDurability.TRANSIENT_LOCAL for offer in self.qos)


class Message(NamedTuple):
    topic: str
    time: int  # ns, when it was recorded
    data: bytes
    publish_time: int  # ns; the same as `time` in formats that store only one
    sequence: int = 0
