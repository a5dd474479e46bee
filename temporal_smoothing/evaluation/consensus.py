"""A stand-in for ground truth: the classifier's own vote over the frames around each frame.

The vote follows each pixel as far into the future as into the past. So it drops glitches but
keeps a real change at the very frame where it happens, and a late label counts as wrong.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from math import ceil

import numpy as np

from temporal_smoothing.evaluation.reference import Reference
from temporal_smoothing.evaluation.tracks import Tracks
from temporal_smoothing.evaluation.truth import UNLABELLED
from temporal_smoothing.recordings.recording import RecordedFrame

_REACH = 0.25  # seconds each way
_SHORTEST_REACH, _LONGEST_REACH = 2, 8  # frames

Step = tuple[np.ndarray, Tracks | None]  # labels, and the tracks that bring them a frame nearer


def with_consensus(
    frames: Iterable[tuple[RecordedFrame, Reference]], rate: float
) -> Iterator[tuple[RecordedFrame, Reference, np.ndarray | None]]:
    """Each frame with its vote on the measuring grid, or None too near the end of a run."""
    reach = min(max(round(_REACH * rate), _SHORTEST_REACH), _LONGEST_REACH)
    window: deque[Reference] = deque(maxlen=2 * reach + 1)
    waiting: deque[tuple[RecordedFrame, Reference]] = deque()
    for shot, reference in frames:
        if reference.fresh:
            window.clear()
        window.append(reference)
        waiting.append((shot, reference))
        if len(waiting) > reach:
            yield *waiting.popleft(), _vote(list(window)) if len(window) > 2 * reach else None
    yield from ((shot, reference, None) for shot, reference in waiting)


def _vote(window: Sequence[Reference]) -> np.ndarray:
    """The label that half the other frames or more give a pixel; its own frame breaks a tie."""
    reach, labels = len(window) // 2, [_ballot(frame) for frame in window]
    past = [(labels[at], window[at + 1].tracks) for at in range(reach)]
    future = [(labels[at], window[at].reversed_tracks) for at in range(2 * reach, reach, -1)]
    ballots = np.stack([*_carried(past), *_carried(future)])

    voters = sum(frame.scored for frame in window) - window[reach].scored
    quorum = max(ceil(voters / 2), 2)
    winner, most = np.full_like(ballots[0], UNLABELLED), np.uint8(quorum - 1)
    for label in (labels[reach], *ballots):
        earlier, later = (ballots == label).reshape(2, reach, *label.shape).sum(1, np.uint8)
        # One side alone cannot outvote the frame itself: that may be a real change.
        elected = (label != UNLABELLED) & ((label == labels[reach]) | (earlier * later > 0))
        votes = (earlier + later) * elected
        winner, most = np.where(votes > most, label, winner), np.maximum(votes, most)
    return winner


def _carried(steps: Sequence[Step]) -> list[np.ndarray]:
    """All the labels on the frame that the steps lead to; UNLABELLED where a track was lost."""
    carried: list[np.ndarray] = []
    for labels, tracks in steps:
        assert tracks
        carried = [tracks.carry(each) for each in (*carried, labels)]
        for each in carried:
            each[~tracks.tracked] = UNLABELLED
    return carried


def _ballot(frame: Reference) -> np.ndarray:
    """A frame without scores has no vote: the mask that it holds over is itself late."""
    labels = frame.changes.labels
    voting = (labels != np.iinfo(labels.dtype).max) & frame.scored
    return np.where(voting, labels.astype(np.uint16), UNLABELLED)
