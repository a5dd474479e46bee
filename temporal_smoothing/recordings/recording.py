"""What every kind of recording looks like once it is open."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from temporal_smoothing.errors import InputError

if TYPE_CHECKING:  # the player needs none of the smoother's compiled code
    from temporal_smoothing.scores.reader import Scores

# Frames a second, where nothing states them. A rate that is too low shortens the smoother's
# memory, which is safer than lengthening it.
DEFAULT_RATE = 15.0


@dataclass(frozen=True)
class RecordedFrame:
    image: np.ndarray  # uint8, BGR
    stamp: float  # seconds
    index: int  # its place in the recording, from 0
    scores: "np.ndarray | Scores | None" = None
    file_stem: str = ""  # in a folder
    header: Any = None  # in a bag: its message's header
    log_time: int | None = None  # in a bag: when it was recorded, in ns

    @property
    def name(self) -> str:
        return self.file_stem or frame_name(self.index)


@dataclass(frozen=True)
class Recording:
    path: Path
    rate: float  # frames a second, on average
    frame_count: int  # a damaged recording may give fewer
    frames: Callable[[], Iterator[RecordedFrame]]  # each call is a new pass from the start
    file_stems: tuple[str, ...] = ()  # in a folder


def frame_name(index: int) -> str:
    """The name of a frame that has no file of its own."""
    return f"{index:06d}"


@contextmanager
def errors_at(place: str) -> Iterator[None]:
    """Begin the message of any InputError with the place in the recording."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
