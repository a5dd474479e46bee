"""Writes a ROS 2 bag as one .mcap file, with the mcap library."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml
from mcap.writer import CompressionType, Writer
from rosbags.rosbag2.metadata import dump_qos_v8

from temporal_smoothing.messages.pixels import ImageFields
from temporal_smoothing.recordings.bags.message_type import IMAGE, MessageType, known_types
from temporal_smoothing.recordings.bags.topic import Message, Topic

# rosbag2 needs every key, but takes the topics, counts and times from the file's summary.
_ROSBAG2_METADATA = {
    "version": 8,  # which stores QoS as numbers, the only form that Humble reads
    "storage_identifier": "mcap",
    "duration": {"nanoseconds": 0},
    "starting_time": {"nanoseconds_since_epoch": 0},
    "message_count": 0,
    "topics_with_message_count": [],
    "compression_format": "",
    "compression_mode": "",
    "relative_file_paths": [],
    "files": [],
    "custom_data": None,
    "ros_distro": "",
}


class McapWriter:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._schemas: dict[tuple[str, str, bytes], int] = {}
        self._channels: dict[str, int] = {}

    def add_topic(self, topic: Topic) -> None:
        schema = topic.type, topic.definition_encoding, topic.definition
        if topic.type and schema not in self._schemas:
            self._schemas[schema] = self._writer.register_schema(*schema)
        metadata = {"offered_qos_profiles": dump_qos_v8(topic.qos)}
        if topic.type_hash:
            metadata["topic_type_hash"] = topic.type_hash
        self._channels[topic.name] = self._writer.register_channel(
            topic.name, topic.encoding, self._schemas.get(schema, 0), metadata
        )

    def copy(self, message: Message) -> None:
        """Write an encoded message, whose topic has been added."""
        channel = self._channels[message.topic]
        self._writer.add_message(
            channel, message.time, message.data, message.publish_time, message.sequence
        )

    def write(self, topic: str, time: int, message: Any) -> None:
        """Encode and write a message of one of the `known_types`."""
        type_name = message.__msgtype__
        if topic not in self._channels:
            self.add_topic(MessageType(Topic(topic, type_name, "cdr")).as_ros2())
        data: Any = known_types().serialize_cdr(message, type_name)  # a view, to save a copy
        self.copy(Message(topic, time, data, time))


@contextmanager
def open_mcap(path: Path) -> Iterator[McapWriter]:
    with path.open("wb") as file:
        # On camera images zstd saves a third, and takes longer than smoothing them.
        writer = Writer(file, compression=CompressionType.NONE)
        writer.start(profile="ros2")
        writer.add_metadata("rosbag2", {"serialized_metadata": yaml.safe_dump(_ROSBAG2_METADATA)})
        yield McapWriter(writer)
        writer.finish()


def image_message(header: Any, fields: ImageFields) -> Any:
    return known_types().types[IMAGE](header=header, **vars(fields))


def header_at(time: int) -> Any:
    types = known_types().types
    stamp = types["builtin_interfaces/msg/Time"](*divmod(time, 10**9))
    return types["std_msgs/msg/Header"](stamp, "camera")
