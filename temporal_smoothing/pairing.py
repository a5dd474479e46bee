"""Which scores belong to which image."""

from collections import deque
from dataclasses import dataclass, replace

from temporal_smoothing.arrivals import Arrival, Tally
from temporal_smoothing.limits import MAX_HISTORY_BYTES, MAX_HISTORY_FRAMES, SAME_STAMP

_ALWAYS_KEPT = 32  # arrivals that wait for a partner however long it takes
_SUSPICIOUS_MISSES = 3  # scores in a row that found no image
_MOST_JITTER = 4  # unstamped images that may pile up before their order proves nothing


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
        self.doubts = 0  # unstamped scores that could have been of any of several images
        self._images: deque[Arrival] = deque()
        self._scores: deque[Arrival] = deque()
        self._shown: set[Arrival] = set()  # waiting images that have had a step
        self._newest: Arrival | None = None
        self._scores_stamp = 0.0
        self._camera_time = 0.0
        self._paired_at = float("inf")
        self._crowded_pairs = 0

    def add_image(self, image: Arrival) -> list[Step]:
        self.image_tally.receive()
        self._advance_to(image)
        self._images.append(image)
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
        if image := self._image_for(scores):
            return [self._paired(image, scores)]
        self._trim(self._scores)
        return []

    def clear(self) -> None:
        """Drop all that waits, as at the end of a recording."""
        for waiting in (self._images, self._scores):
            self._drop(waiting, len(waiting))
        self._paired_at = float("inf")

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
        if self._by_order(image, self._scores):
            jitter = self.sync != "arrival" and len(self._scores) < _MOST_JITTER
            return self._scores[0 if jitter else -1]
        scores = _same_stamp(image, self._scores)
        return scores if scores and not self._is_chance(image, scores) else None

    def _image_for(self, scores: Arrival) -> Arrival | None:
        if not self._by_order(scores, self._images):
            image = _same_stamp(scores, self._images)
            return image if image and not self._is_chance(image, scores) else None
        if self.sync == "arrival":
            return self._images[-1]
        # Images pile up for a moment by jitter, but for long only if the classifier skips some.
        self._crowded_pairs = self._crowded_pairs + 1 if len(self._images) > 1 else 0
        if len(self._images) + self._crowded_pairs <= _MOST_JITTER:
            return self._images[0]
        self.doubts += 1
        self._drop(self._images, len(self._images))
        self._drop(self._scores, len(self._scores))
        return None

    def _is_chance(self, image: Arrival, scores: Arrival) -> bool:
        """Stamps from another clock now and then fall near an image's, but seldom twice running."""
        misses = self._scores.index(scores)
        if image.stamp == scores.stamp or misses < _SUSPICIOUS_MISSES:
            return False
        return _same_stamp(self._scores[misses - 1], self._images) is None

    def _by_order(self, arrival: Arrival, partners: deque[Arrival]) -> bool:
        if not partners or self.sync == "arrival":
            return bool(partners)
        stamps = [partner.stamp for partner in partners]
        # A simulation's first stamp is zero too, but then its partner is zero among others.
        return not any(stamps) or (arrival.stamp == 0 and all(stamps))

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
