import tracemalloc

import cv2
import numpy as np
import PIL.Image
import pytest

from temporal_smoothing import InputError
from temporal_smoothing.recordings.opening import open_recording


def write_frames(folder, names):
    for level, name in enumerate(names):
        cv2.imwrite(str(folder / name), np.full((8, 8), level, np.uint8))


@pytest.mark.parametrize(
    "names",
    [
        [f"{number}.png" for number in range(1, 101)],
        ["Frame_9.JPG", "frame_10.jpeg", "frame_11.PNG"],
        ["lap2_9.png", "lap2_10.png", "lap10_1.png"],
        ["1700000009.95.png", "1700000010.05.png", "1700000010.25.png", "1700000010.5.png"],
    ],
)
def test_frames_come_in_natural_order_without_strays(tmp_path, names):
    write_frames(tmp_path, names)
    for stray in ("Thumbs.db", ".DS_Store", "._1.png", "notes.txt"):
        (tmp_path / stray).write_text("stray")
    (tmp_path / "folder.png").mkdir()
    recorded = list(open_recording(tmp_path).frames())
    assert [frame.name for frame in recorded] == [name.rpartition(".")[0] for name in names]
    levels = [frame.image[0, 0].tolist() for frame in recorded]
    assert levels == [[level] * 3 for level in range(len(names))]


def test_each_pass_is_stamped_at_the_rate(tmp_path):
    write_frames(tmp_path, ["1.png", "2.png", "3.png"])
    recording = open_recording(tmp_path, rate=10)
    for _ in range(2):
        assert [frame.stamp for frame in recording.frames()] == [0, 0.1, 0.2]


def test_a_thermal_camera_keeps_its_texture(tmp_path):
    counts = np.random.default_rng(0).integers(7000, 7200, (64, 64), np.uint16)
    cv2.imwrite(str(tmp_path / "1.png"), counts)
    (frame,) = open_recording(tmp_path).frames()
    assert frame.image.dtype == np.uint8
    assert np.ptp(frame.image) > 90


@pytest.mark.parametrize("content", [b"", b"text", b"\x89PNG\r\n\x1a\n"])
def test_a_damaged_frame_is_named(tmp_path, content):
    (tmp_path / "7.png").write_bytes(content)
    with pytest.raises(InputError, match=r"7\.png is no whole"):
        list(open_recording(tmp_path).frames())


@pytest.mark.parametrize("suffix", [".png", ".tiff", ".ppm"])
def test_colour_of_16_bits(tmp_path, suffix):
    if suffix == ".ppm":
        pytest.importorskip("PIL", "9.1", reason="older Pillows cannot read this header")
    picture = np.random.default_rng(0).integers(0, 256, (32, 32, 3), np.uint16)
    cv2.imwrite(str(tmp_path / f"1{suffix}"), picture * 257)
    (frame,) = open_recording(tmp_path).frames()
    assert np.array_equal(frame.image, picture)


def test_a_small_file_of_a_huge_picture_is_refused_before_decoding(tmp_path):
    PIL.Image.new("1", (9000, 9000)).save(tmp_path / "1.png")
    tracemalloc.start()
    with pytest.raises(InputError, match=r"1\.png is 9000x9000, past the limit"):
        list(open_recording(tmp_path).frames())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2e7


@pytest.mark.parametrize(
    ("names", "options", "complaint"),
    [
        ([], {}, "has no .png"),
        (["1.png", "1.jpg"], {}, "the same frame"),
        (["1.png"], {"rate": 0}, "rate cannot be 0"),
        (["1.png"], {"rate": float("nan")}, "rate cannot be nan"),
        (["1.png"], {"image_topic": "/image"}, "is no bag"),
    ],
)
def test_refusals(tmp_path, names, options, complaint):
    write_frames(tmp_path, names)
    with pytest.raises(InputError, match=complaint):
        open_recording(tmp_path, **options)
