"""What a demo runs, and what comes out of it for each frame."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from temporal_smoothing.models.settings import SegmenterSettings
from temporal_smoothing.settings import Settings


@dataclass(frozen=True)
class Demo:
    source: Path | None  # None is the synthetic drive
    rate: float  # 0 is the source's own
    segmenter: SegmenterSettings
    smoother: Settings
    slow_classifier: float  # its least seconds a frame. At 0, each frame waits for its scores.


@dataclass(frozen=True)
class LabelledFrame:
    seconds: float  # since the first frame
    image: np.ndarray
    scores: np.ndarray | None  # the newest that there were when the labels came out
    labels: np.ndarray
