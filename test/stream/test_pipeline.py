import numpy as np
import pytest

from temporal_smoothing import InputError, Smoother
from temporal_smoothing.stream.arrivals import Arrival
from temporal_smoothing.stream.pairing import Step
from temporal_smoothing.stream.pipeline import Pipeline

IMAGE = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)
SCORES = np.tile(np.float32([0.1, 0.7, 0.2]), (12, 16, 1))


def step(stamp, scores=None, late=False, at=0.0):
    arrival = None if scores is None else Arrival(stamp, scores)
    return Step(Arrival(stamp, IMAGE), arrival, at, late)


def test_bad_scores_raise_unless_someone_hears_of_them():
    with pytest.raises(InputError):
        Pipeline(Smoother()).run(step(1.0, "scores"))
    refused = []
    pipeline = Pipeline(
        Smoother(), refuse=lambda _, culprit, error: refused.append(culprit.content)
    )
    assert pipeline.run(step(1.0, "scores")) is None
    assert refused == ["scores"]


@pytest.mark.parametrize("stamp", [0.0, 5.0])
def test_labels_expire_even_if_stamps_stand_still(stamp):
    pipeline = Pipeline(Smoother())
    assert (pipeline.run(step(stamp, SCORES)).labels == 1).all()
    assert (pipeline.run(step(stamp, at=2.1)).labels == 255).all()


@pytest.mark.parametrize("stamp", [0.0, 5.0])
def test_carried_labels_expire_too(stamp):
    pipeline = Pipeline(Smoother(), "image")
    assert (pipeline.run(step(stamp, SCORES)).labels == 1).all()
    assert (pipeline.run(step(stamp, at=0.1)).labels == 1).all()
    assert (pipeline.run(step(stamp, at=2.1)).labels == 255).all()


def test_scores_of_a_frame_dropped_under_load_go_to_its_neighbour():
    pipeline = Pipeline(Smoother(), "image")
    pipeline.run(step(1.0))
    pipeline.run(step(1.06))
    assert pipeline.run(step(1.02, SCORES, late=True)) is None
    assert (pipeline.run(step(1.1)).labels == 1).all()


@pytest.mark.parametrize(
    "stamps",
    [[9.0, 1.0, 1.1], [9.0, 15.0, 15.1], [9.0, 8.5, 8.6]],
    ids=["rewind", "gap", "short rewind"],
)
def test_scores_from_before_a_jump_are_let_go(stamps):
    pipeline = Pipeline(Smoother(), "image")
    for stamp in stamps:
        pipeline.run(step(stamp))
    pipeline.run(step(9.0, SCORES, late=True))
    assert (pipeline.run(step(stamps[-1] + 0.1)).labels == 255).all()


@pytest.mark.parametrize("stray", [1.0, 2e9])
def test_a_stray_stamp_behind_a_slow_classifier_is_no_error(stray):
    pipeline, stamps = Pipeline(Smoother(), "image"), [9.0, 9.1, 9.2, stray, 9.4, 9.5, 9.6]
    for index, stamp in enumerate(stamps):
        result = pipeline.run(step(stamp))
        if index >= 2:
            pipeline.run(step(stamps[index - 2], SCORES, late=True))
    assert (result.labels == 1).all()


def test_scores_later_than_max_age_are_refused():
    pipeline = Pipeline(Smoother(), "image")
    for stamp in (1.0, 2.5, 4.0):
        pipeline.run(step(stamp))
    with pytest.raises(InputError, match="max_age"):
        pipeline.run(step(1.0, SCORES, late=True))


def test_an_image_that_the_smoother_refuses_is_reported_as_the_culprit():
    refused = []
    pipeline = Pipeline(Smoother(), "image", refuse=lambda _, culprit, __: refused.append(culprit))
    images = [Arrival(5.0, IMAGE), Arrival(5.1, IMAGE / 255)]
    *_, result = (pipeline.run(Step(image, None, 0.0)) for image in images)
    assert result is None
    assert refused == images[-1:]
