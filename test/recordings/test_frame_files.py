from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from temporal_smoothing import InputError
from temporal_smoothing.recordings.frame_files import FrameFiles, read_array
from temporal_smoothing.recordings.recording import Recording

LABELS = np.arange(12, dtype=np.uint8).reshape(3, 4)


def matched(folder, stems, names=()):
    """For each of four frames, the stem of its file."""
    for stem in stems:
        np.save(folder / f"{stem}.npy", stem)
    files = FrameFiles(folder, Recording(Path("drive"), 10, 4, lambda: iter(()), tuple(names)))
    return "".join(str(files.read(index) or "-") for index in range(4))


@pytest.mark.parametrize(
    ("names", "stems", "expected"),
    [
        ("abcd", "bd", "-b-d"),
        ("bcde", "abcdef", "bcde"),
        ("abcd", "wxyz", "wxyz"),
        ("1234", "0123", "0123"),
        ("", "1234", "1234"),
        ("", "03", "0--3"),
    ],
)
def test_files_find_their_frames(tmp_path, names, stems, expected):
    assert matched(tmp_path, stems, names) == expected


@pytest.mark.parametrize(("names", "stems"), [("abcd", "xyz"), ("", "ab"), ("", "123"), ("", "09")])
def test_files_that_could_be_shifted_are_refused(tmp_path, names, stems):
    with pytest.raises(InputError, match="do not match the 4 frames"):
        matched(tmp_path, stems, names)


def save_with_palette(file):
    image = Image.fromarray(LABELS)
    image.putpalette(np.random.default_rng(0).bytes(768))
    image.save(file)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.npy", lambda file: np.save(file, LABELS)),
        ("a.npz", lambda file: np.savez_compressed(file, LABELS)),
        ("a.npz", lambda file: np.savez(file, stamp=1.0, scores=LABELS)),
        ("a.PNG", lambda file: cv2.imwrite(str(file), LABELS)),
        ("a.png", lambda file: cv2.imwrite(str(file), LABELS.astype(np.uint16))),
        ("a.png", lambda file: cv2.imwrite(str(file), np.dstack([LABELS] * 3))),
        ("a.png", save_with_palette),
    ],
)
def test_each_form_gives_the_ids(tmp_path, name, save):
    save(tmp_path / name)
    np.testing.assert_array_equal(read_array(tmp_path / name), LABELS)


def test_colours_are_kept_on_request(tmp_path):
    Image.new("RGB", (1, 1), (1, 2, 3)).save(tmp_path / "a.png")
    assert read_array(tmp_path / "a.png", colours=True).tolist() == [[[1, 2, 3]]]


@pytest.mark.parametrize(
    ("name", "save", "complaint"),
    [
        ("a.npy", lambda file: np.save(file, [{}]), "pickle"),
        ("a.npy", lambda file: file.write_bytes(b""), "a.npy cannot be used"),
        ("a.npz", lambda file: file.write_bytes(b"PK"), "a.npz cannot be used"),
        ("a.npz", lambda file: np.savez(file, left=1, right=2), "'left', 'right'"),
        ("a.png", lambda file: file.write_bytes(b"text"), "a.png cannot be used"),
        ("a.png", lambda file: Image.new("RGB", (4, 4), "red").save(file), "coloured"),
        ("a.png", lambda file: Image.new("L", (9000, 1)).save(file), "past the limit"),
    ],
)
def test_refusals(tmp_path, name, save, complaint):
    save(tmp_path / name)
    with pytest.raises(InputError, match=complaint):
        read_array(tmp_path / name)
