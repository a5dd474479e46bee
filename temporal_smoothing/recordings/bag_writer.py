"""A copy of the input bag, with the node's output topics added."""

import logging
from collections.abc import Iterator
from math import inf
from typing import Any

import numpy as np

from temporal_smoothing.classes import Classes
from temporal_smoothing.errors import InputError
from temporal_smoothing.messages import outputs
from temporal_smoothing.messages.pixels import ImageFields
from temporal_smoothing.recordings.bags.bag import Bag
from temporal_smoothing.recordings.bags.camera import BagRecording
from temporal_smoothing.recordings.bags.mcap_writer import McapWriter, header_at, image_message
from temporal_smoothing.recordings.bags.message_type import (
    CLASS_PROBABILITIES,
    TYPE_ERRORS,
    known_types,
)
from temporal_smoothing.recordings.bags.topic import Message
from temporal_smoothing.recordings.recording import Recording
from temporal_smoothing.recordings.smoothing import Smoothed
from temporal_smoothing.scores.reader import Scores

log = logging.getLogger(__name__)


class BagWriter:
    """Copies the input in a second pass, and puts each result at the time it became known."""

    def __init__(
        self, mcap: McapWriter, recording: Recording, namespace: str, probabilities: bool
    ) -> None:
        self._mcap, self._probabilities = mcap, probabilities
        self._camera = recording.camera if isinstance(recording, BagRecording) else None
        self._prefix = f"/{namespace.strip('/')}/".replace("//", "/")
        self._input = self._start_copy(self._camera.bag) if self._camera else iter(())
        self._next_input = next(self._input, None)

    def write(self, smoothed: Smoothed) -> None:
        frame, result = smoothed.frame, smoothed.result
        time = round(frame.stamp * 1e9) if frame.log_time is None else frame.log_time
        header = frame.header or header_at(time)
        images = {
            "smoothed/labels": outputs.labels_image(result),
            "smoothed/confidence": outputs.confidence_image(result),
            "smoothed/overlay": outputs.overlay_image(smoothed.picture()),
        }
        if not self._camera:
            images = {"image": ImageFields.of(frame.image, "bgr8"), **images}
        self._copy_until(time)
        for name, fields in images.items():
            self._mcap.write(self._prefix + name, time, image_message(header, fields))
        if self._probabilities and frame.scores is not None and result.class_count:
            scores = frame.scores if isinstance(frame.scores, Scores) else Scores(frame.scores)
            image = image_message(header, outputs.probabilities_image(result, scores))
            message = self._like_the_input(image, scores, smoothed.classes)
            self._mcap.write(f"{self._prefix}smoothed/probabilities", time, message)

    def finish(self) -> None:
        self._copy_until(inf)

    def _start_copy(self, bag: Bag) -> Iterator[Message]:
        copied = set()
        for name, message_type in bag.types.items():
            if name.startswith(f"{self._prefix}smoothed/"):
                raise InputError(
                    f"{bag.path} already has {name}: give --namespace for the new topics."
                )
            try:
                self._mcap.add_topic(message_type.as_ros2())
                copied.add(name)
            except TYPE_ERRORS as error:
                log.warning("%s is left out: ROS 2 cannot express its type (%s).", name, error)
        return bag.messages(copied)

    def _copy_until(self, time: float) -> None:
        while (message := self._next_input) and message.time <= time:
            self._mcap.copy(message)
            self._next_input = next(self._input, None)

    def _like_the_input(self, image: Any, scores: Scores, classes: Classes) -> Any:
        """The image, inside a ClassProbabilities message if the scores came in one."""
        if not self._camera or self._camera.scores_type != CLASS_PROBABILITIES:
            return image
        region = np.array(scores.region or (0, 0, 0, 0), np.float32)
        wrapper = known_types().types[CLASS_PROBABILITIES]
        return wrapper(image.header, image, "probabilities", list(classes.names), region)
