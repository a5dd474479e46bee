"""The part of a recording that `tune` tries settings on. It is kept on disk, to be replayed."""

import pickle
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from itertools import takewhile
from typing import IO

import numpy as np

from temporal_smoothing.errors import InputError
from temporal_smoothing.evaluation.consensus import with_consensus
from temporal_smoothing.evaluation.delay import Changes
from temporal_smoothing.evaluation.reference import references
from temporal_smoothing.evaluation.regions import Phantoms
from temporal_smoothing.evaluation.tracks import Tracks
from temporal_smoothing.evaluation.truth import UNLABELLED, Truth
from temporal_smoothing.recordings.recording import RecordedFrame, Recording
from temporal_smoothing.settings import Settings
from temporal_smoothing.smoother import Smoother

_MOST_BYTES = 4 * 2**30
_CLIP_FRAMES = 30
_LEAD_IN = 15  # frames before a clip's first truth, in which history builds up


def chosen_indices(frame_count: int, most: int, truth: Truth | None) -> set[int]:
    """Clips spread evenly over the recording, or over the frames that have truth."""
    if frame_count <= most:
        return set(range(most))
    clips = max(most // _CLIP_FRAMES, 1)
    length = most // clips
    if truth:
        anchors = np.linspace(0, len(truth.frames) - 1, clips).round().astype(int)
        starts = [max(truth.frames[at] - min(_LEAD_IN, length - 1), 0) for at in anchors]
    else:
        starts = np.linspace(0, frame_count - length, clips).round().astype(int).tolist()
    return {index for start in starts for index in range(start, start + length)}


def chosen_frames(frames: Iterable[RecordedFrame], indices: set[int]) -> Iterator[RecordedFrame]:
    last = max(indices)
    up_to_last = takewhile(lambda frame: frame.index <= last, frames)
    return (frame for frame in up_to_last if frame.index in indices)


@dataclass(frozen=True)
class StoredFrame:
    """One frame, with what a trial needs of its `Reference`."""

    frame: RecordedFrame
    starts_run: bool
    tracks: Tracks | None
    changes: Changes
    target: np.ndarray | None  # the truth, or else the consensus on the measuring grid


class Excerpt:
    """Frames that can be read again and again. `storage` is an empty temporary file."""

    def __init__(
        self,
        frames: Iterable[RecordedFrame],
        recording: Recording,
        settings: Settings,
        truth: Truth | None,
        storage: IO[bytes],
    ) -> None:
        self.rate, self.has_truth, self._storage = recording.rate, truth is not None, storage
        self.frames = self.targets = 0
        self.classifier_phantoms = Phantoms()
        results = references(frames, Smoother(**asdict(settings)), self.rate, truth)
        referenced = (reference for reference, _, _ in results)
        with_truth = ((reference, reference.truth) for reference in referenced)
        for reference, target in with_truth if truth else with_consensus(referenced, self.rate):
            if target is not None and (target == UNLABELLED).all():
                target = None
            own_labels = reference.labels if truth else reference.changes.labels
            self.classifier_phantoms.add(own_labels, target)
            frame = replace(reference.frame, header=None)  # rosbags' messages cannot be pickled
            stored = StoredFrame(
                frame, reference.starts_run, reference.tracks, reference.changes, target
            )
            pickle.dump(stored, storage, pickle.HIGHEST_PROTOCOL)
            self.frames += 1
            self.targets += target is not None
            if storage.tell() > _MOST_BYTES:
                break
        if truth:
            truth.check_ids()
        if not self.targets:
            raise InputError(
                f"{recording.path} has too few frames in a row with scores: give more, or --truth."
            )

    def __iter__(self) -> Iterator[StoredFrame]:
        self._storage.seek(0)
        return (pickle.load(self._storage) for _ in range(self.frames))
