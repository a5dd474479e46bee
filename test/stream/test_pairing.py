import operator
import random

import pytest

from temporal_smoothing.limits import MAX_HISTORY_BYTES, MAX_HISTORY_FRAMES
from temporal_smoothing.stream.arrivals import Arrival
from temporal_smoothing.stream.pairing import Pairing


def feed(pairing, events, size=0, period=0.01):
    """Events are ("image" or "scores", stamp, content). Returns the made."""
    made = []
    for index, (stream, stamp, content) in enumerate(events):
        add = pairing.add_image if stream == "image" else pairing.add_scores
        made += add(Arrival(stamp, content, size, received=index * period))
    return made


def lagging(stamps, lag, every=1, restamp=lambda stamp: stamp):
    images = [(n, 0, ("image", stamp, n)) for n, stamp in enumerate(stamps)]
    scores = [(n + lag, 1, ("scores", restamp(stamps[n]), n)) for n in range(0, len(stamps), every)]
    return [event for *_, event in sorted(images + scores)]


def contents(made):
    return [(pair.image.content, pair.scores.content) for pair in made if pair.scores]


STEADY = [10 + n / 10 for n in range(60)]
COARSE = [10 + n // 3 / 10 for n in range(60)]  # a 30 Hz camera on a 10 Hz clock


@pytest.mark.parametrize("lag", [-5, -1, 0, 1, 12])
@pytest.mark.parametrize(
    "stamps",
    [
        STEADY,
        [n / 10 for n in range(60)],
        COARSE,
        [stamp - 10 for stamp in COARSE],
        STEADY[:3] * 20,
        STEADY[:1] * 60,
        [*STEADY[:30], 2e9, *STEADY[31:]],
        [stamp + 5 * (stamp > 13) for stamp in STEADY],
    ],
    ids=["steady", "from zero", "coarse", "coarse from zero", "loop", "frozen", "stray", "gap"],
)
def test_each_frame_gets_its_own_scores(stamps, lag):
    made = feed(Pairing(), lagging(stamps, lag))
    assert contents(made) == [(n, n) for n in range(60)]
    assert len(made) == 60


def test_frames_that_the_classifier_skips_are_counted():
    pairing = Pairing()
    assert contents(feed(pairing, lagging(STEADY, 4, every=5))) == [(n, n) for n in range(0, 60, 5)]
    pairing.clear()
    assert pairing.image_tally.counts()["unpaired"] == 48


def test_the_nearest_stamp_wins_at_a_thousand_frames_a_second():
    stamps = [1 + n / 1000 + 0.0003 for n in range(20)]
    made = feed(Pairing(), lagging(stamps, 5, restamp=lambda stamp: round(stamp, 3)))
    assert contents(made) == [(n, n) for n in range(20)]


@pytest.mark.parametrize(("offset", "words"), [(0.04, "ahead of"), (-20.04, "raise max_age")])
def test_other_stamps_never_pair(offset, words):
    pairing = Pairing()
    assert feed(pairing, lagging(STEADY, 0, restamp=lambda stamp: stamp + offset)) == []
    assert words in pairing.why_unpaired()


def test_another_clock_seldom_pairs_by_chance():
    chance, stamps = random.Random(0), [10 + n / 30 for n in range(1000)]
    events = lagging(stamps, 2, restamp=lambda stamp: stamp + chance.uniform(0.04, 0.08))
    assert len(contents(feed(Pairing(), events))) < 15  # about 50 lie within the tolerance


def test_rounded_stamps_pair_after_a_run_of_scores_whose_images_never_came():
    stamps = [stamp + 0.0004 for stamp in STEADY]
    events = lagging(stamps, 12, restamp=lambda stamp: round(stamp, 3))
    made = feed(Pairing(), [event for event in events if event[0] == "scores" or event[2] >= 12])
    assert contents(made) == [(n, n) for n in range(13, 60)]


def test_arrival_takes_the_newest_image():
    events = lagging(STEADY, 2, every=3, restamp=lambda stamp: 7 * stamp)
    assert contents(feed(Pairing(sync="arrival"), events)) == [(n + 2, n) for n in range(0, 58, 3)]


def test_arrival_tells_the_smoother_the_time_of_arrival():
    made = feed(Pairing(sync="arrival"), lagging([0.0] * 3, 0), period=0.25)
    assert [pair.stamp for pair in made] == [0.0, 0.5, 1.0]


@pytest.mark.parametrize("latency", [-0.1, 0.1, 0.6])
@pytest.mark.parametrize("first_image", [0, 1, 4])
def test_arrival_is_not_left_a_frame_behind_by_scores_of_missed_images(first_image, latency):
    pairing = Pairing(sync="arrival")
    images = [(n, pairing.add_image, n) for n in range(first_image, 20)]
    scores = [(n + latency, pairing.add_scores, n) for n in range(20)]
    events = sorted(images + scores, key=lambda event: event[0])
    made = [pair for at, add, n in events for pair in add(Arrival(0.0, n, received=1 + at / 10))]
    assert contents(made)[-10:] == [(n, n) for n in range(10, 20)]


@pytest.mark.parametrize("publish_on", ["scores", "image"])
@pytest.mark.parametrize("sync", ["history", "approximate"])
@pytest.mark.parametrize("stamps", [[0.0] * 60, STEADY], ids=["neither stamped", "images stamped"])
def test_unstamped_scores_are_never_paired(stamps, sync, publish_on):
    pairing = Pairing(publish_on, sync)
    assert contents(feed(pairing, lagging(stamps, 0, restamp=lambda _: 0.0))) == []
    assert "stamps are zero" in pairing.why_unpaired()
    assert pairing.why_unpaired().endswith("set sync to arrival.")
    assert pairing.scores_tally.counts()["refused"] >= (0 if any(stamps) else 59)


def test_the_zeros_of_an_unstamped_camera_stay_unpaired_once_it_gets_a_clock():
    made = feed(Pairing(), lagging([0.0] * 20 + STEADY[:5], 0))
    assert contents(made) == [(n, n) for n in range(20, 25)]


@pytest.mark.parametrize("lag", [-1, 0, 3])
@pytest.mark.parametrize("offset", [-0.012, 0.004])
def test_near_stamps_are_refused_with_the_setting_that_pairs_them(offset, lag):
    events = lagging(STEADY, lag, restamp=lambda stamp: stamp + offset)
    pairing = Pairing()
    assert feed(pairing, events) == []
    assert pairing.why_unpaired().endswith("set sync to approximate.")
    assert contents(feed(Pairing(sync="approximate"), events)) == [(n, n) for n in range(60)]


@pytest.mark.parametrize("every", [2, 3, 4, 7])
@pytest.mark.parametrize("lag", [0, 2, 5])
def test_a_skipping_classifiers_scores_stay_within_their_tick_of_a_coarse_clock(every, lag):
    found = contents(feed(Pairing(), lagging(COARSE, lag, every)))
    assert [(image // 3, scores) for image, scores in found] == [
        (n // 3, n) for n in range(0, 60, every)
    ]


@pytest.mark.parametrize("lag", [0, 4])
def test_pairs_are_ambiguous_only_if_stamps_repeat_and_the_classifier_skips(lag):
    def ambiguous(stamps, every):
        return [pair.ambiguous for pair in feed(Pairing(), lagging(stamps, lag, every))]

    assert not any(ambiguous(COARSE, 1) + ambiguous(STEADY, 4))
    misplaced = [n % 3 > 0 for n in range(0, 60, 4)]
    assert all(map(operator.ge, ambiguous(COARSE, 4), misplaced))


def test_a_stuck_stamp_behind_a_skipping_classifier_is_refused():
    pairing = Pairing()
    found = contents(feed(pairing, lagging([5.0] * 60, 0, every=4)))
    assert max(scores - image for image, scores in found) < 16
    assert "stay at 5.000" in pairing.why_unpaired()


def test_a_coarse_clock_does_not_make_labels_expire_early():
    images = [("image", stamp, n) for n, stamp in enumerate(COARSE)]
    made = feed(Pairing(max_age=0.95), [("scores", COARSE[0], 0), *images], period=1 / 30)
    assert [pair.image.content for pair in made] == [0, *range(29, 60)]


def test_frames_go_out_unscored_only_once_labels_have_expired():
    images = [("image", stamp, n) for n, stamp in enumerate(STEADY)]
    assert feed(Pairing(max_age=0.95), images) == []
    made = feed(Pairing(max_age=0.95), [("scores", STEADY[0], 0), *images])
    assert [pair.image.content for pair in made] == [0, *range(10, 60)]


def test_image_mode_answers_at_once_and_keeps_no_pixels():
    made = feed(Pairing("image"), lagging(STEADY[:6], 2, every=3))
    assert [(pair.image.content, pair.late) for pair in made] == [
        *[(n, False) for n in (0, 1, 2)],
        (None, True),
        *[(n, False) for n in (3, 4, 5)],
        (None, True),
    ]
    assert [pair.image.stamp for pair in made if pair.late] == [STEADY[0], STEADY[3]]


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
        made = feed(pairing, events)
        pairing.clear()
        for pair in made:
            if pair.scores:
                assert not pair.scores.settled
                pairing.scores_tally.settle(pair.scores, "used")
                if sync == "history" and pair.image.stamp and pair.scores.stamp:
                    assert pair.image.stamp == pair.scores.stamp
            if not pair.late:
                pairing.image_tally.settle(pair.image, "published")
        assert pairing.image_tally.counts()["waiting"] == 0
        assert pairing.scores_tally.counts()["waiting"] == 0
