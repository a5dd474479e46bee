from itertools import pairwise

import numpy as np
import pytest
from pictures import panning, picture

from temporal_smoothing.learning import triplets
from temporal_smoothing.learning.metric import Separation, learn
from temporal_smoothing.learning.triplets import Triplets, collect_triplets
from temporal_smoothing.paper.metric import EUCLIDEAN, Metric
from temporal_smoothing.recordings.opening import open_recording
from temporal_smoothing.synthetic import Drive


def assert_beats_euclidean(metric, examples):
    ours, plain = Separation.of(metric, examples), Separation.of(EUCLIDEAN, examples)
    assert ours.misordered < 0.6 * plain.misordered
    assert ours.let_through < 0.6 * plain.let_through


@pytest.fixture(scope="module")
def street():
    """Triplets from drives that the shipped metric never saw."""
    drives = (Drive.varied(seed, size=(320, 240)) for seed in range(4))
    return collect_triplets((d.image(t), d.image(t + 1)) for d in drives for t in (10, 60))


def test_separation_counts_what_it_says():
    along = np.eye(140)[0]
    examples = Triplets(np.outer([1, 2, 3, 4], along), np.outer([2, 9, 9, 9], along))
    assert Separation.of(EUCLIDEAN, examples) == Separation(misordered=18.75, let_through=25)


def test_the_shipped_metric_beats_euclidean_on_unseen_drives(street):
    assert_beats_euclidean(Metric.load(), street)


def test_the_shipped_metric_beats_euclidean_on_real_video(shared_data):
    shots = open_recording(shared_data / "camvid_16e5" / "images").frames()
    frames = [next(shots).image for _ in range(5)]
    assert_beats_euclidean(Metric.load(), collect_triplets(pairwise(frames)))


def test_a_learned_metric_beats_euclidean_on_unseen_pairs(street):
    learned = learn(street, triplets=True)
    assert learned.penalties.triplet > 0
    assert_beats_euclidean(learned.metric, learned.unseen)


def test_a_metric_from_a_frozen_view_still_accepts_matches_once_it_moves():
    frozen = collect_triplets(pairwise(panning(4, step=(0, 0), noise=0)))
    moving = collect_triplets(pairwise(panning(3, noise=0)))
    metric = learn(frozen).metric
    assert np.median(metric.distances(moving.matches)) < 0.74  # where 25 weights equal c
    assert np.median(metric.distances(moving.mismatches)) > 1


def test_a_long_stream_is_sampled_evenly_in_bounded_memory(monkeypatch):
    def numbered(index, _, __):
        return Triplets(*np.full((2, 1, 140), index))

    monkeypatch.setattr(triplets, "_between", numbered)
    kept = collect_triplets((index, None) for index in range(10_000)).matches[:, 0]
    assert triplets.MOST_FRAME_PAIRS / 2 <= len(kept) <= triplets.MOST_FRAME_PAIRS
    assert np.diff([0, *kept, 10_000]).max() < 250


def test_a_change_of_size_is_skipped():
    assert len(collect_triplets([(picture(120, 160), picture(60, 80))])) == 0
