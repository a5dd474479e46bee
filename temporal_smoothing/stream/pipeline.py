"""From a paired step to a result. The live node and the offline commands both run this."""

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
from temporal_smoothing.stream.pairing import Step

_STAND_IN = 0.1  # seconds within which a frame may take the scores of one dropped under load


def _as_given(content: Any) -> Any:
    return content


def _raise(step: Step, culprit: Arrival, error: InputError) -> None:
    raise error


class Pipeline:
    """Decodes each step's arrivals and drives the smoother with them.

    `refuse` hears of each bad arrival. If it returns, the step goes on as far as it can.
    """

    def __init__(
        self,
        smoother: Smoother,
        publish_on: str = "scores",
        read_image: Callable[[Any], np.ndarray] = _as_given,
        read_scores: Callable[[Any], np.ndarray | Scores] = _as_given,
        refuse: Callable[[Step, Arrival, InputError], None] = _raise,
    ) -> None:
        self.smoother, self.publish_on = smoother, publish_on
        self.read_image, self.read_scores, self.refuse = read_image, read_scores, refuse
        self.image = np.zeros((0, 0, 3), np.uint8)  # that of the newest result
        self.scores: Any = None  # the newest that were accepted
        self._scored_at = inf
        self._stamps: deque[float] = deque(maxlen=MAX_HISTORY_FRAMES)

    def run(self, step: Step) -> Result | None:
        """The result for `step.image`, or None if there is nothing to publish."""
        if step.late:
            self._correct(step)
            return None
        try:
            self.image = self.read_image(step.image.content)
            return self._update(step, self.image)
        except InputError as error:
            self.refuse(step, step.image, error)
            return None

    def _update(self, step: Step, image: np.ndarray) -> Result | None:
        stamp = self._stamp_of(step.image)
        self._stamps.append(stamp)
        if step.scores:
            try:
                scores = self.read_scores(step.scores.content)
                result = self.smoother.update(image, scores, stamp=stamp)
            except InputError as error:
                self.refuse(step, step.scores, error)
            else:
                self.scores, self._scored_at = scores, step.camera_time
                return result
        expired = step.camera_time - self._scored_at > self.smoother.settings.max_age
        if self.publish_on == "image" and not expired:
            return self.smoother.update(image, stamp=stamp)
        return self._unlabelled(image, stamp) if expired or not step.scores else None

    def _unlabelled(self, image: np.ndarray, stamp: float) -> Result:
        result = self.smoother.update(image, stamp=stamp)
        if result.age < inf:  # zero or frozen stamps hide from the smoother how long it has been
            self.smoother.reset()
            result = self.smoother.update(image, stamp=stamp)
        return result

    def _correct(self, step: Step) -> None:
        assert step.scores
        stamp = self._stamp_of(step.image)
        nearest = min(self._stamps, key=lambda seen: abs(seen - stamp), default=stamp)
        try:
            scores = self.read_scores(step.scores.content)
            stamp = nearest if abs(nearest - stamp) <= _STAND_IN else stamp
            self.smoother.correct(scores, stamp=stamp)
        except InputError as error:
            # A jump in the camera's stamps takes their frame away, by no fault of the classifier.
            if not self._has_jumped_since(nearest):
                self.refuse(step, step.scores, error)
        else:
            self.scores, self._scored_at = scores, step.camera_time

    def _has_jumped_since(self, stamp: float) -> bool:
        later = takewhile(lambda seen: seen != stamp, reversed(self._stamps))
        gaps = -np.diff([*later, stamp])
        return bool(((gaps < 0) | (gaps > self.smoother.settings.max_age)).any())

    def _stamp_of(self, image: Arrival) -> float:
        # Late scores find their frame by its stamp, so there each frame needs one of its own.
        unstamped = image.stamp == 0 and self.publish_on == "image"
        return image.received if unstamped else image.stamp
