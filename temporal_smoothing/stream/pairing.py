"""Which scores belong to which image."""

from collections import deque
from dataclasses import dataclass, replace
from math import inf

from temporal_smoothing.limits import MAX_HISTORY_BYTES, MAX_HISTORY_FRAMES, SAME_STAMP
from temporal_smoothing.stream.arrivals import Arrival, Tally
from temporal_smoothing.stream.clock import CameraClock
from temporal_smoothing.stream.mismatch import SLOP, RecentStamps

_ALWAYS_KEPT = 32  # messages that wait for a partner however long it takes
_SUSPICIOUS_MISSES = 3  # scores in a row that found no image
_TRANSPORT_JITTER = 0.005  # seconds
# Frames that a coarse clock may give one stamp. Past that the stamp is stuck, and says nothing.
_LONGEST_TICK = 16


@dataclass(frozen=True)
class Pair:
    """An image and its scores, if it has any: one piece of work for the smoother."""

    image: Arrival
    scores: Arrival | None
    stamp: float  # what the smoother is told; under `sync: arrival`, when the image arrived
    camera_time: float  # seconds that the camera had run when the pair was made
    late: bool = False  # the image is already answered, so these scores only correct history
    ambiguous: bool = False  # the scores may be of a later image with the same stamp

    @property
    def arrivals(self) -> tuple[Arrival, ...]:
        return (self.image, self.scores) if self.scores else (self.image,)


class Pairing:
    """Turns the camera's and the classifier's messages into pairs.

    Each stream keeps its order, but either may be ahead. Nothing is sorted by stamp, so a looped
    bag or a stray stamp costs no pairs.
    """

    def __init__(self, publish_on: str = "scores", sync: str = "history", max_age: float = 2.0):
        self.publish_on, self.sync, self.max_age = publish_on, sync, max_age
        self.image_tally, self.scores_tally = Tally(), Tally()
        self.pairs = self.ambiguous_pairs = 0
        self._images: deque[Arrival] = deque()
        self._scores: deque[Arrival] = deque()
        self._answered: set[Arrival] = set()  # waiting images that went out without scores
        self._clock, self._stamps = CameraClock(), RecentStamps()
        self._paired_at = inf
        self._skipped = False  # whether the newest pair passed over an image
        self._last_image_at: float | None = None

    def add_image(self, image: Arrival) -> list[Pair]:
        self.image_tally.receive()
        self._stamps.images.append(image.stamp)
        stamp = self.stamp_of(image)
        pairs = self._pairs_at_zero() if stamp != 0 == self._clock.stamp else []
        self._clock.advance(stamp, image.received, longest_step=self.max_age / 4)
        self._images.append(image)
        if scores := self._scores_for(image):
            pairs.append(self._paired(image, scores))
        # Once the last labels have expired, whoever still holds them must be told.
        elif self.publish_on == "image" or self._clock.seconds - self._paired_at > self.max_age:
            pairs.append(self._without_scores(image))
        self._last_image_at = image.received
        self._trim(self._images)
        return pairs

    def add_scores(self, scores: Arrival) -> list[Pair]:
        self.scores_tally.receive()
        self._stamps.scores.append(scores.stamp)
        self._scores.append(scores)
        if image := self._image_for(scores):
            return [self._paired(image, scores)]
        self._trim(self._scores)
        return []

    def clear(self) -> None:
        """Drop every message that waits for its partner."""
        for waiting in (self._images, self._scores):
            self._drop(waiting, len(waiting))
        self._paired_at, self._last_image_at, self._skipped = inf, None, False
        self._clock.stamp, self._stamps = None, RecentStamps()

    def stamp_of(self, image: Arrival) -> float:
        """The image's time for the smoother."""
        return image.received if self.sync == "arrival" else image.stamp

    def why_unpaired(self) -> str:
        """The cause and the remedy, for when both streams flow and few pairs come."""
        return self._stamps.mismatch(self.sync, self.max_age)

    def _scores_for(self, image: Arrival) -> Arrival | None:
        if self.sync == "arrival":
            return self._scores[-1] if self._scores and self._overtook(image) else None
        scores = self._matching(image, self._scores)
        return scores if scores and not self._is_chance(image, scores) else None

    def _image_for(self, scores: Arrival) -> Arrival | None:
        if self.sync == "arrival":
            return self._images[-1] if self._images else None
        image = self._matching(scores, self._images)
        return image if image and not self._is_chance(image, scores) else None

    def _matching(self, arrival: Arrival, waiting: deque[Arrival]) -> Arrival | None:
        """The nearest in stamp. Among equals it is the oldest, since both streams keep order."""
        nearest = min(waiting, key=lambda other: abs(other.stamp - arrival.stamp), default=None)
        if nearest is None or not self._identifies_a_frame(arrival.stamp):
            return None
        tolerance = SLOP if self.sync == "approximate" else SAME_STAMP
        return nearest if abs(nearest.stamp - arrival.stamp) <= tolerance else None

    def _identifies_a_frame(self, stamp: float) -> bool:
        if stamp != self._clock.stamp:
            return True
        # Zero is a time, as in a simulation, only once the camera's stamps have gone on from it.
        return stamp != 0 and min(self._clock.repeats, len(self._images)) <= _LONGEST_TICK

    def _is_chance(self, image: Arrival, scores: Arrival) -> bool:
        """Another clock's stamps sometimes fall near an image's, but seldom twice in a row."""
        misses = self._scores.index(scores)
        if image.stamp == scores.stamp or misses < _SUSPICIOUS_MISSES:
            return False
        return self._matching(self._scores[misses - 1], self._images) is None

    def _overtook(self, image: Arrival) -> bool:
        """Whether the waiting scores came just ahead of this image, as a smaller message can.

        Any earlier, and they are an earlier image's. Taking them would leave all later scores one
        frame behind for good.
        """
        lead = image.received - self._scores[-1].received
        if self._last_image_at is None:
            return lead <= self.max_age
        return lead <= max((image.received - self._last_image_at) / 4, _TRANSPORT_JITTER)

    def _pairs_at_zero(self) -> list[Pair]:
        """The stamps have left zero, so the few zeros before were a clock's start."""
        if self._clock.repeats > _LONGEST_TICK:
            return []
        images, scores = (
            [each for each in waiting if each.stamp == 0]
            for waiting in (self._images, self._scores)
        )
        return [self._paired(*pair) for pair in zip(images, scores, strict=False)]

    def _paired(self, image: Arrival, scores: Arrival) -> Pair:
        late = self.publish_on == "image" and image in self._answered
        ambiguous = self._is_ambiguous(image)
        self._skipped = image is not self._images[0]
        for waiting, partner in ((self._images, image), (self._scores, scores)):
            self._drop(waiting, waiting.index(partner))
            self._answered.discard(waiting.popleft())
        self.pairs += 1
        self.ambiguous_pairs += ambiguous
        self._paired_at = self._clock.seconds
        return Pair(image, scores, self.stamp_of(image), self._clock.seconds, late, ambiguous)

    def _is_ambiguous(self, image: Arrival) -> bool:
        """Order tells the frames of one stamp apart only if the classifier answers them all."""
        place = self._images.index(image)
        shared = place + 1 < len(self._images) and self._images[place + 1].stamp == image.stamp
        return shared and (place > 0 or self._skipped)

    def _without_scores(self, image: Arrival) -> Pair:
        if self.publish_on == "image":  # late scores need only its stamp
            self._images[-1] = replace(image, content=None, size=0)
        self._answered.add(self._images[-1])
        return Pair(image, None, self.stamp_of(image), self._clock.seconds)

    def _trim(self, waiting: deque[Arrival]) -> None:
        unstamped = self._clock.stamp == 0 and self._clock.repeats > _LONGEST_TICK
        while unstamped and waiting and waiting[0].stamp == 0:
            self._drop(waiting, 1, "refused")
        while len(waiting) > 1 and (
            len(waiting) > MAX_HISTORY_FRAMES
            or sum(arrival.size for arrival in waiting) > MAX_HISTORY_BYTES
            or (
                len(waiting) > _ALWAYS_KEPT
                and waiting[-1].received - waiting[0].received > self.max_age
            )
        ):
            self._drop(waiting, 1)

    def _drop(self, waiting: deque[Arrival], count: int, outcome: str = "unpaired") -> None:
        tally = self.image_tally if waiting is self._images else self.scores_tally
        for _ in range(count):
            arrival = waiting.popleft()
            if arrival in self._answered:
                self._answered.remove(arrival)
            else:
                tally.settle(arrival, outcome)
