"""One file of a bag, whole or cut off."""

import logging
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Connection
from zstandard import ZstdDecompressor, ZstdError

from temporal_smoothing.recordings.bags.salvage import Entry, has_write_ahead_log, salvaged

log = logging.getLogger(__name__)

# On damaged bytes the readers raise whatever their parsing or decompression happens to.
_Damage = Exception


class BagFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.damage = ""  # why the file's index cannot be used
        with _uncompressed(path) as plain:
            try:
                with _reader(plain) as reader:
                    self.connections = list(reader.connections)
            except PermissionError:
                raise
            except _Damage as error:
                self.damage = _reason(error)
            if has_write_ahead_log(plain):
                self.damage = "it was never closed"
            if self.damage:
                self.connections = _salvaged_connections(plain)

    def messages(self, topics: Collection[str]) -> Iterator[Entry]:
        with _uncompressed(self.path) as plain:
            if self.damage:
                with suppress(_Damage):
                    yield from (entry for entry in salvaged(plain) if entry[0].topic in topics)
                return
            with _reader(plain) as reader:
                wanted = [each for each in reader.connections if each.topic in topics]
                try:
                    yield from reader.messages(wanted) if wanted else ()
                except _Damage as error:
                    log.warning("%s is damaged (%s): read up to there.", self.path, _reason(error))


def _reader(path: Path) -> rosbag1.Reader | rosbag2.Reader:
    is_ros1 = path.suffix.lower() in (".bag", ".active")
    return rosbag1.Reader(path) if is_ros1 else rosbag2.Reader(path)


@contextmanager
def _uncompressed(path: Path) -> Iterator[Path]:
    if path.suffix != ".zstd":
        yield path
        return
    with TemporaryDirectory() as scratch:
        plain = Path(scratch, path.stem)
        # Whatever a damaged stream leaves is then a file that is cut off.
        with path.open("rb") as source, plain.open("wb") as target, suppress(ZstdError):
            ZstdDecompressor().copy_stream(source, target)
        yield plain


def _salvaged_connections(path: Path) -> list[Connection]:
    connections: dict[str, Connection] = {}
    counts: Counter[str] = Counter()
    with suppress(_Damage):
        for connection, _, _ in salvaged(path):
            connections.setdefault(connection.topic, connection)
            counts[connection.topic] += 1
    return [each._replace(msgcount=counts[topic]) for topic, each in connections.items()]


def _reason(error: Exception) -> str:
    return str(error).rstrip(".") or type(error).__name__
