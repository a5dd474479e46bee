"""What every kind of recording looks like once it is open."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from temporal_smoothing.errors import InputError

if TYPE_CHECKING:
    from temporal_smoothing.recordings.bags.camera import CameraTopics
    from temporal_smoothing.scores.reader import Scores


@dataclass(frozen=True)
class RecordedFrame:
    """One camera frame."""

    image: np.ndarray  # uint8, BGR
    stamp: float  # seconds
    name: str  # unique: its file's stem, or else its number from 000000
    scores: "np.ndarray | Scores | None" = None
    header: Any = None  # of its message, in a bag
    recorded: int | None = None  # ns, the bag's own time


@dataclass(frozen=True)
class Recording:
    path: Path
    rate: float  # frames a second, on average
    frame_count: int  # a video's is its own claim, and 0 if it makes none
    frames: Callable[[], Iterator[RecordedFrame]]  # each call is a new pass from the start
    names: tuple[str, ...] = ()  # of the frames, where they are files
    topics: "CameraTopics | None" = None  # where it is a bag


def numbered(index: int) -> str:
    """The name of a frame that has no file of its own."""
    return f"{index:06d}"


@contextmanager
def naming(place: str) -> Iterator[None]:
    """Say where in a recording the input was bad."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
