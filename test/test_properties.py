"""What holds over any sequence of updates, late scores, resets, setting changes and bad input."""

from contextlib import suppress

import naive_core as naive
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pictures import picture

from temporal_smoothing import InputError, Smoother

CLASSES = 4
ORDER = [2, 0, 3, 1]
SCENES = [picture(60, 120, seed, cell=6) for seed in range(2)]

steps = st.sampled_from([0.03, 0.03, 0.03, 0.1, 0.1, 0.0, -0.05, 0.3, 5.0])
frames = st.tuples(st.sampled_from([0] * 7 + [1]), st.integers(0, 6), steps)
changes = st.sampled_from(
    [
        {"sigma": 5},
        {"c": 0.01},
        {"kappa": 0.5},
        {"max_age": 0.2},
        {"flow": "tvl1"},
        {"fit": "stretch"},
    ]
)
updates = st.tuples(st.just("update"), frames, st.none() | st.integers(0, 99))
actions = st.one_of(
    updates,
    updates,
    updates,
    st.tuples(st.just("correct"), st.integers(0, 3), st.integers(0, 99)),
    st.tuples(st.just("configure"), changes),
    st.tuples(st.just("bad"), st.integers(0, 3)),
    st.just(("reset",)),
)
stories = st.lists(actions, min_size=6, max_size=14)
grids = st.sampled_from([(37, 49), (9, 12), (19, 25)])

each_method = pytest.mark.parametrize("method", ["adaptive", "paper"])
quick = settings(max_examples=20, derandomize=True, database=None, deadline=None)


def misuse(smoother, how, image, scores, stamp):
    calls = (
        lambda: smoother.update(image.astype(float), scores, stamp=stamp + 0.01),
        lambda: smoother.update(image[::-1], np.stack([scores] * 2), stamp=stamp - 9),
        lambda: smoother.correct(scores, stamp=stamp + 100),
        lambda: smoother.configure(c=3, sigma=-1),
    )
    with pytest.raises(InputError):
        calls[how]()


def tell(story, grid, order=slice(None), with_bad_input=True, **options):
    smoother, stamps, results = Smoother(**options), [100.0], []

    def scores(seed):
        return None if seed is None else naive.random_probabilities(grid, CLASSES, seed)[..., order]

    for action, *details in story:
        if action == "update":
            (scene, left, step), seed = details
            stamps.append(stamps[-1] + step)
            image = SCENES[scene][:37, left : left + 49]
            results.append(smoother.update(image, scores(seed), stamp=stamps[-1]))
        elif action == "correct":
            with suppress(InputError):  # its frame may be gone
                smoother.correct(
                    scores(details[1]), stamp=stamps[max(-1 - details[0], -len(stamps))]
                )
        elif action == "configure":
            smoother.configure(**details[0])
        elif action == "reset":
            smoother.reset()
        elif with_bad_input:
            misuse(smoother, details[0], SCENES[0][:37, :49], scores(0), stamps[-1])
    return [result for result in results if result.class_count]


@each_method
@quick
@given(stories, grids)
def test_results_are_distributions_labelled_by_their_likeliest_class(method, story, grid):
    for result in tell(story, grid, method=method):
        probabilities, labelled = result.probabilities, result.labels != 255
        assert probabilities.min() >= 0
        np.testing.assert_allclose(probabilities.sum(axis=2), 1, atol=1e-3)
        assert (result.labels == probabilities.argmax(axis=2))[labelled].all()
        assert labelled.all() == np.isfinite(result.age)
        assert ((result.confidence > 0) == labelled).all()
        assert result.confidence.max() <= 1


@each_method
@quick
@given(stories, grids)
def test_neither_refused_input_nor_the_thread_count_changes_anything(method, story, grid):
    plain = tell(story, grid, with_bad_input=False, method=method, threads=1)
    for got, expected in zip(tell(story, grid, method=method, threads=3), plain, strict=True):
        for field in ("probabilities", "labels", "confidence"):
            np.testing.assert_array_equal(getattr(got, field), getattr(expected, field))


@each_method
@quick
@given(stories, grids)
def test_permuting_the_classes_permutes_the_result(method, story, grid):
    plain, permuted = tell(story, grid, method=method), tell(story, grid, ORDER, method=method)
    for got, expected in zip(permuted, plain, strict=True):
        np.testing.assert_allclose(got.probabilities, expected.probabilities[..., ORDER], atol=1e-3)
