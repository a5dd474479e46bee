from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from temporal_smoothing import InputError
from temporal_smoothing.classes import Classes
from temporal_smoothing.evaluation.truth import UNLABELLED, Truth
from temporal_smoothing.recordings.recording import Recording

RECORDING = Recording(Path("drive"), 15, 3, lambda: iter(()), ("a", "b", "c"))
NAMED = Classes(("sky", "road", "Void"), ((128, 128, 128), (200, 10, 20), (0, 0, 0)))
PLAIN, NONE = Classes(), UNLABELLED


def truth_of(folder, *rows, classes=PLAIN, ignore=(), dtype=np.uint8):
    for name, row in zip("ac", rows, strict=False):
        Image.fromarray(np.array([row], dtype)).save(folder / f"{name}.png")
    return Truth(folder, RECORDING, classes, ignore)


def blank(*shape):
    return np.full(shape, 255, np.uint8)


def first(truth, classes=3, width=3):
    return truth.read(0, blank(1, width), classes)[0].tolist()


def test_sparse_ids_with_an_unlabelled_class(tmp_path):
    truth = truth_of(tmp_path, [0, 2, 3], [1, 1, 255])
    assert first(truth) == [0, 2, NONE]
    assert truth.read(1, blank(1, 3), 3) is None
    assert truth.read(2, blank(2, 6), 3).tolist() == [[1, 1, 1, 1, NONE, NONE]] * 2
    assert truth.labelled == pytest.approx(400 / 6)


def test_16_bit_ids(tmp_path):
    assert first(truth_of(tmp_path, [255, 299, 300], dtype=np.uint16), 300) == [255, 299, NONE]


@pytest.mark.parametrize(
    ("pixels", "expected"),
    [
        ([(128, 128, 128), (200, 10, 20), (20, 10, 200)], [0, 1, NONE]),
        ([(200, 10, 20, 255), (0, 0, 0, 255), (128, 128, 128, 255)], [1, NONE, 0]),
        ([(128, 128, 128)] * 3, [0, 0, 0]),
        ([(0, 0, 0), (1, 1, 1), (1, 1, 1)], [0, 1, 1]),
    ],
    ids=["colours", "alpha and void", "a grey class colour", "ids in three channels"],
)
def test_colours(tmp_path, pixels, expected):
    assert first(truth_of(tmp_path, pixels, classes=NAMED)) == expected


def test_255_is_the_foreground_of_masks_and_otherwise_unlabelled(tmp_path):
    assert first(truth_of(tmp_path, [0, 255, 0], [0, 0, 255]), 2) == [0, 1, 0]
    assert first(truth_of(tmp_path, [0, 255, 0], [0, 1, 255]), 2) == [0, NONE, 0]


@pytest.mark.parametrize("ignored", ["0", "SKY"])
def test_an_ignored_class(tmp_path, ignored):
    assert first(truth_of(tmp_path, [0, 1, 1], classes=NAMED, ignore=[ignored])) == [NONE, 1, 1]


@pytest.mark.parametrize(
    ("row", "options", "cause"),
    [
        ([(1, 2, 3)] * 3, {}, "in colours"),
        ([0, 1], {}, "aspect ratio"),
        ([0, 1, 1], {"classes": NAMED, "ignore": ["raod"]}, "such as 'road'"),
        ([(1, 2, 3)] * 3, {"classes": Classes(("a", "b"), ((1, 2, 3),) * 2)}, "one colour"),
    ],
)
def test_doubtful_truth_is_refused(tmp_path, row, options, cause):
    with pytest.raises(InputError, match=cause):
        first(truth_of(tmp_path, row, **options))


def test_truth_in_other_ids_does_not_pass_in_silence(tmp_path, caplog):
    truth = truth_of(tmp_path, [7, 26, 26], [7, 26, 0])
    first(truth)
    with pytest.raises(InputError, match="No pixel"):
        truth.check_ids()
    truth.read(2, blank(1, 3), 3)
    truth.check_ids()
    assert "Only 16.7%" in caplog.text


def test_a_class_that_label_scores_have_not_shown_yet_still_counts(tmp_path):
    truth = truth_of(tmp_path, [0, 7, 255])
    assert truth.read(0, blank(1, 3), 1, is_complete=False).tolist() == [[0, 7, NONE]]


def checked(folder, true_ids, offset=None):
    """Five bands of classes 0 to 4, of which the classifier gets a fifth wrong."""
    random, bands = np.random.default_rng(0), np.arange(200) * 5 // 200
    Image.fromarray(np.tile(np.uint8(true_ids)[bands], (40, 1))).save(folder / "a.png")
    predicted = np.where(random.random((40, 200)) < 0.25, random.integers(5, size=(40, 200)), bands)
    truth = Truth(folder, RECORDING, PLAIN, offset=offset)
    ids = truth.read(0, predicted.astype(np.uint8), 5)
    truth.check_ids()
    return ids[0, ::40].tolist()


@pytest.mark.parametrize(
    ("true_ids", "remedy"),
    [
        ([1, 2, 3, 4, 5], "Give --truth-offset -1"),
        ([255, 0, 1, 2, 3], "Give --truth-offset 1"),
        ([7, 8, 11, 21, 26], "Renumber"),
        ([4, 3, 2, 1, 0], "Renumber"),
    ],
)
def test_truth_numbered_otherwise_is_refused(tmp_path, true_ids, remedy):
    with pytest.raises(InputError, match=remedy):
        checked(tmp_path, true_ids)


def test_an_offset_mends_shifted_truth_or_vouches_for_it(tmp_path, caplog):
    assert checked(tmp_path, [1, 2, 3, 0, 255], offset=-1) == [0, 1, 2, NONE, NONE]
    assert checked(tmp_path, [4, 3, 2, 1, 0], offset=0) == [4, 3, 2, 1, 0]
    assert not caplog.text


def test_one_class_taken_for_another_passes_and_two_are_reported(tmp_path, caplog):
    checked(tmp_path, [0, 1, 2, 3, 3])
    assert not caplog.text
    checked(tmp_path, [0, 1, 2, 4, 3])
    assert "3 is its 4" in caplog.text
