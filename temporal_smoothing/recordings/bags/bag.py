"""A ROS 2 or ROS 1 bag, as ROS 2 messages in the order they were recorded."""

import logging
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from rosbags.convert.converter import LATCH
from rosbags.interfaces import Connection, ConnectionExtRosbag2, Qos, QosDurability
from zstandard import FRAME_HEADER, ZstdDecompressor, ZstdError

from temporal_smoothing.errors import InputError
from temporal_smoothing.recordings.bags.message_type import TYPE_ERRORS, MessageType
from temporal_smoothing.recordings.bags.rosbags_file import BagFile
from temporal_smoothing.recordings.folder import files_in
from temporal_smoothing.recordings.opening import BAG_SUFFIXES

log = logging.getLogger(__name__)


class Message(NamedTuple):
    topic: str
    time: int  # ns, when it was recorded
    data: bytes  # CDR


@dataclass
class Topic:
    name: str
    message_type: MessageType
    qos: list[Qos]  # what its publishers offered
    count: int = 0

    @property
    def type(self) -> str:
        return self.message_type.name

    @property
    def latched(self) -> bool:
        return any(offer.durability == QosDurability.TRANSIENT_LOCAL for offer in self.qos)


class Bag:
    """`path` is one file, or a folder of the parts of one recording. It holds nothing open."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.topics: dict[str, Topic] = {}
        self._files = [BagFile(file) for file in (_parts(path) if path.is_dir() else [path])]
        for file in self._files:
            for connection in file.connections:
                if connection.topic not in self.topics:
                    self.topics[connection.topic] = _topic(connection)
                self.topics[connection.topic].count += connection.msgcount
        for file in (file for file in self._files if file.damage):
            if not self.topics:
                raise InputError(
                    f"{file.path} is no ROS bag, or is cut off before its first message "
                    f"({file.damage}): name another recording."
                )
            count = sum(connection.msgcount for connection in file.connections)
            notice = "%s is cut off (%s): reading the %d messages before the cut."
            log.warning(notice, file.path, file.damage, count)

    def messages(self, topics: Collection[str] | None = None) -> Iterator[Message]:
        """A new pass over these topics, or over all."""
        for file in self._files:
            for connection, time, data in file.messages(self.topics if topics is None else topics):
                try:
                    # rosbag2 may compress each message, and CDR never starts as zstd does.
                    if (
                        isinstance(connection.ext, ConnectionExtRosbag2)
                        and data[:4] == FRAME_HEADER
                    ):
                        data = ZstdDecompressor().decompressobj().decompress(data)
                    data = self.topics[connection.topic].message_type.to_cdr(data)
                except (*TYPE_ERRORS, ZstdError) as error:
                    raise self._damaged(connection.topic, time, error) from None
                yield Message(connection.topic, time, data)

    def decoded(self, message: Message) -> Any:
        try:
            return self.topics[message.topic].message_type.decoded(message.data)
        except TYPE_ERRORS as error:
            raise self._damaged(message.topic, message.time, error) from None

    def _damaged(self, topic: str, time: int, error: Exception) -> InputError:
        return InputError(
            f"{self.path}: the message on {topic} at {time / 1e9:.3f} s is no "
            f"{self.topics[topic].type} ({error}): filter it out of the bag."
        )


def _topic(connection: Connection) -> Topic:
    if isinstance(connection.ext, ConnectionExtRosbag2):
        qos = connection.ext.offered_qos_profiles
    else:
        qos = LATCH if connection.ext.latching else []
    return Topic(connection.topic, MessageType(connection), qos)


def _parts(folder: Path) -> list[Path]:
    try:
        metadata = yaml.safe_load((folder / "metadata.yaml").read_bytes())
        listed = metadata["rosbag2_bagfile_information"]["relative_file_paths"]
        parts = [folder / Path(name).name for name in listed]  # old bags list the folder too
    except (FileNotFoundError, yaml.YAMLError, KeyError, TypeError):
        return _unlisted_parts(folder)  # the recorder writes the list last
    for part in parts:
        if not part.exists():
            raise InputError(
                f"{part} is missing: restore it, or remove metadata.yaml to read the other parts."
            )
    return parts


def _unlisted_parts(folder: Path) -> list[Path]:
    files = files_in(folder, BAG_SUFFIXES)
    # A stop while compressing leaves both the part and half of its .zstd.
    parts = [file for file in files if file.with_name(file.stem) not in files]
    numbers = [re.search(r"_(\d+)\.[^_]+$", part.name) for part in parts]
    if len(parts) > 1 and len({int(number[1]) for number in numbers if number}) < len(parts):
        names = ", ".join(part.name for part in parts[:5])
        raise InputError(f"{folder} holds several recordings ({names}): name one of them.")
    return parts
