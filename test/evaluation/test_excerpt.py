from itertools import count
from types import SimpleNamespace

from temporal_smoothing.evaluation.excerpt import chosen_frames, chosen_indices


def test_a_short_recording_is_used_whole():
    assert chosen_indices(50, 240, None) >= set(range(50))


def test_clips_span_a_long_recording():
    assert chosen_indices(1030, 90, None) == {*range(30), *range(500, 530), *range(1000, 1030)}


def test_clips_lead_up_to_sparse_truth():
    truth = SimpleNamespace(frames=[5, 700])
    assert chosen_indices(1000, 90, truth) == {*range(30), *range(685, 715)}


def test_reading_stops_after_the_last_clip():
    endless = (SimpleNamespace(index=index) for index in count())
    assert [frame.index for frame in chosen_frames(endless, {1, 3})] == [1, 3]
