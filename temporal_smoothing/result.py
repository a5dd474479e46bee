"""One frame's output. Each field is computed when first read, and never changes."""

from dataclasses import dataclass
from functools import cached_property
from math import inf

import cv2
import numpy as np

from temporal_smoothing.history.belief import Belief
from temporal_smoothing.kernels.resample import read_only, resized
from temporal_smoothing.kernels.upsample import upsampled_labels
from temporal_smoothing.kernels.workers import Workers
from temporal_smoothing.motion.frame import Shape
from temporal_smoothing.motion.motion import Motion
from temporal_smoothing.motion.warp import Warp
from temporal_smoothing.scores.probabilities import labels_of
from temporal_smoothing.scores.reader import Form
from temporal_smoothing.settings import Settings


@dataclass(frozen=True)
class Carry:
    """How a belief reaches a later frame that has no scores."""

    motion: Motion
    age: float
    settings: Settings

    def __call__(self, belief: Belief, workers: Workers) -> Belief:
        rows, columns = belief.probabilities.shape[:2]
        probabilities = Warp.of(self.motion, (rows, columns), workers)(
            belief.probabilities, workers
        )
        # Where flow fails its check the pixel was probably hidden, and its label is a guess.
        tracked = 1 / (1 + np.minimum(self.motion.round_trip / self.settings.kappa, 2) ** 2)
        freshness = max(1 - self.age / self.settings.max_age, 1 / 255)
        fading = cv2.resize(tracked * np.float32(freshness), belief.trust.shape[::-1])
        return Belief(probabilities, self.motion.warped(belief.trust) * fading)


class Result:
    """Labels, probabilities and confidence for one image, as read-only arrays."""

    def __init__(
        self,
        shape: Shape,
        form: Form,
        belief: Belief | None,
        workers: Workers,
        carry: Carry | None = None,
    ) -> None:
        self._shape, self._form, self._workers = shape, form, workers
        self._fused, self._carry = belief, carry
        self.class_count = form.classes
        self.unlabelled = 255 if form.classes <= 255 else 65535
        self._dtype = np.min_scalar_type(self.unlabelled)
        #: Seconds since the frame of the newest scores; infinite when none are in force.
        self.age = inf if belief is None else carry.age if carry else 0.0

    @cached_property
    def labels(self) -> np.ndarray:
        """Class ids on the image's grid: uint8, or uint16 above 255 classes."""
        if self._fused is None:
            return read_only(np.full(self._shape, self.unlabelled, self._dtype))
        if not self._is_compact:
            return read_only(self._channels())
        ids = np.full(self.unlabelled + 1, self.unlabelled, self._dtype)
        ids[: len(self._form.ids)] = self._form.ids
        channels = self._channels()
        return read_only(cv2.LUT(channels, ids) if self._dtype == np.uint8 else ids.take(channels))

    @cached_property
    def probabilities(self) -> np.ndarray:
        """float32 rows x columns x classes, on the image's grid."""
        return read_only(self._probabilities_on(self._shape))

    @cached_property
    def grid_probabilities(self) -> np.ndarray:
        """`probabilities` on the grid that the scores came on."""
        placement = self._form.placement
        covering = self._probabilities_on(placement.covering)
        return read_only(placement.to_own(covering, self._form.blank))

    @cached_property
    def confidence(self) -> np.ndarray:
        """float32 0..1 on the image's grid: how likely each label is right. 0 where unlabelled."""
        if self._fused is None:
            return read_only(np.zeros(self._shape, np.float32))
        belief, labels = self._belief, np.asarray(self._cell_labels)
        classes = belief.probabilities.shape[2]
        at = np.arange(0, labels.size * classes, classes) + np.minimum(labels.ravel(), classes - 1)
        peaks = np.asarray(belief.probabilities).take(at).reshape(labels.shape)
        peaks = self._workers.placed(resized(peaks, self._shape, self._workers))
        labelled, peaks = self._channels(peaks) != self.unlabelled, np.asarray(peaks)
        peaks *= resized(belief.trust, self._shape, self._workers)
        return read_only(np.minimum(peaks, labelled, out=peaks))

    @cached_property
    def _belief(self) -> Belief:
        assert self._fused is not None
        return self._carry(self._fused, self._workers) if self._carry else self._fused

    @cached_property
    def _cell_labels(self) -> np.ndarray:
        labels = self._belief.labels
        return labels_of(self._belief.probabilities, self._workers) if labels is None else labels

    @property
    def _is_compact(self) -> bool:
        return self._form.ids != tuple(range(len(self._form.ids)))

    def _channels(self, peaks: np.ndarray | None = None) -> np.ndarray:
        """Each pixel's winning channel, or `unlabelled`."""
        belief, channels = self._belief, self._cell_labels
        if channels.shape != self._shape:
            grid = belief.probabilities, channels
            channels = upsampled_labels(*grid, self._shape, self._dtype, self._workers, peaks)
        channels = np.asarray(channels).astype(self._dtype, copy=False)  # NO_CLASS may become 255
        if belief.trust.min() == 0:
            known = resized((belief.trust > 0).astype(np.float32), self._shape, self._workers)
            channels = np.where(known > 0.5, channels, self._dtype.type(self.unlabelled))
        return channels

    def _probabilities_on(self, shape: Shape) -> np.ndarray:
        form = self._form
        if self._fused is None:
            return np.full((*shape, form.classes), form.blank, np.float32)
        probabilities = np.asarray(resized(self._belief.probabilities, shape, self._workers))
        if len(form.ids) == form.classes and not self._is_compact:
            return probabilities
        every_class = np.zeros((*shape, form.classes), np.float32)
        every_class[..., form.ids] = probabilities
        return every_class
