"""Reads a .db3 or .bag file up to its first damage.

rosbags opens only files that were closed cleanly, since it relies on their index.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from io import SEEK_CUR
from pathlib import Path
from typing import BinaryIO

from rosbags.interfaces import (
    Connection,
    ConnectionExtRosbag1,
    ConnectionExtRosbag2,
    MessageDefinition,
    MessageDefinitionFormat,
)
from rosbags.rosbag1.reader import Header, RecordType, read_bytes, read_uint32
from rosbags.rosbag2.metadata import parse_qos

from temporal_smoothing.recordings.bags.cut_files import WrittenPart, decompressed

Entry = tuple[Connection, int, bytes]  # as rosbags gives it: with the time in ns, and the data

_ROS1_MAGIC = b"#ROSBAG V2.0\n"


def salvaged(path: Path) -> Iterator[Entry]:
    """The file's messages as they were written. At the damage it stops, or raises any error."""
    if path.suffix.lower() == ".db3":
        yield from _sqlite_messages(path)
        return
    with WrittenPart(path) as file:
        if file.read(len(_ROS1_MAGIC)) == _ROS1_MAGIC:
            yield from _ros1_messages(file, {})


def has_write_ahead_log(path: Path) -> bool:
    """Whether SQLite was stopped with its newest rows still in a file beside this one."""
    log = path.with_name(f"{path.name}-wal")
    return log.exists() and log.stat().st_size > 0


def _ros1_messages(file: BinaryIO, connections: dict[int, Connection]) -> Iterator[Entry]:
    while file.read(1):
        file.seek(-1, SEEK_CUR)
        header = Header.read(file)
        kind, size = header.get_uint8("op"), read_uint32(file)
        if kind == RecordType.CHUNK:
            # An uncompressed chunk's records follow directly. An unfinished chunk has size 0.
            if (compression := header.get_string("compression")) != "none":
                chunk = decompressed(compression, file.read(size or -1))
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
    key, topic = header.get_uint32("conn"), header.get_string("topic")
    text = details.get_string("message_definition")
    definition = MessageDefinition(MessageDefinitionFormat.MSG, text)
    extra = ConnectionExtRosbag1(None, int(details.get("latching") == b"1"))
    return Connection(key, topic, details.get_string("type"), definition, "", 0, extra, None)


def _sqlite_messages(path: Path) -> Iterator[Entry]:
    access = "mode=ro" if has_write_ahead_log(path) else "immutable=1"
    address = f"{path.absolute().as_uri()}?{access}"
    with closing(sqlite3.connect(address, uri=True, check_same_thread=False)) as database:
        database.execute("PRAGMA writable_schema = ON")  # tolerate a file shorter than it says
        database.row_factory = sqlite3.Row
        connections, undefined = {}, MessageDefinition(MessageDefinitionFormat.NONE, "")
        for topic in map(dict, database.execute("SELECT * FROM topics")):
            qos = parse_qos(topic.get("offered_qos_profiles", ""))
            extra = ConnectionExtRosbag2(topic["serialization_format"], qos)
            connections[topic["id"]] = Connection(
                topic["id"], topic["name"], topic["type"], undefined, "", 0, extra, None
            )
        # One query a row, since a cursor reads ahead and would lose the last whole one.
        query, key = "SELECT * FROM messages WHERE id > ? ORDER BY id LIMIT 1", -1
        while row := database.execute(query, [key]).fetchone():
            yield connections[row["topic_id"]], row["timestamp"], row["data"]
            key = row["id"]
