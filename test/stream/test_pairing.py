import itertools
import random

import pytest

from temporal_smoothing.limits import MAX_HISTORY_BYTES, MAX_HISTORY_FRAMES
from temporal_smoothing.stream.arrivals import Arrival
from temporal_smoothing.stream.pairing import Pairing


def feed(pairing, events, size=0, period=0.01):
    """Events are ("image" or "scores", stamp, content). Returns the steps."""
    steps = []
    for index, (stream, stamp, content) in enumerate(events):
        add = pairing.add_image if stream == "image" else pairing.add_scores
        steps += add(Arrival(stamp, content, size, received=index * period))
    return steps


def lagging(stamps, lag, every=1, restamp=lambda stamp: stamp):
    images = [(n, 0, ("image", stamp, n)) for n, stamp in enumerate(stamps)]
    scores = [(n + lag, 1, ("scores", restamp(stamps[n]), n)) for n in range(0, len(stamps), every)]
    return [event for *_, event in sorted(images + scores)]


def pairs(steps):
    return [(step.image.content, step.scores.content) for step in steps if step.scores]


STEADY = [10 + n / 10 for n in range(60)]


@pytest.mark.parametrize("lag", [-5, -1, 0, 1, 12])
@pytest.mark.parametrize(
    "stamps",
    [
        STEADY,
        [n / 10 for n in range(60)],
        STEADY[:3] * 20,
        STEADY[:1] * 60,
        [*STEADY[:30], 2e9, *STEADY[31:]],
        [stamp + 5 * (stamp > 13) for stamp in STEADY],
    ],
    ids=["steady", "from zero", "loop", "frozen", "stray", "gap"],
)
def test_each_frame_gets_its_own_scores(stamps, lag):
    steps = feed(Pairing(), lagging(stamps, lag))
    assert pairs(steps) == [(n, n) for n in range(60)]
    assert len(steps) == 60


def test_frames_that_the_classifier_skips_are_counted():
    pairing = Pairing()
    assert pairs(feed(pairing, lagging(STEADY, 4, every=5))) == [(n, n) for n in range(0, 60, 5)]
    pairing.clear()
    assert pairing.image_tally.counts()["unpaired"] == 48


def test_the_nearest_stamp_wins_at_a_thousand_frames_a_second():
    stamps = [1 + n / 1000 + 0.0003 for n in range(20)]
    steps = feed(Pairing(), lagging(stamps, 5, restamp=lambda stamp: round(stamp, 3)))
    assert pairs(steps) == [(n, n) for n in range(20)]


@pytest.mark.parametrize(("offset", "words"), [(0.04, "ahead of"), (-20.04, "raise max_age")])
def test_other_stamps_never_pair(offset, words):
    pairing = Pairing()
    assert feed(pairing, lagging(STEADY, 0, restamp=lambda stamp: stamp + offset)) == []
    assert words in pairing.why_unpaired()


def test_another_clock_seldom_pairs_by_chance():
    chance, stamps = random.Random(0), [10 + n / 30 for n in range(1000)]
    events = lagging(stamps, 2, restamp=lambda stamp: stamp + chance.uniform(0.04, 0.08))
    assert len(pairs(feed(Pairing(), events))) < 15  # about 50 lie within the tolerance


def test_rounded_stamps_pair_after_a_run_of_scores_whose_images_never_came():
    stamps = [stamp + 0.0004 for stamp in STEADY]
    events = lagging(stamps, 12, restamp=lambda stamp: round(stamp, 3))
    steps = feed(Pairing(), [event for event in events if event[0] == "scores" or event[2] >= 12])
    assert pairs(steps) == [(n, n) for n in range(13, 60)]


def test_arrival_takes_the_newest_image():
    events = lagging(STEADY, 2, every=3, restamp=lambda stamp: 7 * stamp)
    assert pairs(feed(Pairing(sync="arrival"), events)) == [(n + 2, n) for n in range(0, 58, 3)]


def test_unstamped_streams_survive_jitter():
    counters = {"i": itertools.count(), "s": itertools.count()}
    names = {"i": "image", "s": "scores"}
    events = [(names[each], 0.0, next(counters[each])) for each in "isiississiisiiisssis"]
    assert pairs(feed(Pairing(), events)) == [(n, n) for n in range(10)]


@pytest.mark.parametrize("every", [2, 3, 8])
def test_unstamped_scores_of_a_skipping_classifier_raise_doubts(every):
    pairing = Pairing()
    assert pairs(feed(pairing, lagging([0.0] * 60, every - 1, every))) == []
    assert pairing.doubts > 0
    assert "sync to arrival" in pairing.why_unpaired()


def unstamped(pairing, latency, first_image=0, first_scores=0, stamps=(0.0,) * 60):
    """The pairs of a 30 Hz camera and a classifier that takes `latency` frames."""
    images = [(n, pairing.add_image, stamps[n], n) for n in range(first_image, 60)]
    scores = [(n + latency, pairing.add_scores, 0.0, n) for n in range(first_scores, 60)]
    events = sorted(images + scores, key=lambda event: event[0])
    steps = [s for at, add, stamp, n in events for s in add(Arrival(stamp, n, received=at / 30))]
    return [(round(step.image.received * 30), step.scores.content) for step in steps if step.scores]


@pytest.mark.parametrize("late", [2, 3, 4, 5, 12, 50])
@pytest.mark.parametrize("latency", [-0.2, -0.01, 0.01, 0.7])
@pytest.mark.parametrize("stamps", [[0.0] * 60, STEADY], ids=["neither stamped", "images stamped"])
@pytest.mark.parametrize("publish_on", ["scores", "image"])
def test_an_unstamped_classifier_may_start_after_the_camera(publish_on, stamps, latency, late):
    pairing = Pairing(publish_on)
    found = unstamped(pairing, latency, first_scores=late, stamps=stamps)
    assert found == [(n, n) for n in range(late, 60)]
    assert (pairing.pairs_by_order, pairing.doubts) == (len(found), 0)


@pytest.mark.parametrize("latency", [-0.01, 0.01, 0.7])
@pytest.mark.parametrize("first_image", [0, 1, 2, 4, 9])
@pytest.mark.parametrize("first_scores", [0, 1, 2, 4, 9])
def test_unstamped_streams_may_each_lose_their_start(latency, first_image, first_scores):
    found = unstamped(Pairing(), latency, first_image, first_scores)
    # One lost message makes scores that lead look like those of a classifier a frame behind.
    behind = latency < 0 and first_scores == first_image + 1
    assert found[-45:] == [(n - behind, n) for n in range(15, 60)]


def test_unstamped_scores_that_trail_in_a_burst_keep_their_order():
    events = [(stream, 0.0, n) for stream in ("image", "scores") for n in range(5)]
    assert pairs(feed(Pairing(), events)) == [(n, n) for n in range(5)]


@pytest.mark.parametrize("missed", [1, 20])
def test_a_prompt_unstamped_classifier_gets_back_in_step_after_missing_frames(missed):
    events = lagging([0.0] * 60, 0)
    kept = [event for event in events if event[0] == "image" or not 10 <= event[2] < 10 + missed]
    found = pairs(feed(Pairing(), kept))
    assert all(image == scores for image, scores in found)
    assert len(found) == 60 - missed


@pytest.mark.parametrize("missed", [1, 2, 9])
def test_unstamped_scores_of_images_that_were_missed_do_not_shift_the_rest(missed):
    events = lagging([0.0] * 60, 0)
    kept = [event for event in events if event[0] == "scores" or event[2] >= missed]
    assert pairs(feed(Pairing(), kept))[-40:] == [(n, n) for n in range(20, 60)]


def test_unstamped_scores_may_always_overtake_their_image_by_a_moment():
    pairing, steps = Pairing(), []
    for n in range(20):
        steps += pairing.add_scores(Arrival(0.0, n, received=n / 30))
        steps += pairing.add_image(Arrival(0.0, n, received=n / 30 + 0.004))
    assert pairs(steps) == [(n, n) for n in range(20)]


def test_frames_go_out_unscored_only_once_labels_have_expired():
    images = [("image", stamp, n) for n, stamp in enumerate(STEADY)]
    assert feed(Pairing(max_age=0.95), images) == []
    steps = feed(Pairing(max_age=0.95), [("scores", STEADY[0], 0), *images])
    assert [step.image.content for step in steps] == [0, *range(10, 60)]


def test_image_mode_answers_at_once_and_keeps_no_pixels():
    steps = feed(Pairing("image"), lagging(STEADY[:6], 2, every=3))
    assert [(step.image.content, step.late) for step in steps] == [
        *[(n, False) for n in (0, 1, 2)],
        (None, True),
        *[(n, False) for n in (3, 4, 5)],
        (None, True),
    ]
    assert [step.image.stamp for step in steps if step.late] == [STEADY[0], STEADY[3]]


@pytest.mark.parametrize("stream", ["image", "scores"])
@pytest.mark.parametrize(
    ("size", "period", "most"),
    [(0, 0.0, MAX_HISTORY_FRAMES), (MAX_HISTORY_BYTES // 10, 0.0, 10), (0, 1 / 30, 61)],
)
def test_what_waits_is_bounded(stream, size, period, most):
    pairing = Pairing()
    feed(pairing, [(stream, 1.0 + n, n) for n in range(400)], size, period)
    tally = pairing.image_tally if stream == "image" else pairing.scores_tally
    assert most - 1 <= tally.counts()["waiting"] <= most


@pytest.mark.parametrize("publish_on", ["scores", "image"])
@pytest.mark.parametrize("sync", ["history", "arrival"])
def test_every_arrival_of_any_sequence_is_accounted_for(publish_on, sync):
    for seed in range(30):
        chance = random.Random(seed)
        stamps = chance.choice([[0.0], [0.0, 1.0, 1.1], STEADY, [1e9, -3.0, 0.0, 5.0]])
        events = [
            (chance.choice(["image", "scores"]), chance.choice(stamps), n) for n in range(200)
        ]
        pairing = Pairing(publish_on, sync)
        steps = feed(pairing, events)
        pairing.clear()
        for step in steps:
            if step.scores:
                assert not step.scores.settled
                pairing.scores_tally.settle(step.scores, "used")
                if sync == "history" and step.image.stamp and step.scores.stamp:
                    assert step.image.stamp == step.scores.stamp
            if not step.late:
                pairing.image_tally.settle(step.image, "published")
        assert pairing.image_tally.counts()["waiting"] == 0
        assert pairing.scores_tally.counts()["waiting"] == 0
