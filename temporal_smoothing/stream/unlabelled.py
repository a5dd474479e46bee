"""The output for a frame whose carried labels can no longer be trusted."""

from functools import cached_property
from math import inf

import numpy as np

from temporal_smoothing.result import Result


class Unlabelled(Result):
    """A result of the same shapes that knows nothing. The smoother's history is left as it is."""

    def __init__(self, result: Result) -> None:
        self._result = result
        self.class_count, self.unlabelled, self.age = result.class_count, result.unlabelled, inf

    @cached_property
    def labels(self) -> np.ndarray:
        return np.full_like(self._result.labels, self.unlabelled)

    @cached_property
    def confidence(self) -> np.ndarray:
        return np.zeros(self.labels.shape, np.float32)

    @cached_property
    def probabilities(self) -> np.ndarray:
        return np.zeros_like(self._result.probabilities)

    @cached_property
    def grid_probabilities(self) -> np.ndarray:
        return np.zeros_like(self._result.grid_probabilities)
