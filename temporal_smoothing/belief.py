"""What a filter takes and gives."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from temporal_smoothing.frame import Frame
from temporal_smoothing.motion import Motion


@dataclass(frozen=True)
class Evidence:
    """One frame's scores, on a grid that covers the image exactly."""

    # Finite float32, C-contiguous, rows x columns x classes. What a sum lacks of 1 is "none of
    # these". It may be the caller's own memory: never write to it or keep it.
    probabilities: np.ndarray
    known: np.ndarray  # bool, rows x columns; where False the probabilities are uniform


@dataclass(frozen=True)
class Belief:
    """A filter's state at one frame, on a grid that covers the image. It never changes."""

    probabilities: np.ndarray  # as in Evidence, but the filter's own
    trust: np.ndarray  # float32, rows x columns, 0..1; 0 where nothing is known, and uniform


@dataclass(frozen=True)
class Past:
    """The last frame that had scores, as seen from a later one."""

    frame: Frame
    belief: Belief
    motion: Motion


class Filter(Protocol):
    """Made from `(settings, workers)`, and anew whenever a setting changes."""

    def fuse(self, frame: Frame, evidence: Evidence, past: Past | None) -> Belief:
        """The past has the same image size, classes and grid of scores. None is a fresh start."""
