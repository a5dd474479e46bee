"""A stand-in for ground truth: the classifier's own vote over the frames around each frame.

The vote follows each pixel equally far into the past and the future. So it drops glitches, but a
real change stays at the frame where it happens, and a late label counts as wrong.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from math import ceil

import numpy as np

from temporal_smoothing.evaluation.reference import Reference
from temporal_smoothing.evaluation.tracks import Tracks
from temporal_smoothing.evaluation.truth import UNLABELLED

_REACH = 0.25  # seconds each way
_SHORTEST_REACH, _LONGEST_REACH = 2, 8  # frames

Link = tuple[np.ndarray, Tracks | None]  # labels, and the tracks that move them one frame on


def with_consensus(
    references: Iterable[Reference], rate: float
) -> Iterator[tuple[Reference, np.ndarray | None]]:
    """Each frame with its vote on the measuring grid. Near either end of a run there is none."""
    reach = min(max(round(_REACH * rate), _SHORTEST_REACH), _LONGEST_REACH)
    window: deque[Reference] = deque(maxlen=2 * reach + 1)
    waiting: deque[Reference] = deque()
    for reference in references:
        if reference.starts_run:
            window.clear()
        window.append(reference)
        waiting.append(reference)
        if len(waiting) > reach:
            yield waiting.popleft(), _vote(list(window)) if len(window) > 2 * reach else None
    yield from ((reference, None) for reference in waiting)


def _vote(window: Sequence[Reference]) -> np.ndarray:
    """The label that at least half the other frames give a pixel. The middle frame breaks ties."""
    reach, labels = len(window) // 2, [_ballot(reference) for reference in window]
    past = [(labels[at], window[at + 1].tracks) for at in range(reach)]
    future = [(labels[at], window[at].reversed_tracks) for at in range(2 * reach, reach, -1)]
    ballots = np.stack([*_carried(past), *_carried(future)])

    scored = [reference.frame.scores is not None for reference in window]
    voters = sum(scored) - scored[reach]
    quorum = max(ceil(voters / 2), 2)
    winner, most = np.full_like(ballots[0], UNLABELLED), np.uint8(quorum - 1)
    for label in (labels[reach], *ballots):
        earlier, later = (ballots == label).reshape(2, reach, *label.shape).sum(1, np.uint8)
        # If only the past or only the future disagrees, the change may be real.
        elected = (label != UNLABELLED) & ((label == labels[reach]) | (earlier * later > 0))
        votes = (earlier + later) * elected
        winner, most = np.where(votes > most, label, winner), np.maximum(votes, most)
    return winner


def _carried(links: Sequence[Link]) -> list[np.ndarray]:
    """Each link's labels, moved to the middle frame. They are UNLABELLED where a track was lost."""
    carried: list[np.ndarray] = []
    for labels, tracks in links:
        assert tracks
        carried = [tracks.carry(each) for each in (*carried, labels)]
        for each in carried:
            each[~tracks.tracked] = UNLABELLED
    return carried


def _ballot(reference: Reference) -> np.ndarray:
    """A frame without scores has no vote: its labels are only an earlier frame's."""
    labels = reference.changes.labels
    voting = (labels != np.iinfo(labels.dtype).max) & (reference.frame.scores is not None)
    return np.where(voting, labels.astype(np.uint16), UNLABELLED)
