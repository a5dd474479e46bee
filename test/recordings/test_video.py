import subprocess
import sys
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

from temporal_smoothing import InputError
from temporal_smoothing.recordings.opening import open_recording
from temporal_smoothing.recordings.video_writer import VideoWriter

ORANGE = (20, 120, 230)


def write_video(path, images, stamps=None):
    with VideoWriter(path, 10) as video:
        for index, image in enumerate(images):
            video.write(image, stamps[index] if stamps else 0.0)
    return path


def plain(rows=48, columns=64):
    return np.full((rows, columns, 3), ORANGE, np.uint8)


@pytest.mark.parametrize("size", [(48, 64), (479, 641), (1, 1)])
def test_it_is_the_kind_that_browsers_play(tmp_path, size):
    path = write_video(tmp_path / "a.mp4", [plain(*size)] * 3)
    with av.open(str(path)) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt) == ("h264", "yuv420p")
        frames = [frame.to_ndarray(format="bgr24") for frame in container.decode()]
    assert [frame.shape[:2] for frame in frames] == [tuple(n + n % 2 for n in size)] * 3
    np.testing.assert_allclose(frames[-1][-1, -1], ORANGE, atol=4)
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")


def test_later_sizes_are_scaled_to_the_first(tmp_path):
    path = write_video(tmp_path / "a.mp4", [plain(), plain(100, 30)])
    assert [frame.image.shape for frame in open_recording(path).frames()] == [(48, 64, 3)] * 2


def test_gaps_keep_their_length_and_jumps_do_not(tmp_path):
    path = write_video(tmp_path / "a.mp4", [plain()] * 6, [50.0, 50.1, 50.6, 3.0, 9000.0, 9000.1])
    stamps = [frame.stamp for frame in open_recording(path).frames()]
    assert stamps == pytest.approx([0, 0.1, 0.6, 0.7, 2.7, 2.8])


def test_a_given_rate_replaces_the_files_times(tmp_path):
    path = write_video(tmp_path / "a.mp4", [plain()] * 3)
    assert [frame.stamp for frame in open_recording(path, rate=2).frames()] == [0, 0.5, 1]


def test_a_time_of_day_in_the_name_is_no_url(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert open_recording(write_video(Path("12:30.mp4"), [plain()] * 3)).frame_count == 3


CONTAINERS = {
    "a.mp4": ("libx264", {"movflags": "faststart"}),
    "fragments.mp4": ("libx264", {"movflags": "frag_keyframe+empty_moov"}),
    "live.mkv": ("libx264", {"live": "1"}),
    "a.ts": ("libx264", {}),
    "a.h264": ("libx264", {}),
    "a.avi": ("mjpeg", {}),
}


def write_counter(path, stamps=range(100), rotation=0):
    """Noise, with a top left corner whose grey level is twice the frame's stamp."""
    codec, options = CONTAINERS[path.name]
    with av.open(str(path), "w", options=options) as file:
        stream = file.add_stream(codec, 25, options={"g": "10"})
        stream.codec_context.width, stream.codec_context.height = 96, 64
        stream.codec_context.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        if rotation:
            stream.set_display_rotation(rotation)
        for stamp in stamps:
            image = np.random.default_rng(stamp).integers(0, 256, (64, 96, 3), np.uint8)
            image[:32, :32] = 2 * stamp
            frame = av.VideoFrame.from_ndarray(image, "bgr24")
            frame.pts = stamp
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path


@pytest.mark.parametrize("name", CONTAINERS)
def test_an_intact_video_is_read_whole_without_a_warning(tmp_path, name, caplog):
    recording = open_recording(write_counter(tmp_path / name))
    recorded = list(recording.frames())
    assert (recording.frame_count, recording.rate) == (100, 25)
    assert [frame.index for frame in recorded] == list(range(100))
    assert [frame.stamp for frame in recorded] == pytest.approx(np.arange(100) / 25)
    assert not caplog.text


@pytest.mark.parametrize("name", ["a.mp4", "live.mkv", "a.avi"])
def test_a_variable_frame_rate_is_no_damage(tmp_path, name, caplog):
    path = write_counter(tmp_path / name, [0, 1, 2, 9, 10, 30, 31, 32])
    assert [frame.index for frame in open_recording(path).frames()] == list(range(8))
    assert not caplog.text


@pytest.mark.parametrize("kept", [0.5, 0.97])
@pytest.mark.parametrize("name", CONTAINERS)
def test_a_cut_video_is_read_up_to_the_cut(tmp_path, name, kept, caplog):
    path = write_counter(tmp_path / name)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    assert len(list(open_recording(path).frames())) == pytest.approx(100 * kept, abs=6)
    assert "is damaged or cut off" in caplog.text


@pytest.mark.parametrize("name", ["a.mp4", "live.mkv", "a.ts", "a.avi"])
def test_a_video_goes_on_after_a_damaged_block(tmp_path, name, caplog):
    path = write_counter(tmp_path / name)
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 4)
        file.write(bytes(8192))
    recorded = list(open_recording(path).frames())
    assert len(recorded) >= 75
    assert recorded[-1].image[8:24, 8:24].mean() == pytest.approx(198, abs=3)
    assert "is damaged or cut off" in caplog.text
    assert recorded[-1].index == 99


@pytest.mark.parametrize(("degrees", "corner"), [(90, (-9, 8)), (180, (-9, -9)), (-90, (8, -9))])
def test_a_rotation_tag_turns_the_frames_anticlockwise(tmp_path, degrees, corner):
    if not hasattr(av.VideoStream, "set_display_rotation"):
        pytest.skip("this PyAV cannot write the tag")
    (frame,) = open_recording(write_counter(tmp_path / "a.mp4", [0], degrees)).frames()
    assert frame.image.shape[:2] == ((64, 96) if degrees == 180 else (96, 64))
    assert frame.image[corner].max() < 10


@pytest.mark.parametrize(("name", "complaint"), [("a.mp4", "no video"), ("a.txt", "no recording")])
def test_other_files_are_refused(tmp_path, name, complaint):
    (tmp_path / name).write_text("text " * 1000)
    with pytest.raises(InputError, match=complaint):
        open_recording(tmp_path / name)


def test_a_robot_needs_only_pyav_for_videos_and_nothing_for_folders(tmp_path):
    video = write_video(tmp_path / "a.mp4", [plain()])
    cv2.imwrite(str(tmp_path / "1.png"), plain())
    script = f"""
import sys
sys.modules.update(dict.fromkeys(["mcap", "rosbags", "yaml", "rich", "numba", "joblib"]))
from pathlib import Path
from temporal_smoothing.recordings.opening import open_recording
assert len(list(open_recording(Path({str(tmp_path)!r})).frames())) == 1
assert "av" not in sys.modules
assert len(list(open_recording(Path({str(video)!r})).frames())) == 1
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_tag_that_is_not_utf8_is_no_obstacle(tmp_path):
    path = write_video(tmp_path / "a.mp4", [plain()] * 3)
    assert b"VideoHandler" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"VideoHandler", b"Vid\xe9oHandler"))
    assert len(list(open_recording(path).frames())) == 3
