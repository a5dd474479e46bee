"""A bag's camera and scores, decoded and paired as the live node does."""

import logging
from collections import deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import count, islice, pairwise
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from temporal_smoothing.errors import InputError
from temporal_smoothing.limits import MAX_HISTORY_BYTES, MAX_HISTORY_FRAMES
from temporal_smoothing.messages.camera import ImageReader
from temporal_smoothing.messages.scores import read_scores
from temporal_smoothing.messages.stamps import arrival_of, seconds_of
from temporal_smoothing.recordings.bags.bag import Bag
from temporal_smoothing.recordings.bags.message_type import (
    CLASS_PROBABILITIES,
    COMPRESSED_IMAGE,
    IMAGE,
    TENSOR_LIST,
)
from temporal_smoothing.recordings.folder import DEFAULT_RATE
from temporal_smoothing.recordings.recording import RecordedFrame, Recording, naming, numbered
from temporal_smoothing.scores.reader import Scores
from temporal_smoothing.settings import NodeSettings
from temporal_smoothing.stream.arrivals import Arrival
from temporal_smoothing.stream.mismatch import UNSTAMPED
from temporal_smoothing.stream.pairing import Pair, Pairing

_RATE_SAMPLE = 30  # frames
_MISSING_IMAGES = (
    "Record every frame that the classifier reads, or raise max_age if it answers later than that."
)

log = logging.getLogger(__name__)


class _Numbered(NamedTuple):
    number: int  # within its topic
    recorded: int  # ns
    message: Any


def open_bag(
    path: Path,
    image_topic: str | None,
    scores_topic: str | None,
    node: NodeSettings,
    max_age: float,
) -> Recording:
    bag = Bag(path)
    if scores_topic:
        types = (IMAGE, CLASS_PROBABILITIES, TENSOR_LIST)
        scores_topic = _chosen("scores", scores_topic, bag, types)
    image_topic = _chosen("image", image_topic, bag, (IMAGE, COMPRESSED_IMAGE), scores_topic)
    topics = CameraTopics(bag, image_topic, scores_topic, node, max_age)
    return Recording(
        path, topics.rate(), bag.topics[image_topic].count, topics.frames, topics=topics
    )


@dataclass(frozen=True)
class CameraTopics:
    bag: Bag
    image_topic: str
    scores_topic: str | None
    node: NodeSettings
    max_age: float

    def frames(self) -> Iterator[RecordedFrame]:
        """Every frame in order, with its scores however late they were recorded."""
        read_image = ImageReader("rosbags")
        for image, scores in self._pairs():
            shot = self._shot(image.content, read_image)
            yield replace(shot, scores=self._scores(scores.content)) if scores else shot

    def steps(self) -> Iterator[Pair]:
        """What the node would do on these topics."""
        read_image = ImageReader("rosbags")
        for now, _, steps in self._paired(self.node.publish_on):
            for step in steps:
                image, scores = step.image, step.scores
                if not step.late:
                    shot = replace(self._shot(image.content, read_image), recorded=now)
                    image = replace(image, content=shot)
                scores = scores and replace(scores, content=scores.content.message)
                yield replace(step, image=image, scores=scores)

    def check_stamps(self) -> None:
        """Smoothing needs each frame's time, and only `sync: arrival` takes it from the bag."""
        stamps = [image.stamp for _, image in islice(self._arrivals(), _RATE_SAMPLE)]
        if self.node.sync != "arrival" and len(stamps) > 1 and not any(stamps):
            raise InputError(f"{self.bag.path}, {self.image_topic}: {UNSTAMPED}")

    def rate(self) -> float:
        first = [image.content for _, image in islice(self._arrivals(), _RATE_SAMPLE)]
        stamps = [seconds_of(each.message.header.stamp) for each in first]
        recorded = [each.recorded / 1e9 for each in first]
        for times in [recorded] if self.node.sync == "arrival" else [stamps, recorded]:
            if gaps := [after - before for before, after in pairwise(times) if after > before]:
                return 1 / median(gaps)
        return DEFAULT_RATE

    def _arrivals(self, *other_topics: str) -> Iterator[tuple[str, Arrival]]:
        numbers = {topic: count() for topic in (self.image_topic, *other_topics)}
        for message in self.bag.messages(numbers):
            arrival = arrival_of(self.bag.decoded(message), received=message.time / 1e9)
            content = _Numbered(next(numbers[message.topic]), message.time, arrival.content)
            yield message.topic, replace(arrival, content=content)

    def _paired(self, publish_on: str) -> Iterator[tuple[int, Arrival | None, list[Pair]]]:
        """For each message: its time, itself if it is an image, and the steps that it allows."""
        assert self.scores_topic
        pairing = Pairing(publish_on, self.node.sync, self.max_age)
        for topic, arrival in self._arrivals(self.scores_topic):
            if topic == self.image_topic:
                yield arrival.content.recorded, arrival, pairing.add_image(arrival)
            else:
                yield arrival.content.recorded, None, pairing.add_scores(arrival)

        _report(pairing, f"{self.bag.path}, {self.scores_topic}")

    def _pairs(self) -> Iterator[tuple[Arrival, Arrival | None]]:
        if not self.scores_topic:
            yield from ((image, None) for _, image in self._arrivals())
            return
        waiting: deque[Arrival] = deque()
        for _, image, steps in self._paired("scores"):
            waiting.extend([image] if image else [])
            for step in steps:
                while step.scores and step.image in waiting:
                    oldest = waiting.popleft()
                    yield oldest, step.scores if oldest is step.image else None
            while len(waiting) > MAX_HISTORY_FRAMES or (
                len(waiting) > 1 and sum(each.size for each in waiting) > MAX_HISTORY_BYTES
            ):
                yield waiting.popleft(), None
        yield from ((image, None) for image in waiting)

    def _shot(self, image: _Numbered, read_image: ImageReader) -> RecordedFrame:
        with naming(f"{self.bag.path}, {self.image_topic}, message {image.number}"):
            pixels, header = read_image(image.message), image.message.header
        stamp = image.recorded / 1e9 if self.node.sync == "arrival" else seconds_of(header.stamp)
        return RecordedFrame(pixels, stamp, numbered(image.number), None, header, image.recorded)

    def _scores(self, scores: _Numbered) -> Scores:
        with naming(f"{self.bag.path}, {self.scores_topic}, message {scores.number}"):
            return read_scores(scores.message, self.node.tensor_name)


def _report(pairing: Pairing, where: str) -> None:
    tallies = pairing.image_tally, pairing.scores_tally
    images, scores = (tally.counts()["received"] for tally in tallies)
    if 2 * pairing.pairs < min(images, scores):  # the few pairs are then chance
        raise InputError(f"{where}: {pairing.why_unpaired()}")
    if unpaired := scores - pairing.pairs:
        notice = "%s: %d of %d messages match no image. %s"
        log.warning(notice, where, unpaired, scores, _MISSING_IMAGES)


def _chosen(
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
