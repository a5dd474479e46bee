import numpy as np
import pytest

from temporal_smoothing import InputError, Smoother
from temporal_smoothing.stream.arrivals import Arrival
from temporal_smoothing.stream.pairing import Pair
from temporal_smoothing.stream.pipeline import Pipeline

IMAGE = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)
SCORES = np.tile(np.float32([0.1, 0.7, 0.2]), (12, 16, 1))


def pair(stamp, scores=None, late=False, at=0.0):
    arrival = None if scores is None else Arrival(stamp, scores)
    return Pair(Arrival(stamp, IMAGE), arrival, stamp, at, late)


def test_bad_scores_raise_unless_someone_hears_of_them():
    with pytest.raises(InputError):
        Pipeline(Smoother()).run(pair(1.0, "scores"))
    refused = []
    pipeline = Pipeline(
        Smoother(), refuse=lambda _, culprit, error: refused.append(culprit.content)
    )
    assert pipeline.run(pair(1.0, "scores")) is None
    assert refused == ["scores"]


@pytest.mark.parametrize("stamp", [0.0, 5.0])
def test_labels_expire_even_if_stamps_stand_still(stamp):
    pipeline = Pipeline(Smoother())
    assert (pipeline.run(pair(stamp, SCORES)).labels == 1).all()
    assert (pipeline.run(pair(stamp, at=2.1)).labels == 255).all()


@pytest.mark.parametrize("stamp", [0.0, 5.0])
def test_carried_labels_expire_too(stamp):
    pipeline = Pipeline(Smoother(), "image")
    assert (pipeline.run(pair(stamp, SCORES)).labels == 1).all()
    assert (pipeline.run(pair(stamp, at=0.1)).labels == 1).all()
    assert (pipeline.run(pair(stamp, at=2.1)).labels == 255).all()


def test_scores_of_a_frame_dropped_under_load_go_to_its_neighbour():
    pipeline = Pipeline(Smoother(), "image")
    pipeline.run(pair(1.0))
    pipeline.run(pair(1.06))
    assert pipeline.run(pair(1.02, SCORES, late=True)) is None
    assert (pipeline.run(pair(1.1)).labels == 1).all()


@pytest.mark.parametrize(
    "stamps",
    [[9.0, 1.0, 1.1], [9.0, 15.0, 15.1], [9.0, 8.5, 8.6]],
    ids=["rewind", "gap", "short rewind"],
)
def test_scores_from_before_a_jump_are_let_go(stamps):
    pipeline = Pipeline(Smoother(), "image")
    for stamp in stamps:
        pipeline.run(pair(stamp))
    pipeline.run(pair(9.0, SCORES, late=True))
    assert (pipeline.run(pair(stamps[-1] + 0.1)).labels == 255).all()


@pytest.mark.parametrize("stray", [1.0, 2e9])
def test_a_stray_stamp_behind_a_slow_classifier_is_no_error(stray):
    pipeline, stamps = Pipeline(Smoother(), "image"), [9.0, 9.1, 9.2, stray, 9.4, 9.5, 9.6]
    for index, stamp in enumerate(stamps):
        result = pipeline.run(pair(stamp))
        if index >= 2:
            pipeline.run(pair(stamps[index - 2], SCORES, late=True))
    assert (result.labels == 1).all()


def test_scores_later_than_max_age_are_refused():
    pipeline = Pipeline(Smoother(), "image")
    for stamp in (1.0, 2.5, 4.0):
        pipeline.run(pair(stamp))
    with pytest.raises(InputError, match="max_age"):
        pipeline.run(pair(1.0, SCORES, late=True))


def test_an_image_that_the_smoother_refuses_is_reported_as_the_culprit():
    refused = []
    pipeline = Pipeline(Smoother(), "image", refuse=lambda _, culprit, __: refused.append(culprit))
    images = [Arrival(5.0, IMAGE), Arrival(5.1, IMAGE / 255)]
    *_, result = (pipeline.run(Pair(image, None, image.stamp, 0.0)) for image in images)
    assert result is None
    assert refused == images[-1:]


@pytest.mark.parametrize("late", [False, True])
def test_scores_refused_twice_in_a_row_withdraw_the_labels_and_keep_the_history(late):
    pipeline = Pipeline(Smoother(), "image", refuse=lambda *_: None)
    for stamp in (1.0, 1.1, 1.2):
        pipeline.run(pair(stamp, SCORES))

    def after_bad_scores(stamp):
        if not late:
            return pipeline.run(pair(stamp, "bad"))
        pipeline.run(pair(stamp - 0.1, "bad", late=True))
        return pipeline.run(pair(stamp))

    assert (after_bad_scores(1.3).labels == 1).all()
    withdrawn = after_bad_scores(1.4)
    assert (withdrawn.labels == 255).all()
    assert not withdrawn.confidence.any()
    assert withdrawn.grid_probabilities.shape == SCORES.shape
    assert (pipeline.run(pair(1.45)).labels == 255).all()
    undecided = np.tile(np.float32([0.34, 0.33, 0.33]), (12, 16, 1))
    assert (pipeline.run(pair(1.5, undecided)).labels == 1).all()
