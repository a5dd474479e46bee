from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from temporal_smoothing import InputError
from temporal_smoothing.recordings.frame_files import FrameFiles, read_array
from temporal_smoothing.recordings.recording import Recording

LABELS = np.arange(12, dtype=np.uint8).reshape(3, 4)


def matched(folder, stems, names):
    """For each of four frames, the stem of its file. A video's frames have no names."""
    for stem in stems.split():
        np.save(folder / f"{stem}.npy", stem)
    files = FrameFiles(folder, Recording(Path("drive"), 10, 4, list, tuple(names.split())))
    return " ".join(str(files.read(index) or "-") for index in range(4))


@pytest.mark.parametrize(
    ("names", "stems", "expected"),
    [
        ("a b c d", "b d", "- b - d"),
        ("b c d e", "a b c d e f", "b c d e"),
        ("0 1 2 3", "2 3 4 5", "- - 2 3"),
        ("f01 f02 f03 f04", "mask2 mask4", "- mask2 - mask4"),
        ("cam1_7 cam1_8 cam1_9 cam1_10", "8_net2 9_net2", "- 8_net2 9_net2 -"),
        ("a_0_1 a_0_2 a_1_1 a_1_2", "b_1_1", "- - b_1_1 -"),
        ("a b c d", "w x y z", "w x y z"),
        ("f50 f51 f52 f53", "0 1 2 3", "0 1 2 3"),
        ("", "0 3", "0 - - 3"),
        ("", "000002 000003 000004 000005", "- - 000002 000003"),
        ("", "f1 f2 f3 f4", "f1 f2 f3 f4"),
        ("", "170.1 170.2 170.3 170.4", "170.1 170.2 170.3 170.4"),
    ],
)
def test_files_find_their_frames(tmp_path, names, stems, expected):
    assert matched(tmp_path, stems, names) == expected


def test_files_left_over_while_frames_have_none_are_reported(tmp_path, caplog):
    matched(tmp_path, "0 1 2 3", "1 2 3 4")
    assert "1 files" in caplog.text
    assert "such as 0.npy" in caplog.text


@pytest.mark.parametrize(
    ("names", "stems"),
    [
        ("a b c d", "x y z"),
        ("f1 f2 f3 f4", "m0 m1 m2 m3"),
        ("0 1 2 3", "4 5 6 7"),
        ("", "a b"),
        ("", "1 2 3"),
        ("", "0 9"),
        ("", "2 3 4 5"),
    ],
)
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
