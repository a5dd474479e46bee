"""An .mcap with all that the input bag holds, and the node's topics beside it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from rosbags.interfaces import Connection
from rosbags.rosbag2 import StoragePlugin, Writer

from temporal_smoothing.classes import Classes
from temporal_smoothing.errors import InputError
from temporal_smoothing.messages import outputs
from temporal_smoothing.messages.pixels import ImageFields
from temporal_smoothing.recordings.bags.bag import Bag, Message
from temporal_smoothing.recordings.bags.message_type import (
    CLASS_PROBABILITIES,
    IMAGE,
    TYPE_ERRORS,
    known_types,
)
from temporal_smoothing.recordings.recording import Recording
from temporal_smoothing.recordings.smoothing import Smoothed
from temporal_smoothing.scores.reader import Scores

log = logging.getLogger(__name__)


@contextmanager
def open_mcap(path: Path) -> Iterator[Writer]:
    """rosbags writes a folder, of which players need only the one file.

    It is not compressed: on camera images zstd saves a third, and takes longer than smoothing.
    """
    with TemporaryDirectory(dir=path.parent) as scratch:
        # Version 8 stores QoS as numbers, the only form that Humble reads.
        writer = Writer(Path(scratch, path.stem), version=8, storage_plugin=StoragePlugin.MCAP)
        with writer:
            yield writer
        (writer.path / f"{path.stem}.mcap").rename(path)


class BagWriter:
    """Merges results, by the time they were known, into a second pass over the input."""

    def __init__(
        self, writer: Writer, recording: Recording, namespace: str, probabilities: bool
    ) -> None:
        self._writer, self._topics, self._probabilities = writer, recording.topics, probabilities
        self._prefix = f"/{namespace.strip('/')}/".replace("//", "/")
        self._connections: dict[str, Connection] = {}
        self._input = self._copied(self._topics.bag) if self._topics else iter(())
        self._next_input = next(self._input, None)

    def write(self, frame: Smoothed) -> None:
        shot, result = frame.shot, frame.result
        time = round(shot.stamp * 1e9) if shot.recorded is None else shot.recorded
        header = shot.header or header_at(time)
        self._copy_until(time)
        if not self._topics:
            self._write("image", time, image_message(header, ImageFields.of(shot.image, "bgr8")))
        for name, fields in (
            ("labels", outputs.labels_image(result)),
            ("confidence", outputs.confidence_image(result)),
            ("overlay", outputs.overlay_image(frame.picture())),
        ):
            self._write(f"smoothed/{name}", time, image_message(header, fields))
        if self._probabilities and shot.scores is not None and result.class_count:
            scores = shot.scores if isinstance(shot.scores, Scores) else Scores(shot.scores)
            image = image_message(header, outputs.probabilities_image(result, scores))
            self._write("smoothed/probabilities", time, self._in_kind(image, scores, frame.classes))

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

    def _in_kind(self, image: Any, scores: Scores, classes: Classes) -> Any:
        """ClassProbabilities, if that is what came in."""
        source = self._topics and self._topics.bag.topics.get(self._topics.scores_topic or "")
        if not source or source.type != CLASS_PROBABILITIES:
            return image
        region = np.array(scores.region or (0, 0, 0, 0), np.float32)
        kind = known_types().types[CLASS_PROBABILITIES]
        return kind(image.header, image, "probabilities", list(classes.names), region)

    def _write(self, name: str, time: int, message: Any) -> None:
        store, topic, kind = known_types(), self._prefix + name, message.__msgtype__
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(topic, kind, typestore=store)
        self._writer.write(self._connections[topic], time, store.serialize_cdr(message, kind))


def image_message(header: Any, fields: ImageFields) -> Any:
    return known_types().types[IMAGE](header=header, **vars(fields))


def header_at(time: int) -> Any:
    types = known_types().types
    stamp = types["builtin_interfaces/msg/Time"](*divmod(time, 10**9))
    return types["std_msgs/msg/Header"](stamp, "camera")
