"""Which scores belong to which image."""

from collections import deque
from dataclasses import dataclass, replace

from temporal_smoothing.limits import MAX_HISTORY_BYTES, MAX_HISTORY_FRAMES, SAME_STAMP
from temporal_smoothing.stream.alternation import STEADY_RUN, overtook, steady_pairs
from temporal_smoothing.stream.arrivals import Arrival, Tally

_ALWAYS_KEPT = 32  # arrivals that wait for a partner however long it takes
_SUSPICIOUS_MISSES = 3  # scores in a row that found no image
_MOST_JITTER = STEADY_RUN + 1  # unstamped scores that may pile up before counting proves nothing

BY_ORDER = (
    "Stamps are zero, so scores are paired with images by order of arrival. That misplaces them if "
    "the classifier is a frame or more behind: stamp each image and copy its header to its scores, "
    "or accept it by setting sync to arrival."
)


@dataclass(frozen=True)
class Step:
    """One piece of work for the smoother."""

    image: Arrival
    scores: Arrival | None
    camera_time: float  # seconds that the camera has run, whatever jumps its stamps made
    late: bool = False  # the image has had its own step, so these scores only correct history

    @property
    def arrivals(self) -> tuple[Arrival, ...]:
        return (self.image, self.scores) if self.scores else (self.image,)


class Pairing:
    """Turns two streams into steps. Each stream is taken to keep its order, but not its pace.

    Nothing is sorted by stamp, so a rewind or a stray stamp is just another stamp.
    """

    def __init__(self, publish_on: str = "scores", sync: str = "history", max_age: float = 2.0):
        self.publish_on, self.sync, self.max_age = publish_on, sync, max_age
        self.image_tally, self.scores_tally = Tally(), Tally()
        self.pairs = 0
        self.pairs_by_order = 0
        self.doubts = 0  # unstamped scores that could have been of any of several images
        self._images: deque[Arrival] = deque()
        self._scores: deque[Arrival] = deque()
        self._shown: set[Arrival] = set()  # waiting images that have had a step
        self._newest: Arrival | None = None
        self._scores_stamp = 0.0
        self._camera_time = 0.0
        self._paired_at = float("inf")
        self._lost_count = False  # unstamped scores were dropped, so level counts mean nothing
        self._early_scores = 0  # in a row, that came too early to be the next image's

    def add_image(self, image: Arrival) -> list[Step]:
        self.image_tally.receive()
        self._images.append(image)
        if self._by_order() and self._are_level():
            self._regain_step(image)
        self._advance_to(image)
        if self._by_order() and (steps := self._in_order()):
            return steps
        if scores := self._scores_for(image):
            return [self._paired(image, scores)]

        steps = []
        # Whoever holds our last labels must learn that they have expired.
        if self.publish_on == "image" or self._camera_time - self._paired_at > self.max_age:
            steps.append(Step(image, None, self._camera_time))
            if self.publish_on == "image":
                self._images[-1] = replace(image, content=None, size=0)
            self._shown.add(self._images[-1])
        self._trim(self._images)
        return steps

    def add_scores(self, scores: Arrival) -> list[Step]:
        self.scores_tally.receive()
        self._scores_stamp = scores.stamp
        self._scores.append(scores)
        if self._by_order():
            steps = self._in_order() or self._in_alternation()
            self._limit_jitter()
            return steps
        if image := self._image_for(scores):
            return [self._paired(image, scores)]
        self._trim(self._scores)
        return []

    def clear(self) -> None:
        """Drop all that waits, as at the end of a recording."""
        for waiting in (self._images, self._scores):
            self._drop(waiting, len(waiting))
        self._paired_at, self._lost_count, self._early_scores = float("inf"), False, 0

    def why_unpaired(self) -> str:
        """The cause and the remedy, for when both streams flow and no pairs come."""
        image_stamp = self._newest.stamp if self._newest else 0.0
        if not (image_stamp and self._scores_stamp):
            return (
                "Stamps are zero and the scores do not alternate with the images, so their order "
                "does not say which belong together. Stamp each image and copy its header to its "
                "scores, or set sync to arrival."
            )
        lag = image_stamp - self._scores_stamp
        remedy = "Copy each image's header to its scores, or set sync to arrival"
        if self.max_age < lag < 30 * self.max_age:
            remedy += "; if the classifier is that slow, raise max_age"
        return (
            f"The scores' stamps match no image's: the newest is {abs(lag):.3f} s "
            f"{'behind' if lag > 0 else 'ahead of'} the camera's. {remedy}."
        )

    def _scores_for(self, image: Arrival) -> Arrival | None:
        if self.sync == "arrival" and self._scores:
            return self._scores[-1]
        scores = None if self._by_order() else _same_stamp(image, self._scores)
        return scores if scores and not self._is_chance(image, scores) else None

    def _image_for(self, scores: Arrival) -> Arrival | None:
        if self.sync == "arrival" and self._images:
            return self._images[-1]
        image = _same_stamp(scores, self._images)
        return image if image and not self._is_chance(image, scores) else None

    def _is_chance(self, image: Arrival, scores: Arrival) -> bool:
        """Stamps from another clock now and then fall near an image's, but seldom twice running."""
        misses = self._scores.index(scores)
        if image.stamp == scores.stamp or misses < _SUSPICIOUS_MISSES:
            return False
        return _same_stamp(self._scores[misses - 1], self._images) is None

    def _by_order(self) -> bool:
        # A simulation's first stamp is zero too, but then it is a zero among others.
        images, scores = ({each.stamp != 0 for each in one} for one in (self._images, self._scores))
        unmixed = len(images) == len(scores) == 1
        return self.sync == "history" and unmixed and False in images | scores

    def _are_level(self) -> bool:
        return len(self._images) == len(self._scores) and not self._lost_count

    def _in_order(self) -> list[Step]:
        """Order is safe once the counts are level. Until then a lag looks like a skipped frame."""
        if not self._are_level():
            return []
        return self._paired_by_order(list(zip(self._images, self._scores, strict=True)))

    def _in_alternation(self) -> list[Step]:
        """Counts never level once a stream has started late or lost a message."""
        if not (pairs := steady_pairs(self._images, self._scores)):
            return []
        self._lost_count = False
        return self._paired_by_order(pairs) + self._in_order()

    def _paired_by_order(self, pairs: list[tuple[Arrival, Arrival]]) -> list[Step]:
        self.pairs_by_order += len(pairs)
        return [self._paired(*pair) for pair in pairs]

    def _limit_jitter(self) -> None:
        if (surplus := len(self._scores) - _MOST_JITTER) > 0:
            self.doubts += 1
            self._lost_count = True
            self._drop(self._scores, surplus)

    def _regain_step(self, image: Arrival) -> None:
        """If the first scores were of an image that we missed, all would go to the next one."""
        early = not overtook(self._scores[0], self._newest or image, image)
        self._early_scores = self._early_scores + 1 if early else 0
        if self._early_scores > _MOST_JITTER:
            self._early_scores = 0
            self._drop(self._scores, len(self._scores))

    def _paired(self, image: Arrival, scores: Arrival) -> Step:
        late = self.publish_on == "image" and image in self._shown
        for waiting, partner in ((self._images, image), (self._scores, scores)):
            self._drop(waiting, waiting.index(partner))
            self._shown.discard(waiting.popleft())
        self.pairs += 1
        self._paired_at = self._camera_time
        return Step(image, scores, self._camera_time, late)

    def _advance_to(self, image: Arrival) -> None:
        if self._newest:
            interval = image.stamp - self._newest.stamp or image.received - self._newest.received
            # A jump in the stamps is no sign that the classifier has stopped.
            self._camera_time += min(max(interval, 0.0), self.max_age / 4)
        self._newest = replace(image, content=None)

    def _trim(self, waiting: deque[Arrival]) -> None:
        while len(waiting) > 1 and (
            len(waiting) > MAX_HISTORY_FRAMES
            or sum(arrival.size for arrival in waiting) > MAX_HISTORY_BYTES
            or (
                len(waiting) > _ALWAYS_KEPT
                and waiting[-1].received - waiting[0].received > self.max_age
            )
        ):
            self._drop(waiting, 1)

    def _drop(self, waiting: deque[Arrival], count: int) -> None:
        tally = self.image_tally if waiting is self._images else self.scores_tally
        for _ in range(count):
            arrival = waiting.popleft()
            if arrival in self._shown:
                self._shown.remove(arrival)
            else:
                tally.settle(arrival, "unpaired")


def _same_stamp(arrival: Arrival, waiting: deque[Arrival]) -> Arrival | None:
    """The nearest in stamp; of equals the oldest, which is of the same lap of a looped bag."""
    nearest = min(waiting, key=lambda other: abs(other.stamp - arrival.stamp), default=None)
    return nearest if nearest and abs(nearest.stamp - arrival.stamp) <= SAME_STAMP else None
