import numpy as np
from scenes import sliding

from temporal_smoothing import Smoother
from temporal_smoothing.evaluation.consensus import with_consensus
from temporal_smoothing.evaluation.reference import references
from temporal_smoothing.evaluation.truth import UNLABELLED
from temporal_smoothing.recordings.recording import RecordedFrame

RATE, REACH = 12, 3


def votes(frames, numbers=None):
    numbered = zip(numbers or range(len(frames)), frames, strict=True)
    recorded = [RecordedFrame(image, at / RATE, at, labels) for at, (image, labels) in numbered]
    results = references(recorded, Smoother(classes=5, score_kind="labels"), RATE, None)
    return [vote for _, vote in with_consensus((each[0] for each in results), RATE)]


def test_a_glitch_is_voted_out_and_a_real_change_keeps_its_frame():
    frames = list(sliding(14))
    for _, labels in frames[7:]:
        labels[:20] = 3
    truth = [labels.copy() for _, labels in frames]
    for _, labels in frames[5:7]:
        labels[50:] = 4
    for vote, expected in list(zip(votes(frames), truth, strict=True))[REACH:-REACH]:
        assert (vote == expected)[:, 8:-8].mean() > 0.98
        assert (vote == expected)[vote != UNLABELLED].mean() > 0.99


def test_no_vote_reaches_over_a_gap():
    found = votes(list(sliding(15)), [*range(7), *range(20, 28)])
    assert np.flatnonzero([vote is not None for vote in found]).tolist() == [3, 10, 11]


def test_the_held_masks_of_a_slow_classifier_do_not_vote():
    frames = list(sliding(12))
    found = votes([(image, None if at % 3 else ids) for at, (image, ids) in enumerate(frames)])
    for vote, (_, truth) in list(zip(found, frames, strict=True))[REACH:-REACH]:
        assert (vote == truth)[:, 8:-8].mean() > 0.98
