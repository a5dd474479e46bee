"""What the default filter promises: it follows real change at once, and holds otherwise."""

import numpy as np
import pytest
from pictures import picture
from scenes import noisy_scores, sliding

from temporal_smoothing import Smoother

ROAD = picture(120, 160, cell=24) // 2 + 30
FIGURE = picture(120, 160, seed=1, cell=5) // 2 + np.uint8([0, 10, 110])

each_grid = pytest.mark.parametrize("stride", [1, 4])


def shares(boxes, opacities, rate=15, stride=1, certainty=0.9, **settings):
    """The classifier reports an obstacle in each box; the share of it that gets that label."""
    smoother, rng, found = Smoother(**settings), np.random.default_rng(0), []
    calm = [(np.s_[:0, :0], 0)] * max(int(rate), 3)
    for t, (box, opacity) in enumerate([*calm, *zip(boxes, opacities, strict=True)]):
        image, obstacle = ROAD + rng.normal(0, 1.5, ROAD.shape), np.full(ROAD.shape[:2], 0.02)
        image[box] += opacity * (FIGURE[box] - image[box])
        obstacle[box] = certainty
        scores = np.dstack([1 - obstacle, obstacle])[stride // 2 :: stride, stride // 2 :: stride]
        labels = smoother.update(image.astype(np.uint8), scores, stamp=1 + t / rate).labels
        found += [labels[box].mean()] if t >= len(calm) else []
    return np.array(found)


BOX = np.s_[48:88, 64:80]


@each_grid
@pytest.mark.parametrize("rate", [5, 15, 60])
def test_a_real_obstacle_shows_from_its_first_frame(stride, rate):
    assert shares([BOX] * 3, [1] * 3, rate, stride).min() >= 0.9


@each_grid
def test_an_obstacle_of_low_contrast_shows_sooner_than_an_invisible_one(stride):
    faint, invisible = (shares([BOX] * 3, [opacity] * 3, stride=stride) for opacity in (0.3, 0))
    assert faint[0] >= 0.8 > 0.1 >= invisible[0]


@each_grid
def test_an_obstacle_that_fades_in_shows_by_the_time_it_is_half_there(stride):
    assert shares([BOX] * 6, np.arange(1, 7) / 6, stride=stride)[2:].min() >= 0.9


@each_grid
def test_an_obstacle_that_walks_in_from_the_side_is_never_hidden(stride):
    boxes = [np.s_[48:88, max(right - 16, 0) : right] for right in range(8, 48, 4)]
    assert shares(boxes, [1] * len(boxes), stride=stride).min() >= 0.85


@each_grid
@pytest.mark.parametrize(("rate", "frames"), [(15, 2), (30, 3), (60, 6)])
def test_a_glitch_is_held_back(stride, rate, frames):
    assert shares([BOX] * frames, [0] * frames, rate, stride).max() <= 0.1


@each_grid
@pytest.mark.parametrize(("rate", "results"), [(1, 2), (5, 2), (15, 5), (30, 8), (60, 16)])
@pytest.mark.parametrize("box", [BOX, np.s_[48:88, 64:68]], ids=["wide", "thin"])
def test_a_label_that_persists_wins_in_a_quarter_second_however_weak(stride, rate, results, box):
    found = shares([box] * (results + 4), [0] * (results + 4), rate, stride, 0.55, c=0.001)
    # Between coarse cells, so weak a label reaches no further than their centres.
    assert found[results - 1 :].min() >= (1 if stride == 1 else 0.6 * (box == BOX))
    assert found[0] == 0


def test_a_line_of_one_pixel_survives_when_the_classifier_keeps_giving_it():
    assert shares([np.s_[20:100, 70:71]] * 12, [0] * 12)[4:].min() == 1


def test_memory_is_about_the_same_in_seconds_at_any_rate():
    def left_after_a_fifth_of_a_second(rate):
        smoother = Smoother()
        for t in range(rate + rate // 5):
            share = 0.9 if t < rate else 0.55
            scores = np.full((30, 40, 2), [share, 1 - share], np.float32)
            result = smoother.update(ROAD, scores, stamp=1 + t / rate)
        return (result.probabilities[..., 0].mean() - 0.55) / 0.35

    left = [left_after_a_fifth_of_a_second(rate) for rate in (5, 15, 60)]
    assert 0.05 < min(left) <= max(left) < min(left) + 0.2


def errors(**settings):
    """The share of wrong labels behind a classifier whose mistakes are new in each frame."""
    smoother, wrong = Smoother(**settings), []
    for t, (image, truth) in enumerate(sliding(12)):
        image += np.random.default_rng(t).integers(0, 3, image.shape, np.uint8)
        result = smoother.update(image, noisy_scores(truth, 1.5, t), stamp=1 + t / 15)
        wrong.append(np.mean(result.labels != truth))
    return wrong[0], np.mean(wrong[4:])


def test_it_removes_most_mistakes_that_come_and_go():
    own, smoothed = errors()
    assert smoothed < own / 2


@pytest.mark.parametrize("hasty", [{"c": 20}, {"sigma": 0.01}, {"kappa": 0.01}])
def test_each_of_the_papers_settings_can_make_it_follow_the_classifier(hasty):
    assert errors(**hasty)[1] > 1.5 * errors()[1]


def test_confidence_knows_better_than_the_classifier_which_labels_are_right():
    smoother, ours, its = Smoother(), [], []
    for t, (image, truth) in enumerate(sliding(12)):
        scores = noisy_scores(truth, 2.5, t)
        result = smoother.update(image, scores, stamp=1 + t / 15)
        right = result.labels == truth
        ours.append(np.corrcoef(result.confidence.ravel(), right.ravel())[0, 1])
        its.append(np.corrcoef(scores.max(axis=2).ravel(), right.ravel())[0, 1])
    assert np.mean(ours[4:]) > np.mean(its[4:])


def test_steady_scores_come_out_as_they_went_in():
    smoother, scores = Smoother(), np.full((30, 40, 3), [0.5, 0.3, 0.2], np.float32)
    scores += np.random.default_rng(0).normal(0, 0.002, (30, 40, 1)) * [1, -1, 0]
    for t in range(60):
        result = smoother.update(ROAD, scores, stamp=1 + t / 15)
    np.testing.assert_allclose(result.grid_probabilities, scores, atol=0.03)
