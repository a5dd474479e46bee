"""A bag's camera and scores, decoded and paired as the live node does it."""

import logging
from collections import deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count, islice, pairwise
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from temporal_smoothing.errors import InputError
from temporal_smoothing.limits import MAX_HISTORY_BYTES, MAX_HISTORY_FRAMES
from temporal_smoothing.messages.camera import ImageReader
from temporal_smoothing.messages.scores import read_scores
from temporal_smoothing.messages.stamps import arrival_of
from temporal_smoothing.recordings.bags.bag import Bag
from temporal_smoothing.recordings.bags.message_type import (
    CLASS_PROBABILITIES,
    COMPRESSED_IMAGE,
    IMAGE,
    TENSOR_LIST,
)
from temporal_smoothing.recordings.recording import (
    DEFAULT_RATE,
    RecordedFrame,
    Recording,
    errors_at,
)
from temporal_smoothing.scores.reader import Scores
from temporal_smoothing.settings import NodeSettings
from temporal_smoothing.stream.arrivals import Arrival
from temporal_smoothing.stream.mismatch import UNSTAMPED
from temporal_smoothing.stream.pairing import Pair, Pairing

_FIRST_FRAMES = 30  # that give the rate, and show whether the camera stamps its images

log = logging.getLogger(__name__)


class _Logged(NamedTuple):
    number: int  # within its topic, from 0
    log_time: int  # ns
    message: Any


@dataclass(frozen=True)
class BagCamera:
    bag: Bag
    image_topic: str
    scores_topic: str | None
    node: NodeSettings
    max_age: float

    @property
    def scores_type(self) -> str | None:
        return self.bag.topics[self.scores_topic].type if self.scores_topic else None

    def frames(self) -> Iterator[RecordedFrame]:
        """Every frame in order, each with its own scores however late they were recorded."""
        read_image = ImageReader("rosbags")
        for image, scores in self._images_with_scores():
            frame = self._frame(image, read_image)
            yield replace(frame, scores=self._scores(scores.content)) if scores else frame

    def live_pairs(self) -> Iterator[Pair]:
        """The pairs that the node would make. Images hold a frame, and scores their message."""
        read_image = ImageReader("rosbags")
        for now, _, pairs in self._replayed(self.node.publish_on):
            for pair in pairs:
                image, scores = pair.image, pair.scores
                if not pair.late:
                    frame = replace(self._frame(image, read_image), log_time=now)
                    image = replace(image, content=frame)
                scores = scores and replace(scores, content=scores.content.message)
                yield replace(pair, image=image, scores=scores)

    def check_stamps(self) -> None:
        """Smoothing needs each frame's time. Without stamps, only `sync: arrival` gives one."""
        times = [self._time_of(image) for image in self._first_images]
        if len(times) > 1 and not any(times):
            raise InputError(f"{self.bag.path}, {self.image_topic}: {UNSTAMPED}")

    def rate(self) -> float:
        times = [self._time_of(image) for image in self._first_images]
        if len(set(times)) < len(times):  # a coarse clock repeats its stamps
            times = [image.received for image in self._first_images]
        gaps = [after - before for before, after in pairwise(times) if after > before]
        return 1 / median(gaps) if gaps else DEFAULT_RATE

    @cached_property
    def _first_images(self) -> list[Arrival]:
        first = islice(self._arrivals(), _FIRST_FRAMES)
        return [replace(image, content=None) for _, image in first]

    def _time_of(self, image: Arrival) -> float:
        return image.received if self.node.sync == "arrival" else image.stamp

    def _arrivals(self, *other_topics: str) -> Iterator[tuple[str, Arrival]]:
        """The messages of the camera and of these topics. Each arrives at its log time."""
        indices = {topic: count() for topic in (self.image_topic, *other_topics)}
        for message in self.bag.messages(indices):
            arrival = arrival_of(self.bag.decoded(message), received=message.time / 1e9)
            content = _Logged(next(indices[message.topic]), message.time, arrival.content)
            yield message.topic, replace(arrival, content=content)

    def _replayed(self, publish_on: str) -> Iterator[tuple[int, Arrival | None, list[Pair]]]:
        """For each message: its log time, the message if it is an image, and the pairs it makes."""
        assert self.scores_topic
        pairing = Pairing(publish_on, self.node.sync, self.max_age)
        for topic, arrival in self._arrivals(self.scores_topic):
            if topic == self.image_topic:
                yield arrival.content.log_time, arrival, pairing.add_image(arrival)
            else:
                yield arrival.content.log_time, None, pairing.add_scores(arrival)
        _report_unpaired(pairing, f"{self.bag.path}, {self.scores_topic}")

    def _images_with_scores(self) -> Iterator[tuple[Arrival, Arrival | None]]:
        if not self.scores_topic:
            yield from ((image, None) for _, image in self._arrivals())
            return
        waiting: deque[Arrival] = deque()  # images whose scores may still come
        for _, image, pairs in self._replayed("scores"):
            if image:
                waiting.append(image)
            for pair in pairs:
                while pair.scores and pair.image in waiting:
                    oldest = waiting.popleft()
                    yield oldest, pair.scores if oldest is pair.image else None
            while len(waiting) > MAX_HISTORY_FRAMES or (
                len(waiting) > 1 and sum(each.size for each in waiting) > MAX_HISTORY_BYTES
            ):
                yield waiting.popleft(), None
        yield from ((image, None) for image in waiting)

    def _frame(self, image: Arrival, read_image: ImageReader) -> RecordedFrame:
        index, log_time, message = image.content
        with errors_at(f"{self.bag.path}, {self.image_topic}, message {index}"):
            pixels = read_image(message)
        stamp = self._time_of(image)
        return RecordedFrame(pixels, stamp, index, header=message.header, log_time=log_time)

    def _scores(self, scores: _Logged) -> Scores:
        with errors_at(f"{self.bag.path}, {self.scores_topic}, message {scores.number}"):
            return read_scores(scores.message, self.node.tensor_name)


@dataclass(frozen=True)
class BagRecording(Recording):
    camera: BagCamera = field(kw_only=True)


def open_bag(
    path: Path,
    image_topic: str | None,
    scores_topic: str | None,
    node: NodeSettings,
    max_age: float,
) -> BagRecording:
    bag = Bag(path)
    if scores_topic:
        types = (IMAGE, CLASS_PROBABILITIES, TENSOR_LIST)
        scores_topic = _chosen_topic("scores", scores_topic, bag, types)
    image_topic = _chosen_topic("image", image_topic, bag, (IMAGE, COMPRESSED_IMAGE), scores_topic)
    camera = BagCamera(bag, image_topic, scores_topic, node, max_age)
    frame_count = bag.topics[image_topic].count
    return BagRecording(path, camera.rate(), frame_count, camera.frames, camera=camera)


def _report_unpaired(pairing: Pairing, where: str) -> None:
    tallies = pairing.image_tally, pairing.scores_tally
    images, scores = (tally.counts()["received"] for tally in tallies)
    if 2 * pairing.pairs < min(images, scores):  # so few stamps can match by chance
        raise InputError(f"{where}: {pairing.why_unpaired()}")
    if unpaired := scores - pairing.pairs:
        notice = (
            "%s: %d of %d messages match no image. Record every frame that the classifier reads, "
            "or raise max_age if it answers later than that."
        )
        log.warning(notice, where, unpaired, scores)


def _chosen_topic(
    role: str, asked: str | None, bag: Bag, types: Collection[str], taken: str | None = None
) -> str:
    names = [
        name
        for name, topic in sorted(bag.topics.items())
        if topic.type in types and topic.count and name != taken
    ]
    matching = [name for name in names if not asked or name.strip("/") == asked.strip("/")]
    if len(matching) == 1:
        return matching[0]
    if not names:
        others = ", ".join(
            f"{name} ({topic.count} {topic.type})" for name, topic in bag.topics.items()
        )
        raise InputError(f"{bag.path} has no {role} messages. Its topics are: {others or 'none'}.")
    problem = f"no {role} messages on {asked}" if asked else f"several {role} topics"
    raise InputError(f"{bag.path} has {problem}: give --{role}-topic, one of {', '.join(names)}.")
