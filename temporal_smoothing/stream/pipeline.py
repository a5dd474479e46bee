"""From a pair to a result. The live node and the offline commands both run this."""

from collections import deque
from collections.abc import Callable
from itertools import takewhile
from math import inf
from typing import Any

import numpy as np

from temporal_smoothing.errors import InputError
from temporal_smoothing.limits import MAX_HISTORY_FRAMES
from temporal_smoothing.result import Result
from temporal_smoothing.scores.reader import Scores
from temporal_smoothing.smoother import Smoother
from temporal_smoothing.stream.arrivals import Arrival
from temporal_smoothing.stream.pairing import Pair
from temporal_smoothing.stream.unlabelled import Unlabelled

_NEAR_FRAME = 0.1  # seconds within which a frame may take the scores of one dropped under load
# One refusal is a glitch, like a skipped frame. More, and the classifier may be reporting an
# obstacle that we cannot read, which carried labels would paint over.
_TOLERATED_REFUSALS = 1


def _as_given(content: Any) -> Any:
    return content


def _raise(pair: Pair, culprit: Arrival, error: InputError) -> None:
    raise error


class Pipeline:
    """Decodes each pair and drives the smoother with it.

    `refuse` is called for each bad message. Unless it raises, the rest of the pair is still used.
    """

    def __init__(
        self,
        smoother: Smoother,
        publish_on: str = "scores",
        read_image: Callable[[Any], np.ndarray] = _as_given,
        read_scores: Callable[[Any], np.ndarray | Scores] = _as_given,
        refuse: Callable[[Pair, Arrival, InputError], None] = _raise,
    ) -> None:
        self.smoother, self.publish_on = smoother, publish_on
        self.read_image, self.read_scores, self.refuse = read_image, read_scores, refuse
        self.image = np.zeros((0, 0, 3), np.uint8)  # that of the newest result
        self.scores: Any = None  # the newest that were accepted
        self._scored_at: float | None = None  # their pair's camera time
        self._refusals = 0  # of scores, since then
        self._stamps: deque[float] = deque(maxlen=MAX_HISTORY_FRAMES)

    def run(self, pair: Pair) -> Result | None:
        """The result for `pair.image`, or None if there is nothing to publish."""
        if pair.late:
            self._correct(pair)
            return None
        try:
            self.image = self.read_image(pair.image.content)
            self._stamps.append(pair.stamp)
            return (self._fuse(pair) if pair.scores else None) or self._carry(pair)
        except InputError as error:
            self.refuse(pair, pair.image, error)
            return None

    def reset(self) -> None:
        self.smoother.reset()
        self._scored_at, self._refusals = None, 0

    def has_fresh_scores(self, pair: Pair) -> bool:
        """Whether the classifier has given all that this pair needs to get labels."""
        usable = self._scored_at is not None and self._refusals <= _TOLERATED_REFUSALS
        return usable and not self._has_expired(pair)

    def _fuse(self, pair: Pair) -> Result | None:
        assert pair.scores
        try:
            scores = self.read_scores(pair.scores.content)
            result = self.smoother.update(self.image, scores, stamp=pair.stamp)
        except InputError as error:
            self._refuse_scores(pair, error)
            return None
        self._accept(scores, pair)
        # History that is aligned with the wrong frame would erase part of a moving obstacle.
        return self.smoother.unsmoothed(self.image, scores) if pair.ambiguous else result

    def _carry(self, pair: Pair) -> Result | None:
        """For an image without usable scores."""
        if self.publish_on == "scores" and pair.scores and not self._has_expired(pair):
            return None
        result = self.smoother.update(self.image, stamp=pair.stamp)
        carried = self.publish_on == "image" and self.has_fresh_scores(pair)
        return result if carried or result.age == inf else Unlabelled(result)

    def _correct(self, pair: Pair) -> None:
        assert pair.scores
        nearest = min(self._stamps, key=lambda seen: abs(seen - pair.stamp), default=pair.stamp)
        stamp = nearest if abs(nearest - pair.stamp) <= _NEAR_FRAME else pair.stamp
        try:
            scores = self.read_scores(pair.scores.content)
            self.smoother.correct(scores, stamp=stamp)
        except InputError as error:
            # A jump in the camera's stamps ends their frame's history, by no fault of theirs.
            if not self._has_jumped_since(nearest):
                self._refuse_scores(pair, error)
        else:
            self._accept(scores, pair)

    def _accept(self, scores: np.ndarray | Scores, pair: Pair) -> None:
        self.scores, self._scored_at, self._refusals = scores, pair.camera_time, 0

    def _refuse_scores(self, pair: Pair, error: InputError) -> None:
        assert pair.scores
        self._refusals += 1
        self.refuse(pair, pair.scores, error)

    def _has_expired(self, pair: Pair) -> bool:
        """By the camera's own time, since frozen stamps hide from the smoother how long it was."""
        max_age = self.smoother.settings.max_age
        return self._scored_at is not None and pair.camera_time - self._scored_at > max_age

    def _has_jumped_since(self, stamp: float) -> bool:
        later = takewhile(lambda seen: seen != stamp, reversed(self._stamps))
        gaps = -np.diff([*later, stamp])
        return bool(((gaps < 0) | (gaps > self.smoother.settings.max_age)).any())
