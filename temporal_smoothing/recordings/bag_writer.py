"""An .mcap with all that the input bag holds, and the node's topics beside it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rosbags.interfaces import Connection
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from temporal_smoothing.classes import Classes
from temporal_smoothing.errors import InputError
from temporal_smoothing.messages import outputs
from temporal_smoothing.messages.pixels import ImageFields
from temporal_smoothing.recordings.bag import Bag, Message
from temporal_smoothing.recordings.message_type import IMAGE, TYPE_ERRORS, known_types
from temporal_smoothing.recordings.recording import Recording
from temporal_smoothing.recordings.smoothing import Smoothed
from temporal_smoothing.scores import Scores

log = logging.getLogger(__name__)


@contextmanager
def open_mcap(path: Path) -> Iterator[Writer]:
    """rosbags writes a folder, of which players need only the one file."""
    with TemporaryDirectory(dir=path.parent) as scratch:
        # Version 8 stores QoS as numbers, the only form that Humble reads.
        writer = Writer(Path(scratch, path.stem), version=8, storage_plugin=StoragePlugin.MCAP)
        writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
        with writer:
            yield writer
        (writer.path / f"{path.stem}.mcap").rename(path)


class BagWriter:
    """Merges results, by the time they were known, into a second pass over the input."""

    def __init__(
        self,
        writer: Writer,
        recording: Recording,
        classes: Classes,
        namespace: str,
        probabilities: bool,
    ) -> None:
        self._writer, self._classes, self._probabilities = writer, classes, probabilities
        self._prefix = f"/{namespace.strip('/')}/".replace("//", "/")
        self._connections: dict[str, Connection] = {}
        self._input = self._copied(recording.topics.bag) if recording.topics else iter(())
        self._next_input = next(self._input, None)

    def write(self, frame: Smoothed) -> None:
        shot, result = frame.shot, frame.result
        time = round(shot.stamp * 1e9) if shot.recorded is None else shot.recorded
        self._copy_until(time)
        images = {} if shot.header else {"image": ImageFields.of(shot.image, "bgr8")}
        images |= {
            "smoothed/labels": outputs.labels_image(result),
            "smoothed/confidence": outputs.confidence_image(result),
            "smoothed/overlay": outputs.overlay_image(frame.picture(self._classes)),
        }
        if self._probabilities and shot.scores is not None:
            scores = shot.scores if isinstance(shot.scores, Scores) else Scores(shot.scores)
            images["smoothed/probabilities"] = outputs.probabilities_image(result, scores)
        for name, fields in images.items():
            self._write_image(self._prefix + name, time, shot.header or _header(time), fields)

    def finish(self) -> None:
        self._copy_until(inf)

    def _copied(self, bag: Bag) -> Iterator[Message]:
        for name, topic in bag.topics.items():
            if name.startswith(f"{self._prefix}smoothed/"):
                raise InputError(
                    f"{bag.path} already has {name}: give --namespace for the new topics."
                )
            try:
                definition, digest = topic.message_type.description()
            except TYPE_ERRORS as error:
                log.warning("%s is left out: ROS 2 cannot express its type (%s).", name, error)
                continue
            self._connections[name] = self._writer.add_connection(
                name, topic.type, msgdef=definition, rihs01=digest, offered_qos_profiles=topic.qos
            )
        return bag.messages(set(self._connections))

    def _copy_until(self, time: float) -> None:
        while (message := self._next_input) and message.time <= time:
            self._writer.write(self._connections[message.topic], message.time, message.data)
            self._next_input = next(self._input, None)

    def _write_image(self, topic: str, time: int, header: Any, fields: ImageFields) -> None:
        store = known_types()
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(topic, IMAGE, typestore=store)
        message = store.types[IMAGE](header=header, **vars(fields))
        self._writer.write(self._connections[topic], time, store.serialize_cdr(message, IMAGE))


def _header(time: int) -> Any:
    types = known_types().types
    stamp = types["builtin_interfaces/msg/Time"](*divmod(time, 10**9))
    return types["std_msgs/msg/Header"](stamp, "camera")
