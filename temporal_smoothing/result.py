"""One frame's output, computed when first read."""

from dataclasses import dataclass
from functools import cached_property
from math import inf

import numpy as np

from temporal_smoothing.belief import Belief
from temporal_smoothing.compute import Workers
from temporal_smoothing.frame import Shape
from temporal_smoothing.layout import Placement
from temporal_smoothing.motion import Motion
from temporal_smoothing.resample import resized


@dataclass(frozen=True)
class Result:
    _shape: Shape
    _source: Belief
    _placement: Placement
    _workers: Workers
    _motion: Motion | None = None
    age: float = inf
    _freshness: float = 1.0

    @property
    def class_count(self) -> int:
        return self._source.probabilities.shape[2]

    @property
    def unlabelled(self) -> int:
        return 255 if self.class_count <= 255 else 65535

    @cached_property
    def _belief(self) -> Belief:
        if self._motion is None:
            return self._source
        warp = self._motion.warp
        return Belief(warp(self._source.probabilities), warp(self._source.trust) * self._freshness)

    @cached_property
    def probabilities(self) -> np.ndarray:
        if not self.class_count:
            return np.zeros((*self._shape, 0), np.float32)
        return resized(self._belief.probabilities, self._shape, self._workers)

    @cached_property
    def grid_probabilities(self) -> np.ndarray:
        covering = resized(self._belief.probabilities, self._placement.covering, self._workers)
        return self._placement.to_own(covering, 1 / max(self.class_count, 1))

    @cached_property
    def labels(self) -> np.ndarray:
        dtype = np.min_scalar_type(self.unlabelled)
        if self.age == inf:
            return np.full(self._shape, self.unlabelled, dtype)
        p = self.probabilities
        trust = resized(self._belief.trust, self._shape, self._workers)
        return np.where((1 - p.sum(2) > p.max(2)) | (trust == 0), self.unlabelled, p.argmax(2)).astype(dtype)

    @cached_property
    def confidence(self) -> np.ndarray:
        trust = resized(self._belief.trust, self._shape, self._workers)
        return trust * self.probabilities.max(2, initial=0) * (self.labels != self.unlabelled)
