"""What every method is judged against in one frame: the classifier alone, tracks and truth."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from math import inf

import numpy as np

from temporal_smoothing.evaluation.delay import ChangeFinder, Changes
from temporal_smoothing.evaluation.tracks import Tracker, Tracks, measuring_grid
from temporal_smoothing.evaluation.truth import UNLABELLED, Truth
from temporal_smoothing.recordings.recording import RecordedFrame, naming
from temporal_smoothing.result import Result
from temporal_smoothing.smoother import Smoother


@dataclass(frozen=True)
class Reference:
    index: int  # in the recording
    fresh: bool  # the frame does not follow on from the one before
    scored: bool
    labels: np.ndarray  # the classifier's own, or its last where this frame has no scores
    changes: Changes
    tracks: Tracks | None  # carry the frame before onto this one
    reversed_tracks: Tracks | None
    truth: np.ndarray | None
    steady_tracks: Tracks | None  # those whose true class stays, if both frames have truth


def referenced(
    shots: Iterable[tuple[int, RecordedFrame]], smoother: Smoother, rate: float, truth: Truth | None
) -> Iterator[tuple[RecordedFrame, Reference, Result, Result]]:
    """Each numbered shot with its reference, its unsmoothed result and the smoother's."""
    last_index, last_stamp, last_shape = -2, inf, (0, 0)
    for index, shot in shots:
        shape = shot.image.shape[0], shot.image.shape[1]
        skipped = index != last_index + 1
        in_step = 0 <= shot.stamp - last_stamp <= smoother.settings.max_age
        fresh = skipped or not in_step or shape != last_shape
        last_index, last_stamp, last_shape = index, shot.stamp, shape
        if skipped:
            smoother.reset()
        if fresh:
            tracker, finder, last_ids = Tracker(), ChangeFinder(rate), None

        with naming(f"Frame {shot.name}"):
            smoothed = smoother.update(shot.image, shot.scores, stamp=shot.stamp)
        scored = shot.scores is not None
        if shot.scores is not None:
            unsmoothed = smoother.unsmoothed(shot.image, shot.scores)
        elif fresh or smoothed.age == inf:
            unsmoothed = smoothed

        ids = truth.read(index, shape, smoothed.class_count) if truth else None
        tracks, changes = tracker.follow(shot.image), finder.add(measuring_grid(unsmoothed.labels))
        steady, last_ids = _steady(tracks, last_ids, ids), ids
        back = tracks and tracker.reversed()
        reference = Reference(
            index, fresh, scored, unsmoothed.labels, changes, tracks, back, ids, steady
        )
        yield shot, reference, unsmoothed, smoothed


def _steady(
    tracks: Tracks | None, before: np.ndarray | None, now: np.ndarray | None
) -> Tracks | None:
    if tracks is None or before is None or now is None:
        return None
    now = measuring_grid(now)
    stays = (tracks.carry(measuring_grid(before)) == now) & (now != UNLABELLED)
    return replace(tracks, tracked=tracks.tracked & stays)
