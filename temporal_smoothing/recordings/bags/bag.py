"""A ROS 2 or ROS 1 bag, as ROS 2 messages in the order they were recorded."""

import logging
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from zstandard import FRAME_HEADER, ZstdDecompressor, ZstdError

from temporal_smoothing.errors import InputError
from temporal_smoothing.recordings.bags.mcap_file import McapFile
from temporal_smoothing.recordings.bags.message_type import TYPE_ERRORS, MessageType, ros2_type_name
from temporal_smoothing.recordings.bags.parts import parts_of
from temporal_smoothing.recordings.bags.rosbags_file import RosbagsFile
from temporal_smoothing.recordings.bags.topic import Message, Topic

log = logging.getLogger(__name__)


class Bag:
    """`path` is one file, or a folder with the parts of one recording. No file is kept open."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.topics: dict[str, Topic] = {}  # with the ROS 2 names of their types
        self.types: dict[str, MessageType] = {}  # by topic
        self._files = [_opened(part) for part in parts_of(path)]
        in_files = [topic for file in self._files for topic in file.topics]
        in_files.sort(key=lambda topic: not topic.is_ros)  # ROS's first, where two share a name
        self._readable = [topic for topic in in_files if self._add(topic)]
        for file in self._files:
            if file.damage:
                self._report_cut(file)

    def messages(self, topics: Collection[str] | None = None) -> Iterator[Message]:
        """A new pass over these topics, or over all. ROS messages come as CDR."""
        wanted = {each for each in self._readable if topics is None or each.name in topics}
        for file in self._files:
            with _unpacked(file.path) as plain:
                yield from map(self._as_cdr, file.messages(plain, wanted))

    def decoded(self, message: Message) -> Any:
        try:
            return self.types[message.topic].decoded(message.data)
        except TYPE_ERRORS as error:
            raise self._undecodable(message, error) from None

    def _add(self, topic: Topic) -> bool:
        """Merge one file's topic into the bag's, unless that has another type."""
        type_name = ros2_type_name(topic)
        if topic.name not in self.topics:
            self.topics[topic.name] = replace(topic, type=type_name, count=0)
            self.types[topic.name] = MessageType(topic)
        merged = self.topics[topic.name]
        if (merged.type, merged.encoding) != (type_name, topic.encoding):
            notice = "%s has two types on %s: reading the %s, and leaving out the %s."
            log.warning(notice, self.path, topic.name, merged.type, type_name)
            return False
        merged.count += topic.count
        return True

    def _report_cut(self, file: McapFile | RosbagsFile) -> None:
        if not self.topics:
            raise InputError(
                f"{file.path} is no ROS bag, or is cut off before its first message "
                f"({file.damage}): name another recording."
            )
        notice = "%s is cut off (%s): reading the %d messages before the cut."
        log.warning(notice, file.path, file.damage, sum(topic.count for topic in file.topics))

    def _as_cdr(self, message: Message) -> Message:
        data = message.data
        try:
            # rosbag2 may compress each message. CDR never begins as zstd does.
            if self.topics[message.topic].encoding == "cdr" and data[:4] == FRAME_HEADER:
                data = ZstdDecompressor().decompressobj().decompress(data)
            return message._replace(data=self.types[message.topic].to_cdr(data))
        except (*TYPE_ERRORS, ZstdError) as error:
            raise self._undecodable(message, error) from None

    def _undecodable(self, message: Message, error: Exception) -> InputError:
        return InputError(
            f"{self.path}: the message on {message.topic} at {message.time / 1e9:.3f} s is no "
            f"{self.topics[message.topic].type} ({error}): filter it out of the bag."
        )


def _opened(path: Path) -> McapFile | RosbagsFile:
    with _unpacked(path) as plain:
        return (McapFile if plain.suffix.lower() == ".mcap" else RosbagsFile)(path, plain)


@contextmanager
def _unpacked(path: Path) -> Iterator[Path]:
    """The file itself, or a temporary copy if rosbag2 compressed it whole."""
    if path.suffix.lower() != ".zstd":
        yield path
        return
    with TemporaryDirectory() as scratch, path.open("rb") as source:
        plain = Path(scratch, path.stem)
        try:
            # A damaged stream leaves a file that is cut off, which the readers report.
            with plain.open("wb") as target, suppress(ZstdError):
                ZstdDecompressor().copy_stream(source, target)
        except OSError as error:
            raise InputError(
                f"{path} cannot be unpacked into {Path(scratch).parent} ({error.strerror}): "
                "set TMPDIR to a folder with more room."
            ) from None
        yield plain
