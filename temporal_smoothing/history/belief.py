"""What a filter takes and gives."""

from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from temporal_smoothing.kernels.distributions import NO_EVIDENCE
from temporal_smoothing.motion.frame import Frame
from temporal_smoothing.motion.motion import Motion


@dataclass(frozen=True)
class Evidence:
    """One frame's scores, on a grid that covers the image exactly."""

    # Finite float32, C-contiguous, rows x columns x classes. What a sum lacks of 1 is "none of
    # these". It may be the caller's own memory: never write to it or keep it.
    probabilities: np.ndarray
    labels: np.ndarray  # uint16, rows x columns: a channel, NO_CLASS or NO_EVIDENCE
    blank: float  # each class's probability where nothing is known
    has_gaps: bool = False  # whether any label is NO_EVIDENCE

    @property
    def known(self) -> np.ndarray:
        return np.asarray(self.labels) != NO_EVIDENCE

    @property
    def is_void(self) -> bool:
        return self.has_gaps and not self.known.any()


@dataclass(frozen=True)
class Belief:
    """A filter's state at one frame, on a grid that covers the image. It never changes."""

    probabilities: np.ndarray  # as in Evidence, but the filter's own
    trust: np.ndarray  # float32 0..1, on any grid; 0 where nothing is known
    labels: np.ndarray | None = None  # as in Evidence, where the filter has them anyway
    memory: Any = None  # whatever else the filter needs at the next frame

    @classmethod
    def of(cls, evidence: Evidence, memory: Any = None) -> "Belief":
        """From the evidence alone."""
        trust = evidence.known.astype(np.float32)
        return cls(np.array(evidence.probabilities), trust, evidence.labels, memory)

    def widened(self, classes: int) -> "Belief":
        """With zeros for the classes that a stream of labels has only now begun to show."""
        missing = classes - self.probabilities.shape[2]
        if not missing:
            return self
        return replace(
            self, probabilities=np.pad(self.probabilities, ((0, 0), (0, 0), (0, missing)))
        )


@dataclass(frozen=True)
class Past:
    """The last frame that had scores, as seen from a later one."""

    frame: Frame
    belief: Belief
    motion: Motion
    elapsed: float  # seconds


class Filter(Protocol):
    """Made from `(settings, workers)`, and anew whenever a setting changes."""

    def fuse(self, frame: Frame, evidence: Evidence, past: Past | None) -> Belief:
        """The past has the same image size, classes and grid of scores. None is a fresh start."""
