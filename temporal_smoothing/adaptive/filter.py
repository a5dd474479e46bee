import numpy as np

from temporal_smoothing.belief import Belief


class AdaptiveFilter:
    def __init__(self, settings, workers):
        self._settings = settings

    def fuse(self, frame, evidence, past):
        if past is None:
            return Belief(evidence.probabilities.copy(), evidence.known.astype(np.float32))
        gain = np.float32(min(1, 1.6 * self._settings.c))
        history = past.motion.warp(past.belief.probabilities)
        return Belief(history + gain * (evidence.probabilities - history), evidence.known.astype(np.float32))
