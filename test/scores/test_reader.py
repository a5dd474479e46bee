"""Every form of classifier output is understood, or refused by name."""

import cv2
import naive_core as naive
import numpy as np
import pytest
from pictures import picture

from temporal_smoothing import InputError, Scores, Smoother

IMAGE = picture(48, 64)
SCORES = naive.random_probabilities((48, 64), 5)
LABELS = SCORES.argmax(axis=2).astype(np.uint8)

each_method = pytest.mark.parametrize("method", ["adaptive", "paper"])


def first(scores, image=IMAGE, **settings):
    return Smoother(**settings).update(image, scores, stamp=1)


def run(frames, **settings):
    smoother = Smoother(**settings)
    return [smoother.update(IMAGE, scores, stamp=1 + t / 15) for t, scores in enumerate(frames)]


@pytest.mark.parametrize(
    "scores",
    [
        SCORES.astype(np.float64),
        SCORES.astype(np.float16),
        SCORES.astype(">f4"),
        np.asfortranarray(SCORES),
        np.rint(255 * SCORES).astype(np.uint8),
        (255 * SCORES).astype(np.uint8),
        np.log(SCORES),
        np.log(SCORES) + 40,
        SCORES.transpose(2, 0, 1),
        SCORES.transpose(2, 0, 1)[None],
        SCORES[None],
    ],
)
def test_forms_of_the_same_probabilities(scores):
    result = first(scores)
    np.testing.assert_allclose(result.probabilities, SCORES, atol=0.015)
    np.testing.assert_allclose(result.probabilities.sum(axis=2), 1, atol=1e-4)


@pytest.mark.parametrize(
    "labels",
    [
        LABELS,
        LABELS.astype(np.int16),
        LABELS.astype(np.int64)[None],
        LABELS.astype(np.int32)[None, ..., None],
        np.dstack([LABELS] * 3),
    ],
)
def test_forms_of_the_same_labels(labels):
    result = first(labels)
    np.testing.assert_array_equal(result.labels, LABELS)
    np.testing.assert_array_equal(result.probabilities, np.eye(5)[LABELS])


@pytest.mark.parametrize(
    ("unlabelled", "settings"), [(255, {}), (-1, {}), (7, {"unlabelled_id": 7})]
)
def test_unlabelled_input_stays_unlabelled(unlabelled, settings):
    labels = LABELS.astype(np.int16)
    labels[:10] = unlabelled
    result = run([labels] * 3, **settings)[-1]
    assert (result.labels[:8] == 255).all()
    assert not result.confidence[:8].any()


@each_method
def test_an_id_that_a_stream_of_labels_shows_late_keeps_the_history(method):
    steady, glitch = np.full((48, 64), 149, np.uint8), np.full((48, 64), 149, np.uint8)
    glitch[20:26, 20:26] = 3
    results = run([steady] * 8 + [glitch] * 30, classes=150, method=method)
    assert (results[8].labels == 149).all()
    assert results[-1].probabilities.shape == (48, 64, 150)
    assert results[-1].probabilities[23, 23, 3] > 0.05


@pytest.mark.parametrize("form", [lambda p: p, lambda p: np.log(p / (1 - p))[..., None]])
def test_one_foreground_channel_is_two_classes(form):
    foreground = SCORES[..., 0].clip(0.01, 0.99)
    expected = np.dstack([1 - foreground, foreground])
    np.testing.assert_allclose(first(form(foreground)).probabilities, expected, atol=1e-5)


def hill(height, width=8):
    y, x = np.mgrid[-20:28, -30:34]
    return np.rint(height * np.exp(-(x**2 + y**2) / width**2 / 2)).astype(np.uint8)


NOISE = np.random.default_rng(0).normal(size=(48, 64))


def is_refused(image):
    try:
        Smoother().unsmoothed(np.zeros_like(image, np.uint8), image)
    except InputError:
        return True
    return False


def test_a_uint8_foreground_map_is_read_as_score_kind_says():
    maps = [hill(0), hill(3), hill(250)]
    results = run(maps, score_kind="probabilities", c=1000)
    for result, levels in zip(results, maps, strict=True):
        assert np.mean(result.labels == (levels > 127)) > 0.99


@pytest.mark.parametrize(
    "graded", [hill(60), hill(250, 4), hill(200) + abs(3 * NOISE).astype("u1")]
)
@pytest.mark.parametrize("settings", [{}, {"classes": 2}])
def test_otherwise_it_is_refused_once_it_is_plainly_graded(graded, settings):
    with pytest.raises(InputError, match="score_kind to probabilities"):
        run([hill(0), hill(1), graded], **settings)


@pytest.mark.parametrize("settings", [{}, {"classes": 2}])
def test_a_mask_of_0_and_255_is_refused_after_blank_frames_too(settings):
    with pytest.raises(InputError, match="only 0 and 255"):
        run([hill(0), hill(0), 255 * hill(1)], **settings)


@pytest.mark.parametrize("count", [2, 3, 8, 19, 150])
def test_ids_in_any_arrangement_are_labels(count):
    stripes = np.tile(np.arange(600) * count // 600, (48, 1)).astype(np.uint8)
    scattered = np.random.default_rng(0).integers(count, size=(48, 64), dtype=np.uint8)
    in_order = (np.arange(150) % count).reshape(10, 15).repeat(4, 0).repeat(4, 1)
    doubled = scattered.repeat(2, 0).repeat(2, 1)
    for labels in (stripes, stripes.T, scattered, doubled, in_order, hill(min(count, 19))):
        assert not is_refused(labels)


@pytest.mark.parametrize("new_id", [2, 3, 128, 254])
def test_a_stream_of_labels_may_show_a_new_id(new_id):
    room = np.repeat(np.uint8([0, 1]), [8, 40])[:, None].repeat(64, 1)
    with_obstacle = room.copy()
    with_obstacle[30:42, 26:38] = new_id
    assert run([room] * 3 + [with_obstacle] * 6)[-1].labels[36, 32] == new_id


def test_real_maps_are_refused_and_real_labels_never(shared_data):
    def images(pattern):
        return [cv2.imread(str(file), 0) for file in sorted(shared_data.glob(pattern))[::3]]

    assert np.mean([is_refused(each) for each in images("davis/*/foreground/*")]) > 0.97
    assert not any(map(is_refused, images("camvid*/labels/*")))


@each_method
@pytest.mark.parametrize("dtype", [np.float32, np.uint8])
def test_a_subset_of_the_classes_is_never_normalised_into_a_detection(method, dtype):
    scores = np.full((48, 64, 2), [0.02, 0.01], np.float32)
    scores[30:, 40:, 0] = 0.9
    given = np.rint(255 * scores).astype(dtype) if dtype == np.uint8 else scores
    result = run([given] * 4, method=method)[-1]
    assert (result.labels[:20] == 255).all()
    assert not result.confidence[:20].any()
    assert result.probabilities[:20].max() < 0.03
    assert (result.labels[36:, 46:] == 0).all()


@each_method
@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("form", [np.array, np.log])
def test_a_pixel_that_is_not_a_number_carries_no_evidence(method, bad, form):
    scores = np.full((48, 64, 3), [0.1, 0.8, 0.1], np.float32)
    broken = form(scores)
    broken[10:13, 10:13, 0] = bad
    *results, last = run([broken, form(scores), form(scores), broken], method=method)
    assert results[0].labels[11, 11] == 255
    assert (last.labels == 1).all()
    np.testing.assert_allclose(last.probabilities, scores, atol=0.1)
    assert all(np.isfinite(result.probabilities).all() for result in results)


def test_pixels_that_never_get_evidence_again_are_unlabelled_after_max_age():
    scores = np.full((48, 64, 2), [0.1, 0.9], np.float32)
    broken = scores.copy()
    broken[:20] = np.nan
    labels = [result.labels[5, 5] for result in run([scores] + [broken] * 9, max_age=0.3)]
    assert labels[:5] == [1] * 5
    assert labels[-3:] == [255] * 3


def test_a_logit_of_minus_infinity_is_probability_zero():
    logits = np.log(SCORES)
    logits[..., 0] = -np.inf
    np.testing.assert_allclose(first(logits).probabilities, naive.softmax(logits), atol=1e-5)


def test_a_stream_is_read_the_way_its_first_telling_frame_was():
    blank, logits = np.zeros_like(SCORES), np.log(SCORES)
    smoother = Smoother()
    smoother.update(IMAGE, blank, stamp=1)
    smoother.update(IMAGE, logits, stamp=10)
    result = smoother.update(IMAGE, SCORES, stamp=20)
    np.testing.assert_allclose(result.probabilities, naive.softmax(SCORES), atol=1e-5)

    with pytest.raises(InputError, match="score_kind"):
        run([SCORES, logits])


@pytest.mark.parametrize(
    ("scores", "remedy"),
    [
        (SCORES.clip(0.4, 1), "score_kind"),
        (255 * SCORES, "score_kind"),
        (LABELS.astype(np.float32), "score_kind"),
        ((LABELS > 2).astype(np.uint8) * 255, "score_kind"),
        (IMAGE, "score_kind"),
        (np.floor(255 * naive.random_probabilities((48, 64), 19)), "score_kind"),
        (np.log(SCORES[..., :2]), "send those as probabilities"),
        (np.log(SCORES[..., 0] / SCORES[..., 0].max()), "send those as probabilities"),
        (NOISE / 20, "score_kind"),
        ((LABELS > 2) * 255, "only 0 and 255"),
        (np.eye(5, dtype=np.uint8)[LABELS], "sum to 255"),
        ((100 * SCORES).astype(np.uint8), "sum to 255"),
        (hill(200).astype(np.uint16), "graded"),
        (np.dstack([hill(250)] * 3), "graded"),
        (np.uint8([[0, 0, 0], [128, 0, 0], [0, 0, 142]])[LABELS % 3], "coloured mask"),
        (SCORES[:, :48], "fit"),
        (np.zeros((20, 22, 24), np.float32), "classes"),
        (np.stack([SCORES, SCORES]), "one frame"),
        (SCORES[..., :0], "shape"),
        (SCORES.tolist(), "NumPy"),
        (SCORES.astype(complex), "NumPy"),
        (np.broadcast_to(np.float32(0), (48, 64, 5000)), "limit"),
        (np.broadcast_to(np.float32(0), (4800, 6400, 100)), "limit"),
        (np.full((48, 64), 70000), "unlabelled_id"),
        (Scores(SCORES, region=(0, 0, 0, 16)), "region"),
        (Scores(SCORES, kind="odds"), "score_kind"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_refused_with_the_remedy(scores, remedy):
    with pytest.raises(InputError, match=remedy):
        first(scores)


@pytest.mark.parametrize("scores", [SCORES, LABELS])
def test_scores_must_agree_with_the_classes(scores):
    with pytest.raises(InputError, match="classes"):
        first(scores, classes=["road", "car", "person"])


def test_stretched_and_letterboxed_scores_are_aligned():
    stretched = naive.resized(SCORES, (64, 64))
    assert np.mean(first(stretched, fit="stretch").labels == LABELS) > 0.9
    boxed = np.pad(SCORES, ((8, 8), (0, 0), (0, 0)), constant_values=0.2)
    result = first(boxed, fit="letterbox")
    np.testing.assert_array_equal(result.labels, LABELS)
    np.testing.assert_allclose(result.grid_probabilities, boxed)


def test_outside_the_scores_region_nothing_is_labelled():
    labels = first(Scores(SCORES[16:, 8:40], region=(8, 16, 32, 32))).labels
    np.testing.assert_array_equal(labels[16:, 8:40], LABELS[16:, 8:40])
    assert np.count_nonzero(labels != 255) == 32 * 32


@each_method
@pytest.mark.parametrize(("classes", "dtype"), [(150, np.uint8), (255, np.uint8), (256, np.uint16)])
def test_labels_widen_with_the_classes(method, classes, dtype):
    scores = np.zeros((12, 16, classes), np.float32)
    scores[:6, :, -1] = 1
    labels = run([scores] * 2, method=method)[-1].labels
    assert labels.dtype == dtype
    assert (labels[0, 0], labels[-1, 0]) == (classes - 1, np.iinfo(dtype).max)


@each_method
def test_another_class_count_is_a_fresh_start(method):
    other = naive.random_probabilities((48, 64), 3)
    np.testing.assert_array_equal(run([SCORES, other], method=method)[-1].probabilities, other)


@pytest.mark.parametrize("classes", [1, 2])
def test_the_ringing_of_bicubic_resizing_is_not_taken_for_logits(classes):
    coarse = np.full((12, 16, classes), 0.002, np.float32)
    coarse[4:8, 4:8, 0] = 0.98
    scores = cv2.resize(coarse, (64, 48), interpolation=cv2.INTER_CUBIC)
    assert scores.min() < 0
    assert first(scores).labels[40, 40] == (0 if classes == 1 else 255)


@pytest.mark.parametrize("level", [0, 1])
def test_a_blank_frame_of_three_classes_is_not_taken_for_labels(level):
    blank, seen = np.full((2, 48, 64, 3), level, np.uint8)
    seen[:10, :10, 2] = 250
    results = run([blank, *[seen] * 6], classes=["person", "car", "bike"])
    assert (results[0].labels == 255).all()
    assert results[-1].labels[5, 5] == 2


def test_a_stream_of_labels_may_come_to_show_only_0_and_255():
    labels = np.zeros((48, 64), np.uint8)
    labels[:9] = 255
    assert run([np.maximum(labels, LABELS), *[labels] * 6])[-1].labels[30, 30] == 0


def test_ids_past_255_make_255_a_class_with_no_setting():
    labels = np.full((48, 64), 255, np.uint16)
    labels[:9] = 700
    results = run([labels, np.full_like(labels, 255)])
    np.testing.assert_array_equal(results[0].labels, labels)
    assert results[1].labels[30, 30] == 255
    assert results[1].confidence[30, 30] > 0.5


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("labels", [np.ma.array(LABELS), LABELS.astype(np.float16)])
def test_labels_in_unusual_arrays(labels):
    np.testing.assert_array_equal(first(labels, score_kind="labels").labels, LABELS)


def test_an_id_past_the_limit_never_passes_for_unlabelled():
    with pytest.raises(InputError, match="id 5000"):
        first(np.full((48, 64), 5000, np.uint16), unlabelled_id=4096, score_kind="labels")


def test_in_16_bits_255_is_a_class_and_65535_is_none():
    labels = np.full((48, 64), 255, np.uint16)
    labels[:9] = 65535
    np.testing.assert_array_equal(first(labels, classes=300).labels, labels)


def test_a_classifier_that_sends_only_nan_counts_as_stopped():
    subset = np.full((48, 64, 2), [0.9, 0.01], np.float32)
    subset[0, 0] = 0
    *_, carried, _, expired = run([subset] + [subset * np.nan] * 5, max_age=0.3)
    assert carried.age == pytest.approx(0.2)
    assert (expired.labels == 255).all()
    assert not expired.probabilities.any()


@pytest.mark.parametrize(
    ("image", "scores"),
    [((48, 64), (96, 96, 128)), ((38, 124), (19, 64, 64)), ((360, 480), (23, 30, 40))],
)
def test_a_grid_is_not_misread_for_its_aspect_ratio(image, scores):
    with pytest.raises(InputError, match="set classes"):
        first(np.zeros(scores, np.float32), picture(*image), fit="stretch")
