"""What the player plays: a camera's frames, or a bag's messages."""

from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from temporal_smoothing.errors import InputError
from temporal_smoothing.messages.pixels import ImageFields
from temporal_smoothing.recordings.background import in_background
from temporal_smoothing.recordings.opening import open_recording
from temporal_smoothing.ros.common.images import image_message
from temporal_smoothing.ros.common.interfaces import IMAGE_TYPES, SCORES_TYPES
from temporal_smoothing.ros.common.publisher import OVERRIDABLE

_DEPTH = 30
_INPUT_TYPES = {*IMAGE_TYPES.values(), *SCORES_TYPES.values()}


class TimedMessage(NamedTuple):
    time: int  # ns, on the recording's clock
    publisher: Publisher
    message: Any  # or its CDR bytes


class CameraFeed:
    """A video, a folder or the synthetic drive. Its stamps go on rising when it loops."""

    def __init__(self, node: Node, source: str, rate: float, frame_id: str) -> None:
        self._clock, self._frame_id = node.get_clock(), frame_id
        self._rate, self._frames = _recorded(Path(source), rate) if source else _rendered(rate)
        self._next_lap = 0
        self.publishers = [
            node.create_publisher(Image, "image", _DEPTH, qos_overriding_options=OVERRIDABLE)
        ]

    def lap(self) -> Iterator[TimedMessage]:
        start = self._next_lap or self._clock.now().nanoseconds
        for seconds, image in self._frames():
            time = start + round(seconds * 1e9)
            self._next_lap = time + round(1e9 / self._rate)
            header = Header(stamp=Time(nanoseconds=time).to_msg(), frame_id=self._frame_id)
            message = image_message(header, ImageFields.of(image, "bgr8"))
            yield TimedMessage(time, self.publishers[0], message)


class BagFeed:
    """A bag's messages, unchanged and on their own topics."""

    def __init__(self, node: Node, path: Path, chosen: Sequence[str]) -> None:
        try:
            from temporal_smoothing.recordings.bags.bag import Bag
        except ImportError as error:
            raise InputError(
                f"Playing a bag needs {error.name}: pip install mcap rosbags."
            ) from None

        self._bag = Bag(path)
        # ROS 1 bags may hold names without the slash, and so may what the user types.
        topics = {_absolute(name): topic for name, topic in self._bag.topics.items() if topic.count}
        # By default, play nothing that a robot would act on: commands, transforms, old labels.
        inputs = [n for n in topics if topics[n].type in _INPUT_TYPES and "/smoothed/" not in n]
        self._publishers: dict[str, Publisher] = {}
        for name in dict.fromkeys(map(_absolute, chosen)) or inputs:
            if name not in topics:
                raise InputError(f"{path} has nothing on {name}: choose from {', '.join(topics)}.")
            topic = topics[name]
            if kind := _installed(topic.type):
                durability = DurabilityPolicy["TRANSIENT_LOCAL" if topic.latched else "VOLATILE"]
                qos = QoSProfile(depth=_DEPTH, durability=durability)
                self._publishers[topic.name] = node.create_publisher(
                    kind, name, qos, qos_overriding_options=OVERRIDABLE
                )
            elif chosen:
                raise InputError(f"{name} is a {topic.type}: install and source its package.")
            else:
                node.get_logger().warning(f"Skipping {name}: {topic.type} is not installed.")
        if not self._publishers:
            raise InputError(f"{path} has no images or scores: set topics, or name another bag.")
        self.publishers = list(self._publishers.values())

    def lap(self) -> Iterator[TimedMessage]:
        for message in self._bag.messages(self._publishers):
            yield TimedMessage(message.time, self._publishers[message.topic], bytes(message.data))


Frames = Callable[[], Iterator[tuple[float, np.ndarray]]]  # one lap of seconds and images


def _recorded(path: Path, rate: float) -> tuple[float, Frames]:
    recording = open_recording(path, rate=rate or None)
    return recording.rate, lambda: (
        (frame.stamp, frame.image) for frame in in_background(recording.frames())
    )


def _rendered(rate: float) -> tuple[float, Frames]:
    from temporal_smoothing.synthetic import Drive

    drive = Drive(rate=rate) if rate else Drive()
    frames = [(frame.stamp, frame.left) for frame in drive]  # too slow to render while playing
    return drive.rate, lambda: iter(frames)


def _absolute(topic: str) -> str:
    return "/" + topic.lstrip("/")


def _installed(type_name: str) -> type | None:
    # The name comes from a file, so nothing but a package of messages may be imported for it.
    package, name = type_name.partition("/")[0], type_name.rpartition("/")[2]
    if not package.isidentifier() or not _has_interfaces(package):
        return None
    return getattr(import_module(f"{package}.msg"), name, None)


def _has_interfaces(package: str) -> bool:
    spec = find_spec(package)
    folders = spec.submodule_search_locations if spec else None
    return any(Path(folder, "msg", "__init__.py").is_file() for folder in folders or ())
