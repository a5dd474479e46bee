"""What the benchmark feeds a smoother: the synthetic drive, behind a real classifier."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from temporal_smoothing.errors import InputError
from temporal_smoothing.limits import MAX_CLASSES, check_size
from temporal_smoothing.models.segmenter import Segmenter
from temporal_smoothing.models.settings import SegmenterSettings
from temporal_smoothing.synthetic import CLASSIFIER, Drive

RATE = 30.0

_MOST_FRAMES, _FEWEST_FRAMES = 12, 2
_MOST_BYTES = 2**29  # of stored frames, so that a small board can run this too
_MODEL_SIDE = 480
_SHORTEST_SIDE = 32
_RUNNER_UP_GAP = 2.0  # logits by which a made-up class lies below the real class that it copies


@dataclass(frozen=True)
class Workload:
    size: tuple[int, int] = (640, 480)  # width, height
    stride: int = 4  # image pixels for each cell of the scores
    classes: int = 19
    form: str = "logits"  # or float32 or uint8 probabilities, or labels

    def __post_init__(self) -> None:
        check_size("image", *self.size[::-1])
        if min(self.size) < _SHORTEST_SIDE or not 1 <= self.stride <= min(self.size) // 4:
            raise InputError(
                f"Cannot time {self.size[0]}x{self.size[1]} at stride {self.stride}: use sides of "
                f"{_SHORTEST_SIDE} or more, and a stride from 1 to a quarter of the shorter one."
            )
        if not 2 <= self.classes <= MAX_CLASSES:
            raise InputError(f"Cannot time {self.classes} classes: use 2 to {MAX_CLASSES}.")
        # The flow average holds every class at the image's size.
        if self.size[0] * self.size[1] * self.classes * 4 > 2 * _MOST_BYTES:
            raise InputError(f"{self} is past 1 GiB a frame: use a smaller size or fewer classes.")

    def __str__(self) -> str:
        grid = f"{self.grid[0]}x{self.grid[1]}x" if self.stride > 1 else ""
        return f"{self.size[0]}x{self.size[1]}, {grid}{self.classes} {self.form}"

    @property
    def grid(self) -> tuple[int, int]:
        return round(self.size[0] / self.stride), round(self.size[1] / self.stride)


DEFAULT_WORKLOADS = (
    Workload((640, 480), 4, 19, "logits"),
    Workload((640, 480), 4, 19, "uint8"),
    Workload((640, 480), 8, 150, "logits"),
    Workload((640, 480), 1, 2, "float32"),
    Workload((640, 480), 1, 19, "float32"),
    Workload((640, 480), 1, 19, "labels"),
    Workload((1280, 720), 4, 19, "logits"),
    Workload((1920, 1080), 4, 40, "logits"),
)


class LoopedClip:
    """A few stored frames that play forwards and backwards for ever, so motion never jumps."""

    def __init__(self, workload: Workload) -> None:
        self.workload = workload
        self._frames: list[tuple[np.ndarray, np.ndarray]] = []
        stored = 0
        while len(self._frames) < (_MOST_FRAMES if stored < _MOST_BYTES else _FEWEST_FRAMES):
            image, logits = _classified(workload.size, len(self._frames))
            self._frames.append((image, _scores(logits, workload)))
            stored += sum(array.nbytes for array in self._frames[-1])

    def __getitem__(self, frame: int) -> tuple[np.ndarray, np.ndarray]:
        """The image and its scores."""
        last = len(self._frames) - 1
        return self._frames[last - abs(frame % (2 * last) - last)]


@lru_cache(_MOST_FRAMES)
def _classified(size: tuple[int, int], index: int) -> tuple[np.ndarray, np.ndarray]:
    drive, classify = _drive_and_classifier(size)
    image = drive.image(index)
    return image, classify(image)


@lru_cache(1)
def _drive_and_classifier(size: tuple[int, int]) -> tuple[Drive, Segmenter]:
    longer = "input_width" if size[0] >= size[1] else "input_height"
    settings = SegmenterSettings(str(CLASSIFIER), model_threads=1).changed(**{longer: _MODEL_SIDE})
    return Drive(size=size, frames=_MOST_FRAMES, rate=RATE), Segmenter(settings)


def _scores(logits: np.ndarray, workload: Workload) -> np.ndarray:
    """The logits in the workload's grid, form and classes, which are merged or copied to fit."""
    logits, known, count = cv2.resize(logits, workload.grid), logits.shape[2], workload.classes
    if count < known:
        logits = np.dstack([logits[..., label::count].max(axis=2) for label in range(count)])
    else:
        gaps, originals = np.divmod(np.arange(count), known)
        logits = logits.take(originals, axis=2) - (_RUNNER_UP_GAP * gaps).astype(np.float32)
    if workload.form == "logits":
        return logits
    if workload.form == "labels":
        return logits.argmax(axis=2).astype(np.min_scalar_type(count))
    shares = np.exp(np.maximum(logits - logits.max(axis=2, keepdims=True), -40))
    shares /= shares.sum(axis=2, keepdims=True)
    return np.rint(255 * shares).astype(np.uint8) if workload.form == "uint8" else shares
