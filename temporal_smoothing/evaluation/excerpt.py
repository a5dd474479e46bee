"""The part of a recording that `tune` tries settings on, kept on disk to be replayed."""

import pickle
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from itertools import islice
from typing import IO

import numpy as np

from temporal_smoothing.errors import InputError
from temporal_smoothing.evaluation.consensus import with_consensus
from temporal_smoothing.evaluation.delay import Changes
from temporal_smoothing.evaluation.reference import referenced
from temporal_smoothing.evaluation.tracks import Tracks
from temporal_smoothing.evaluation.truth import UNLABELLED, Truth
from temporal_smoothing.recordings.recording import RecordedFrame, Recording
from temporal_smoothing.settings import Settings
from temporal_smoothing.smoother import Smoother

_MOST_BYTES = 4 * 2**30
_CLIP_FRAMES = 30
_LEAD_IN = 15  # frames before a clip's first truth, in which history builds up


def chosen_frames(frame_count: int, most: int, truth: Truth | None) -> set[int]:
    """Clips spread evenly over the recording, or over the frames that have truth."""
    if frame_count <= most and (frame_count or not truth):
        return set(range(frame_count or most))
    clips = max(most // _CLIP_FRAMES, 1)
    length = most // clips
    if truth:
        anchors = np.linspace(0, len(truth.frames) - 1, clips).round().astype(int)
        starts = [max(truth.frames[at] - min(_LEAD_IN, length - 1), 0) for at in anchors]
    else:
        starts = np.linspace(0, frame_count - length, clips).round().astype(int).tolist()
    return {index for start in starts for index in range(start, start + length)}


def chosen_shots(
    shots: Iterable[RecordedFrame], chosen: set[int]
) -> Iterator[tuple[int, RecordedFrame]]:
    numbered = enumerate(islice(shots, max(chosen) + 1))
    return ((index, shot) for index, shot in numbered if index in chosen)


@dataclass(frozen=True)
class Scene:
    shot: RecordedFrame
    fresh: bool
    tracks: Tracks | None
    changes: Changes
    target: np.ndarray | None  # the truth, or else the consensus on the measuring grid


class Excerpt:
    """Scenes that can be read again and again. `spool` is an unnamed temporary file."""

    def __init__(
        self,
        shots: Iterable[tuple[int, RecordedFrame]],
        recording: Recording,
        settings: Settings,
        truth: Truth | None,
        spool: IO[bytes],
    ) -> None:
        self.rate, self.has_truth, self._spool = recording.rate, truth is not None, spool
        self.frames = self.targets = 0
        results = referenced(shots, Smoother(**asdict(settings)), recording.rate, truth)
        frames = ((shot, reference) for shot, reference, _, _ in results)
        with_truth = ((shot, reference, reference.truth) for shot, reference in frames)
        for shot, reference, target in with_truth if truth else with_consensus(frames, self.rate):
            if target is not None and (target == UNLABELLED).all():
                target = None
            bare = RecordedFrame(shot.image, shot.stamp, shot.name, shot.scores)
            scene = Scene(bare, reference.fresh, reference.tracks, reference.changes, target)
            pickle.dump(scene, spool, pickle.HIGHEST_PROTOCOL)
            self.frames += 1
            self.targets += target is not None
            if spool.tell() > _MOST_BYTES:
                break
        if truth:
            truth.check_use()
        if not self.targets:
            raise InputError(
                f"{recording.path} has too few frames in a row with scores: give more, or --truth."
            )

    def __iter__(self) -> Iterator[Scene]:
        self._spool.seek(0)
        return (pickle.load(self._spool) for _ in range(self.frames))
