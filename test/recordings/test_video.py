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
    assert [shot.image.shape for shot in open_recording(path).frames()] == [(48, 64, 3)] * 2


def test_gaps_keep_their_length_and_jumps_do_not(tmp_path):
    path = write_video(tmp_path / "a.mp4", [plain()] * 6, [50.0, 50.1, 50.6, 3.0, 9000.0, 9000.1])
    stamps = [shot.stamp for shot in open_recording(path).frames()]
    assert stamps == pytest.approx([0, 0.1, 0.6, 0.7, 2.7, 2.8])


def test_a_given_rate_replaces_the_files_times(tmp_path):
    path = write_video(tmp_path / "a.mp4", [plain()] * 3)
    assert [shot.stamp for shot in open_recording(path, rate=2).frames()] == [0, 0.5, 1]


def test_a_time_of_day_in_the_name_is_no_url(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert open_recording(write_video(Path("12:30.mp4"), [plain()] * 3)).frame_count == 3


def test_a_cut_video_is_read_up_to_the_cut(tmp_path, caplog):
    noise = np.random.default_rng(0).integers(0, 256, (40, 48, 64, 3), np.uint8)
    path = write_video(tmp_path / "a.mp4", noise)
    assert len(list(open_recording(path).frames())) == 40
    assert not caplog.text
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert 10 < len(list(open_recording(path).frames())) < 30
    assert "is cut off" in caplog.text


@pytest.mark.parametrize(("name", "complaint"), [("a.mp4", "no video"), ("a.txt", "no recording")])
def test_other_files_are_refused(tmp_path, name, complaint):
    (tmp_path / name).write_text("text " * 1000)
    with pytest.raises(InputError, match=complaint):
        open_recording(tmp_path / name)


def test_a_robot_reads_videos_and_folders_without_the_offline_extra(tmp_path):
    video = write_video(tmp_path / "a.mp4", [plain()])
    cv2.imwrite(str(tmp_path / "1.png"), plain())
    script = f"""
import sys
sys.modules.update(dict.fromkeys(["av", "rosbags", "yaml", "rich", "numba", "joblib"]))
from pathlib import Path
from temporal_smoothing.recordings.opening import open_recording
for path in {[str(video), str(tmp_path)]}:
    assert len(list(open_recording(Path(path)).frames())) == 1
"""
    subprocess.run([sys.executable, "-c", script], check=True)
