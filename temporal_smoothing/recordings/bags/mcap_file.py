"""One .mcap file, read with the mcap library: with or without chunks and index, whole or cut off.

The library's own `iter_messages` loads a file without an index into memory to sort it, and ends at
the first damaged chunk. So the file is read here in spans, which are merged by log time.
"""

import heapq
import logging
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from io import BytesIO
from math import inf
from pathlib import Path
from typing import BinaryIO

from mcap import records
from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.reader import SeekingReader
from mcap.stream_reader import MAGIC_SIZE, StreamReader, breakup_chunk
from mcap.summary import Summary
from rosbags.convert.converter import LATCH
from rosbags.rosbag2.metadata import parse_qos

from temporal_smoothing.recordings.bags.cut_files import Damage, WrittenPart, decompressed, reason
from temporal_smoothing.recordings.bags.topic import Message, Topic

_SPAN_BYTES = 2**20  # of messages outside chunks
_RECORD_HEADER_BYTES = 9  # the opcode and the length

log = logging.getLogger(__name__)


@dataclass
class _Span:
    """A chunk, or a run of records outside chunks."""

    start: int  # bytes
    end: int
    earliest: float = inf  # log time
    channels: set[int] = field(default_factory=set)  # empty if the index does not say


class McapFile:
    def __init__(self, path: Path, plain: Path) -> None:
        """`plain` is the file itself, or its unpacked copy."""
        self.path = path
        self.damage = ""  # why the file ends early
        self._spans: list[_Span] = []
        self._cut_at: int | None = None  # where the record that was cut off begins
        summary = _summary(plain)
        if summary and summary.statistics and _lists_everything(summary):
            counts = summary.statistics.channel_message_counts
            for chunk in summary.chunk_indexes:
                start, channels = chunk.chunk_start_offset, set(chunk.message_index_offsets)
                span = _Span(start, start + chunk.chunk_length, chunk.message_start_time, channels)
                self._spans.append(span)
        else:
            summary = summary or Summary()
            counts = self._scan(plain, summary)
        self._spans.sort(key=lambda span: span.earliest)
        self._topics = {
            key: _topic(channel, summary.schemas.get(channel.schema_id), counts.get(key, 0))
            for key, channel in summary.channels.items()
        }
        self.topics = list(self._topics.values())

    def messages(self, plain: Path, topics: Collection[Topic]) -> Iterator[Message]:
        """In the order of their log times, and in the file's order where those are equal."""
        names = {key: topic.name for key, topic in self._topics.items() if topic in topics}
        waiting: list[tuple[int, int, int, Message]] = []
        with WrittenPart(plain) as file:
            for span in self._spans:
                while waiting and waiting[0][0] < span.earliest:
                    yield heapq.heappop(waiting)[-1]
                if span.channels and span.channels.isdisjoint(names):
                    continue
                for at, record in enumerate(self._records_in(file, span)):
                    if isinstance(record, records.Message) and record.channel_id in names:
                        message = _message(names[record.channel_id], record)
                        heapq.heappush(waiting, (message.time, span.start, at, message))
        yield from (entry[-1] for entry in sorted(waiting))

    def _scan(self, plain: Path, summary: Summary) -> dict[int, int]:
        """Find the spans, add schemas and channels to `summary`, and count the messages."""
        counts: Counter[int] = Counter()
        with WrittenPart(plain) as file:
            for span in self._find_spans(file):
                for record in self._records_in(file, span):
                    if isinstance(record, records.Schema):
                        summary.schemas[record.id] = record
                    elif isinstance(record, records.Channel):
                        summary.channels[record.id] = record
                    elif isinstance(record, records.Message):
                        counts[record.channel_id] += 1
                        span.channels.add(record.channel_id)
                        span.earliest = min(span.earliest, record.log_time)
                if span.channels:
                    self._spans.append(span)
        return counts

    def _find_spans(self, file: BinaryIO) -> Iterator[_Span]:
        """The caller must leave the file at the end of each span, as reading the span does."""
        start = end = MAGIC_SIZE
        try:
            for record in StreamReader(file, emit_chunks=True).records:
                end = file.tell()
                if isinstance(record, records.Chunk) or end - start > _SPAN_BYTES:
                    yield _Span(start, end)
                    start = end
        except Damage as error:
            self.damage, self._cut_at = reason(error), end
        if start < end:
            yield _Span(start, end)
        if self._cut_at:
            yield _Span(end, end)

    def _records_in(self, file: BinaryIO, span: _Span) -> list[records.McapRecord]:
        file.seek(span.start)
        if span.start == self._cut_at:
            return _records_of_cut_chunk(file)
        found: list[records.McapRecord] = []
        content = BytesIO(file.read(span.end - span.start))
        try:
            for record in StreamReader(content, skip_magic=True, emit_chunks=True).records:
                if isinstance(record, records.Chunk):
                    found += breakup_chunk(record, validate_crc=True)
                else:
                    found.append(record)
                if content.tell() == span.end - span.start:
                    break
        except Damage as error:
            notice = "%s is damaged after byte %d (%s): the messages of one chunk are left out."
            log.warning(notice, self.path, span.start, reason(error))
        return found


def _summary(plain: Path) -> Summary | None:
    with plain.open("rb") as file, suppress(Damage):
        return SeekingReader(file, record_size_limit=plain.stat().st_size).get_summary()
    return None


def _lists_everything(summary: Summary) -> bool:
    """Each part of a summary is optional."""
    counts = summary.statistics.channel_message_counts if summary.statistics else {}
    schemas = {channel.schema_id for channel in summary.channels.values()} - {0}
    described = counts.keys() <= summary.channels.keys() and schemas <= summary.schemas.keys()
    return bool(summary.chunk_indexes and counts and described)


def _records_of_cut_chunk(file: BinaryIO) -> list[records.McapRecord]:
    """The whole records in the chunk that the file ends in, if it ends in one."""
    found: list[records.McapRecord] = []
    with suppress(Damage):
        if file.read(_RECORD_HEADER_BYTES)[0] == Opcode.CHUNK:
            chunk = records.Chunk.read(ReadDataStream(file))
            content = decompressed(chunk.compression, chunk.data)
            found.extend(StreamReader(content, skip_magic=True).records)
    return found


def _topic(channel: records.Channel, schema: records.Schema | None, count: int) -> Topic:
    metadata = channel.metadata
    topic = Topic(channel.topic, schema.name if schema else "", channel.message_encoding)
    topic.type_hash, topic.count = metadata.get("topic_type_hash", ""), count
    if schema:
        topic.definition, topic.definition_encoding = schema.data, schema.encoding
    with suppress(Damage):  # the messages are of use without it
        latching = metadata.get("latching") in ("1", "true")
        topic.qos = LATCH if latching else parse_qos(metadata.get("offered_qos_profiles", ""))
    return topic


def _message(topic: str, record: records.Message) -> Message:
    return Message(topic, record.log_time, record.data, record.publish_time, record.sequence)
