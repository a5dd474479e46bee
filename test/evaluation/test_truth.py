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


def first(truth, classes=3, width=3):
    return truth.read(0, (1, width), classes)[0].tolist()


def test_sparse_ids_with_an_unlabelled_class(tmp_path):
    truth = truth_of(tmp_path, [0, 2, 3], [1, 1, 255])
    assert first(truth) == [0, 2, NONE]
    assert truth.read(1, (1, 3), 3) is None
    assert truth.read(2, (2, 6), 3).tolist() == [[1, 1, 1, 1, NONE, NONE]] * 2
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
        truth.check_use()
    truth.read(2, (1, 3), 3)
    truth.check_use()
    assert "Only 16.7%" in caplog.text
