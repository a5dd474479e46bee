import numpy as np

from temporal_smoothing.belief import Belief
from temporal_smoothing.resample import is_coarse, warped


class AdaptiveFilter:
    def __init__(self, settings, workers):
        self._settings, self._workers = settings, workers

    def fuse(self, frame, evidence, past):
        if past is None:
            return Belief(evidence.probabilities.copy(), evidence.known.astype(np.float32))
        gain = np.float32(min(1, 1.6 * self._settings.c))
        history = warped(
            past.belief.probabilities,
            past.motion.sources(evidence.labels.shape),
            is_coarse(evidence.probabilities, frame.shape),
            self._workers,
        )
        return Belief(
            history + gain * (evidence.probabilities - history), evidence.known.astype(np.float32)
        )
