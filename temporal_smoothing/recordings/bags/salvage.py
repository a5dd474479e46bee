"""Reads a bag file from its start to its first damage, without the index that a clean stop adds."""

import bz2
import sqlite3
import struct
from collections.abc import Callable, Iterator
from contextlib import closing
from io import SEEK_CUR, BufferedReader, BytesIO, FileIO
from pathlib import Path
from typing import Any, BinaryIO

from lz4.frame import LZ4FrameDecompressor
from rosbags.interfaces import (
    Connection,
    ConnectionExtRosbag1,
    ConnectionExtRosbag2,
    MessageDefinition,
    MessageDefinitionFormat,
)
from rosbags.rosbag1.reader import Header, RecordType, read_bytes, read_uint32
from rosbags.rosbag2.metadata import parse_qos
from rosbags.rosbag2.storage_mcap import Schema, get_msgdef, get_qos, read_string
from rosbags.rosbag2.storage_mcap import read_bytes as read_map
from rosbags.typesys.msg import normalize_msgtype
from zstandard import ZstdDecompressor

Entry = tuple[Connection, int, bytes]  # as rosbags gives it: with the time in ns, and the data

_MCAP_MAGIC = b"\x89MCAP0\r\n"
_MCAP_SCHEMA, _MCAP_CHANNEL, _MCAP_MESSAGE, _MCAP_CHUNK = 3, 4, 5, 6
_ROS1_MAGIC = b"#ROSBAG V2.0\n"
_LARGEST_RECORD = 2**31

# Streaming decompressors, which also give what there is of half a chunk.
_DECOMPRESSORS: dict[str, Callable[[], Any]] = {
    "bz2": bz2.BZ2Decompressor,
    "lz4": LZ4FrameDecompressor,
    "zstd": lambda: ZstdDecompressor().decompressobj(),
}


def salvaged(path: Path) -> Iterator[Entry]:
    """The file's messages as they were written. At the damage it stops, or raises anything."""
    if path.suffix.lower() == ".db3":
        yield from _sqlite_messages(path)
        return
    with _WrittenPart(path) as file:
        if file.read(len(_MCAP_MAGIC)) == _MCAP_MAGIC:
            yield from _mcap_messages(file)
            return
        file.seek(0)
        if file.read(len(_ROS1_MAGIC)) == _ROS1_MAGIC:
            yield from _ros1_messages(file, {})


def has_write_ahead_log(path: Path) -> bool:
    """Whether SQLite was stopped with its newest rows still in a file beside this one."""
    log = path.with_name(f"{path.name}-wal")
    return log.exists() and log.stat().st_size > 0


class _WrittenPart(BufferedReader):
    """A file without the zeros at its end, where a power loss left blocks unwritten."""

    def __init__(self, path: Path) -> None:
        super().__init__(FileIO(path))
        self._end = path.stat().st_size
        while self._end:
            start = self.seek(max(self._end - 2**16, 0))
            self._end = start + len(self.read().rstrip(b"\0"))
            if self._end > start:
                break
        self.seek(0)

    def read(self, size: int | None = -1) -> bytes:
        left = max(self._end - self.tell(), 0)
        return super().read(left if size is None or size < 0 else min(size, left))


def _mcap_messages(file: BinaryIO) -> Iterator[Entry]:
    schemas: dict[int, Schema] = {}
    connections: dict[int, Connection] = {}
    for opcode, record in _mcap_records(file):
        (key,) = struct.unpack("<H", record.read(2))
        if opcode == _MCAP_SCHEMA:
            schemas[key] = Schema(key, *(read_string(record) for _ in range(3)))
        elif opcode == _MCAP_CHANNEL:
            schema = schemas[struct.unpack("<H", record.read(2))[0]]
            topic, encoding = read_string(record), read_string(record)
            extra = ConnectionExtRosbag2(encoding, get_qos(read_map(record)))
            connections[key] = _connection(topic, schema.name, get_msgdef(schema), extra)
        else:
            _sequence, logged, _published = struct.unpack("<IQQ", record.read(20))
            yield connections[key], logged, record.read()


def _mcap_records(file: BinaryIO) -> Iterator[tuple[int, BinaryIO]]:
    while len(head := file.read(9)) == 9:
        opcode, size = struct.unpack("<BQ", head)
        if opcode == 0 or size > _LARGEST_RECORD:  # this is no record
            return
        body = file.read(size)
        if opcode == _MCAP_CHUNK:
            chunk = BytesIO(body[28:])  # past its times, size and checksum
            compression = read_string(chunk)
            yield from _mcap_records(_decompressed(compression, chunk.read()[8:]))
        elif len(body) == size and opcode in (_MCAP_SCHEMA, _MCAP_CHANNEL, _MCAP_MESSAGE):
            yield opcode, BytesIO(body)


def _ros1_messages(file: BinaryIO, connections: dict[int, Connection]) -> Iterator[Entry]:
    while file.read(1):
        file.seek(-1, SEEK_CUR)
        header = Header.read(file)
        kind, size = header.get_uint8("op"), read_uint32(file)
        if kind == RecordType.CHUNK:
            # A plain chunk's records simply follow. An unfinished chunk states a size of 0.
            if (compression := header.get_string("compression")) != "none":
                chunk = _decompressed(compression, file.read(size or _LARGEST_RECORD))
                yield from _ros1_messages(chunk, connections)
        elif kind == RecordType.CONNECTION:
            file.seek(-4, SEEK_CUR)  # its data is a second header, size and all
            connections[header.get_uint32("conn")] = _ros1_connection(header, Header.read(file))
        elif kind == RecordType.MSGDATA:
            data = read_bytes(file, size)
            yield connections[header.get_uint32("conn")], header.get_time("time"), data
        else:
            file.seek(size, SEEK_CUR)


def _ros1_connection(header: Header, details: Header) -> Connection:
    return _connection(
        header.get_string("topic"),
        normalize_msgtype(details.get_string("type")),
        MessageDefinition(MessageDefinitionFormat.MSG, details.get_string("message_definition")),
        ConnectionExtRosbag1(None, int(details.get("latching") == b"1")),
    )


def _sqlite_messages(path: Path) -> Iterator[Entry]:
    access = "mode=ro" if has_write_ahead_log(path) else "immutable=1"
    address = f"{path.absolute().as_uri()}?{access}"
    with closing(sqlite3.connect(address, uri=True, check_same_thread=False)) as database:
        database.execute("PRAGMA writable_schema = ON")  # tolerate a file shorter than it says
        database.row_factory = sqlite3.Row
        connections = {}
        for topic in map(dict, database.execute("SELECT * FROM topics")):
            qos = parse_qos(topic.get("offered_qos_profiles", ""))
            extra = ConnectionExtRosbag2(topic["serialization_format"], qos)
            connections[topic["id"]] = _connection(
                topic["name"], topic["type"], get_msgdef(None), extra
            )
        # One query a row, since a cursor reads ahead and would lose the last whole one.
        query, key = "SELECT * FROM messages WHERE id > ? ORDER BY id LIMIT 1", -1
        while row := database.execute(query, [key]).fetchone():
            yield connections[row["topic_id"]], row["timestamp"], row["data"]
            key = row["id"]


def _connection(
    topic: str, type_name: str, definition: MessageDefinition, extra: Any
) -> Connection:
    return Connection(0, topic, type_name, definition, "", 0, extra, None)


def _decompressed(compression: str, data: bytes) -> BinaryIO:
    return BytesIO(_DECOMPRESSORS[compression]().decompress(data) if compression else data)
