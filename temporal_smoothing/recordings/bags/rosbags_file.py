"""One ROS 2 .db3 or ROS 1 .bag file, read with rosbags: whole or cut off."""

import logging
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from rosbags import rosbag1, rosbag2
from rosbags.convert.converter import LATCH
from rosbags.interfaces import Connection, ConnectionExtRosbag2, MessageDefinitionFormat

from temporal_smoothing.recordings.bags.cut_files import Damage, reason
from temporal_smoothing.recordings.bags.salvage import Entry, has_write_ahead_log, salvaged
from temporal_smoothing.recordings.bags.topic import Message, Topic

log = logging.getLogger(__name__)


class RosbagsFile:
    def __init__(self, path: Path, plain: Path) -> None:
        """`plain` is the file itself, or its unpacked copy."""
        self.path = path
        self.damage = ""  # why the file's index cannot be used
        try:
            with _reader(plain) as reader:
                connections = list(reader.connections)
        except Damage as error:
            self.damage = reason(error)
        if has_write_ahead_log(plain):
            self.damage = "it was never closed"
        if self.damage:
            connections = _salvaged_connections(plain)
        self._topics = {connection.id: _topic(connection) for connection in connections}
        self.topics = list(self._topics.values())

    def messages(self, plain: Path, topics: Collection[Topic]) -> Iterator[Message]:
        wanted = {key for key, topic in self._topics.items() if topic in topics}
        for connection, time, data in self._entries(plain, wanted) if wanted else ():
            yield Message(connection.topic, time, data, time)

    def _entries(self, plain: Path, wanted: set[int]) -> Iterator[Entry]:
        if self.damage:
            with suppress(Damage):
                yield from (entry for entry in salvaged(plain) if entry[0].id in wanted)
            return
        with _reader(plain) as reader:
            connections = [each for each in reader.connections if each.id in wanted]
            try:
                yield from reader.messages(connections)
            except Damage as error:
                log.warning("%s is damaged (%s): read up to there.", self.path, reason(error))


def _reader(path: Path) -> rosbag1.Reader | rosbag2.Reader:
    is_ros1 = path.suffix.lower() in (".bag", ".active")
    return rosbag1.Reader(path) if is_ros1 else rosbag2.Reader(path)


def _salvaged_connections(path: Path) -> list[Connection]:
    connections: dict[int, Connection] = {}
    counts: Counter[int] = Counter()
    with suppress(Damage):
        for connection, _, _ in salvaged(path):
            connections[connection.id] = connection
            counts[connection.id] += 1
    return [each._replace(msgcount=counts[key]) for key, each in connections.items()]


def _topic(connection: Connection) -> Topic:
    definition, extra = connection.msgdef, connection.ext
    topic = Topic(connection.topic, connection.msgtype, "ros1", definition.data.encode(), "ros1msg")
    topic.count = connection.msgcount
    if isinstance(extra, ConnectionExtRosbag2):
        is_idl = definition.format == MessageDefinitionFormat.IDL
        topic.encoding, topic.qos = extra.serialization_format, extra.offered_qos_profiles
        topic.definition_encoding = "ros2idl" if is_idl else "ros2msg"
        topic.type_hash = connection.digest
    elif extra.latching:
        topic.qos = LATCH
    return topic
