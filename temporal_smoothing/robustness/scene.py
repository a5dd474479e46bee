"""What the study runs on, and our synthetic drive in that form."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from temporal_smoothing.evaluation.tracks import Tracker, Tracks
from temporal_smoothing.synthetic import Drive

_DRIVE_DISPARITY = 0.13  # of the width: about twice that of the nearest road


@dataclass(frozen=True)
class Sample:
    """One uncorrupted input: a stereo pair, an image and the next, or one image to label."""

    images: tuple[np.ndarray, ...]
    truth: np.ndarray | None = None
    scored: np.ndarray | None = None  # where the truth is known and the point is not occluded
    tracks: Tracks | None = None  # for the flicker of labels
    stamp: float = 0.0


@dataclass(frozen=True)
class Scene:
    """A sequence or a lone pair, for one task. Frames are counted from 1."""

    task: str
    name: str
    length: int  # in images; the schedules stretch over it
    with_truth: Collection[int]
    read: Callable[[Sequence[int]], Iterator[Sample]]  # these frames, in order
    origin: str  # changes when the data does
    pixels: int
    max_disparity: int = 0


def drive_scenes(drive: Drive) -> list[Scene]:
    frame_at = lru_cache(2)(lambda number: drive[number - 1])

    def flow(numbers: Sequence[int]) -> Iterator[Sample]:
        for number in numbers:
            now, following = frame_at(number), frame_at(number + 1)
            yield Sample((now.left, following.left), now.flow, now.flow_valid)

    def stereo(numbers: Sequence[int]) -> Iterator[Sample]:
        for now in map(frame_at, numbers):
            yield Sample((now.left, now.right), now.disparity, now.disparity_valid)

    def labels(numbers: Sequence[int]) -> Iterator[Sample]:
        tracker = (
            Tracker()
        )  # it sees the clean images, so that a corruption cannot spoil the tracks
        for now in map(frame_at, numbers):
            everywhere = np.ones_like(now.labels, bool)
            yield Sample((now.left,), now.labels, everywhere, tracker.follow(now.left), now.stamp)

    (width, height), length = drive.size, len(drive)
    every, origin = range(1, length + 1), f"{drive.seed} {drive.size} {length} {drive.rate}"
    max_disparity = search_range(_DRIVE_DISPARITY * width)
    return [
        Scene("flow", "drive", length, every[:-1], flow, origin, width * height),
        Scene("stereo", "drive", length, every, stereo, origin, width * height, max_disparity),
        Scene("labels", "drive", length, every, labels, origin, width * height),
    ]


def search_range(largest: float) -> int:
    """The largest disparity to try: rounded up to a multiple of 16, which `sgbm` needs."""
    return int(np.ceil(largest)) | 15
