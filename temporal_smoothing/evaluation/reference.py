"""What every method is compared with in one frame: the classifier alone, tracks and truth."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from math import inf

import numpy as np

from temporal_smoothing.evaluation.delay import ChangeFinder, Changes
from temporal_smoothing.evaluation.tracks import Tracker, Tracks, measuring_grid
from temporal_smoothing.evaluation.truth import UNLABELLED, Truth
from temporal_smoothing.recordings.recording import RecordedFrame, errors_at
from temporal_smoothing.result import Result
from temporal_smoothing.scores.reader import Scores
from temporal_smoothing.smoother import Smoother


@dataclass(frozen=True)
class Reference:
    frame: RecordedFrame
    starts_run: bool  # it is the first frame, or follows a gap, a rewind or a change of size
    labels: np.ndarray  # the classifier's own, or its last where this frame has no scores
    changes: Changes
    tracks: Tracks | None  # move the frame before onto this one
    reversed_tracks: Tracks | None
    truth: np.ndarray | None
    steady_tracks: Tracks | None  # those whose true class stays, if both frames have truth


def references(
    frames: Iterable[RecordedFrame], smoother: Smoother, rate: float, truth: Truth | None
) -> Iterator[tuple[Reference, Result, Result]]:
    """For each frame: its reference, the classifier's own result and the smoother's."""
    last: RecordedFrame | None = None
    counts_classes = True
    for frame in frames:
        starts_run = last is None or not _follows(frame, last, smoother.settings.max_age)
        if last is None or frame.index != last.index + 1:
            smoother.reset()
        if starts_run:
            tracker, finder, last_ids = Tracker(), ChangeFinder(rate), None
        last = frame

        with errors_at(f"Frame {frame.name}"):
            smoothed = smoother.update(frame.image, frame.scores, stamp=frame.stamp)
        if frame.scores is not None:
            unsmoothed = smoother.unsmoothed(frame.image, frame.scores)
            counts_classes = knows_class_count(smoother, frame.scores)
        elif starts_run or smoothed.age == inf:
            unsmoothed = smoothed

        labels, ids = unsmoothed.labels, None
        if truth and smoothed.class_count:
            ids = truth.read(frame.index, labels, smoothed.class_count, counts_classes)
        tracks, changes = tracker.follow(frame.image), finder.add(measuring_grid(labels))
        steady, last_ids = _steady(tracks, last_ids, ids), ids
        back = tracks and tracker.reversed()
        reference = Reference(frame, starts_run, labels, changes, tracks, back, ids, steady)
        yield reference, unsmoothed, smoothed


def knows_class_count(smoother: Smoother, scores: np.ndarray | Scores) -> bool:
    """Scores have a channel for each class, but a label image shows only the classes in view."""
    scores = scores if isinstance(scores, Scores) else Scores(scores)
    kind = smoother.settings.score_kind if scores.kind == "auto" else scores.kind
    if kind == "auto" and scores.values.dtype.kind != "f":
        values = np.atleast_3d(scores.values.squeeze())
        kind = "labels" if (values == values[..., :1]).all() else "probabilities"
    return bool(smoother.classes) or kind != "labels"


def _follows(frame: RecordedFrame, last: RecordedFrame, max_age: float) -> bool:
    in_time = 0 <= frame.stamp - last.stamp <= max_age
    return in_time and frame.index == last.index + 1 and frame.image.shape == last.image.shape


def _steady(
    tracks: Tracks | None, before: np.ndarray | None, now: np.ndarray | None
) -> Tracks | None:
    if tracks is None or before is None or now is None:
        return None
    now = measuring_grid(now)
    stays = (tracks.carry(measuring_grid(before)) == now) & (now != UNLABELLED)
    return replace(tracks, tracked=tracks.tracked & stays)
