"""Time, images and late scores, in both methods."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from pictures import picture
from scenes import noisy_scores, sliding

from temporal_smoothing import InputError, Smoother
from temporal_smoothing.history import history

IMAGES, TRUTH = zip(*sliding(40), strict=True)
SCORES = [noisy_scores(truth, 1.5, t) for t, truth in enumerate(TRUTH)]
EXACT = [np.eye(3, dtype=np.float32)[truth] for truth in TRUTH]


@pytest.fixture(params=["adaptive", "paper"])
def make(request):
    return lambda **settings: Smoother(method=request.param, **settings)


def play(smoother, stamps, frames=None):
    frames = frames or range(len(stamps))
    return [
        smoother.update(IMAGES[t], SCORES[t], stamp=stamp).probabilities
        for t, stamp in zip(frames, stamps, strict=True)
    ]


def same(left, right):
    return np.array_equal(left, right)


@pytest.mark.parametrize("lap", [[10.0, 10.1], [10.0, 10.1, 10.2], [0.0, 0.1, 0.2]])
def test_the_second_lap_of_a_loop_equals_the_first(make, lap):
    smoother = make()
    assert same(play(smoother, lap), play(smoother, lap))


@pytest.mark.parametrize("stray", [3.0, 10.05, 0.0, 1e9])
def test_one_stray_stamp_starts_afresh_and_costs_no_history(make, stray):
    *before, odd, after = play(make(), [10.0, 10.1, stray, 10.2], [0, 1, 9, 2])
    assert same(odd, SCORES[9])
    assert same([*before, after], play(make(), [10.0, 10.1, 10.2]))


@pytest.mark.parametrize("stray", [3.0, 1e9])
def test_late_scores_that_come_just_after_a_stray_stamp_still_count(make, stray):
    def ending(*odd):
        smoother = make()
        smoother.update(IMAGES[0], SCORES[0], stamp=10.0)
        for frame, stamp in ((1, 10.1), *odd):
            smoother.update(IMAGES[frame], stamp=stamp)
        smoother.correct(SCORES[1], stamp=10.1)
        return smoother.update(IMAGES[2], stamp=10.2).probabilities

    assert same(ending((9, stray)), ending())


def test_a_probability_fades_to_zero_and_never_turns_subnormal():
    smoother, first, second = Smoother(), *np.eye(2, dtype=np.float32)[:, None, None]
    for t, scores in enumerate([first, *300 * [second]]):
        result = smoother.update(IMAGES[0], np.tile(scores, (72, 96, 1)), stamp=1 + t / 15)
        faded = result.probabilities[..., 0]
        assert not ((faded > 0) & (faded < np.finfo(np.float32).tiny)).any()
    assert not faded.any()


def test_nothing_outlives_a_gap(make):
    assert same(play(make(), [10.0, 10.1, 15.1])[-1], SCORES[2])


@pytest.mark.parametrize(
    "image",
    [
        picture(72, 96, cell=5),
        IMAGES[2][::-1],
        np.zeros((72, 96), np.uint8),
        np.full((72, 96, 3), 255, np.uint8),
    ],
    ids=["another scene", "a like scene", "black", "white"],
)
def test_after_a_cut_the_last_mask_stands_at_low_confidence_until_scores_come(make, image):
    scored, carried = make(), make()
    for smoother in (scored, carried):
        last = smoother.update(IMAGES[0], EXACT[0], stamp=10.0)
    assert same(scored.update(image, SCORES[2], stamp=10.1).probabilities, SCORES[2])
    result = carried.update(image, stamp=10.1)
    assert same(result.labels, last.labels)
    assert 0 < result.confidence.max() < 0.3
    carried.update(image, stamp=10.2)
    carried.correct(EXACT[9], stamp=10.1)
    assert same(carried.update(image, stamp=10.3).labels, TRUTH[9])


def test_an_exposure_jump_is_no_cut(make):
    smoother = make()
    smoother.update(IMAGES[0], EXACT[0], stamp=1)
    labels = smoother.update(np.minimum(IMAGES[1], 205) + 50, stamp=1.1).labels
    assert np.mean(labels == TRUTH[1]) > 0.97


def test_zero_stamps_are_taken_in_order_of_arrival(make):
    np.testing.assert_allclose(play(make(), [0] * 3), play(make(), np.arange(3) / 15), atol=1e-6)


@pytest.mark.parametrize("zeros", [2, 3])
def test_a_simulation_may_repeat_its_first_stamp(make, zeros):
    results = play(make(), [0] * zeros + [0.03, 0.06], [0] * zeros + [1, 2])
    assert same(results[zeros:], play(make(), [0, 0.03, 0.06])[1:])


def test_the_same_stamp_twice_counts_once(make):
    once, twice = make(), make()
    expected = play(once, [1.0, 1.1, 1.2])
    *_, repeated, last = play(twice, [1.0, 1.1, 1.1, 1.2], [0, 1, 1, 2])
    assert same([repeated, last], expected[1:])


@pytest.mark.parametrize("shape", [(1, 1), (17, 31), (479, 641)])
def test_another_size_is_a_fresh_start(make, shape):
    smoother, scores = make(), np.full((*shape, 3), [0.2, 0.3, 0.5], np.float32)
    play(smoother, [1.0])
    for stamp in (1.1, 1.2):
        result = smoother.update(picture(*shape)[..., 0], scores, stamp=stamp)
        np.testing.assert_allclose(result.probabilities, scores, atol=1e-3)
    assert (smoother.update(picture(*shape)[..., 0], stamp=1.3).labels == 2).all()


def test_labels_follow_the_image_and_fade_until_max_age(make):
    smoother = make(max_age=1.05)
    before = smoother.update(IMAGES[0], stamp=0.9)
    smoother.update(IMAGES[0], EXACT[0], stamp=1)
    *carried, expired = (smoother.update(IMAGES[t], stamp=1 + t / 10) for t in range(1, 12))
    assert np.mean(carried[-1].labels[:, :70] == TRUTH[10][:, :70]) > 0.97
    assert (np.diff([result.confidence.mean() for result in carried]) < 0).all()
    assert carried[4].confidence[:, -4:].mean() < carried[4].confidence[:, :60].mean() / 2
    for result in (before, expired):
        assert (result.labels == 255).all()
        assert not result.confidence.any()


@pytest.mark.parametrize("lag", [0, 1, 12])
@pytest.mark.parametrize("rounding", [0, 9e-4, -9e-4])
def test_late_scores_give_what_they_would_have_given_on_time(make, lag, rounding):
    on_time, late = make(), make()
    for t in range(5 + lag):
        expected = on_time.update(IMAGES[t], SCORES[t] if t in (0, 3) else None, stamp=1 + t / 15)
        result = late.update(IMAGES[t], SCORES[t] if t == 0 else None, stamp=1 + t / 15)
        if t == 3 + lag:
            late.correct(SCORES[3], stamp=1 + 3 / 15 + rounding)
    assert same(result.probabilities, expected.probabilities)


def test_history_is_bounded_and_still_reaches_its_anchor(make, monkeypatch):
    def corrected_at(stamp):
        smoother = make()
        for t in range(10):
            smoother.update(IMAGES[t], SCORES[t] if t == 0 else None, stamp=1 + t / 10)
        smoother.correct(SCORES[7], stamp=stamp)
        return smoother.update(IMAGES[10], stamp=2).probabilities

    expected = corrected_at(1.7)
    monkeypatch.setattr(history, "MAX_HISTORY_FRAMES", 4)
    # The part of the chain that was pushed out is sampled as one, which blurs it a little.
    assert np.abs(corrected_at(1.7) - expected).mean() < 0.01
    with pytest.raises(InputError, match="No image has"):
        corrected_at(1.2)


@pytest.mark.parametrize("stamp", [1.15, 7.0, -50.0, np.nan, "now"])
def test_scores_for_no_known_frame_are_refused(stamp):
    smoother = Smoother()
    play(smoother, [1.0])
    smoother.update(IMAGES[1], stamp=1.1)
    with pytest.raises(InputError, match="stamp"):
        smoother.correct(SCORES[1], stamp=stamp)


@pytest.mark.parametrize(
    "image",
    [
        None,
        IMAGES[0] / 255,
        IMAGES[0][:0],
        IMAGES[0][..., :2],
        IMAGES[0][None],
        np.broadcast_to(np.uint8(0), (9000, 9000)),
    ],
)
def test_a_bad_image_is_refused(image):
    with pytest.raises(InputError, match="image"):
        Smoother().update(image, SCORES[0], stamp=1)


def test_the_caller_may_reuse_its_arrays_and_read_results_late(make):
    smoother, image, scores, results = make(), IMAGES[0].copy(), SCORES[0].copy(), []
    for t in range(3):
        image[:], scores[:] = IMAGES[t], SCORES[t]
        results.append(smoother.update(image, scores, stamp=1 + t / 10))
    image[:] = scores[:] = 0
    assert same([result.probabilities for result in results], play(make(), [1.0, 1.1, 1.2]))
    with pytest.raises(ValueError, match="read-only"):
        results[-1].probabilities[:] = 0


def test_two_smoothers_in_two_threads_are_independent(make):
    stamps = 1 + np.arange(8) / 15
    with ThreadPoolExecutor(2) as pool:
        runs = list(pool.map(lambda _: play(make(), stamps), range(2)))
    assert same(runs, [play(make(), stamps)] * 2)


def test_settings_change_while_running(make):
    smoother = make()
    play(smoother, [1.0])
    with pytest.raises(InputError, match="sigma"):
        smoother.configure(c=1000, sigma=0)
    smoother.configure(flow="tvl1", threads=1)
    assert not np.allclose(play(smoother, [1.1], [1]), SCORES[1], atol=0.1)
    smoother.configure(score_kind="probabilities")
    assert same(play(smoother, [1.2], [2]), [SCORES[2]])


@pytest.mark.parametrize("frames_a_stamp", [2, 3, 100])
@pytest.mark.parametrize("late", [False, True])
def test_new_pictures_under_a_repeated_stamp_get_their_own_labels(make, frames_a_stamp, late):
    smoother, stamps = make(), [5 + t // frames_a_stamp * frames_a_stamp / 30 for t in range(12)]
    smoother.update(IMAGES[0], EXACT[0], stamp=5)
    for t in range(1, 12):
        if late and t > 2:
            smoother.correct(EXACT[t - 2], stamp=stamps[t - 2])
        labels = smoother.update(IMAGES[t], None if late else EXACT[t], stamp=stamps[t]).labels
        assert np.mean(labels == TRUTH[t]) > 0.975


def test_a_coarse_clock_ages_labels_at_the_true_pace():
    smoother = Smoother()
    for t in range(30):
        result = smoother.update(IMAGES[t], EXACT[t] if t < 10 else None, stamp=5 + t // 3 / 10)
    assert result.age == pytest.approx(20 / 30)
