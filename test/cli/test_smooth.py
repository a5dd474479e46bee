import os
import pty
import re
import shutil
import signal
import subprocess
import sys
import time
import tracemalloc
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from bags import START, drive, drive_messages, header, write_bag, write_folders
from disks import full_disk
from onnx_models import echo_model, labelling_model

from temporal_smoothing import Smoother
from temporal_smoothing.cli.main import main
from temporal_smoothing.recordings.opening import open_recording

FRAMES = list(drive(12))
COMMAND = [sys.executable, "-m", "temporal_smoothing", "smooth"]
FOLDERS = "images --scores scores"


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_folders(tmp_path, FRAMES)


def smooth(words):
    return main(["smooth", *words.split()])


def names_in(folder):
    return sorted(path.name for path in Path(folder).iterdir())


def labels_in(folder):
    files = sorted(folder.glob("labels/*.png"), key=lambda file: int(file.stem))
    return np.array([cv2.imread(str(file), cv2.IMREAD_UNCHANGED) for file in files])


def expected(frames=FRAMES, rate=15, **settings):
    smoother = Smoother(**settings)
    return [smoother.update(*frame, stamp=index / rate) for index, frame in enumerate(frames)]


def assert_labels(folder, results):
    np.testing.assert_array_equal(labels_in(folder), [result.labels for result in results])


def test_a_folder_gets_the_smoothers_labels_and_probabilities(tmp_path):
    (tmp_path / "a.yaml").write_text("/**: {ros__parameters: {c: 0.6}}")
    assert smooth(f"{FOLDERS} --config a.yaml --rate 5 --probabilities --out out") == 0
    results = expected(rate=5, c=0.6)
    assert_labels(tmp_path / "out", results)
    assert (results[-1].labels != FRAMES[-1][1].argmax(axis=2)).any()
    np.testing.assert_array_equal(
        np.load("out/probabilities/12.npy"), results[-1].grid_probabilities
    )


def test_frames_without_a_scores_file_carry_the_labels(tmp_path, capsys):
    (tmp_path / "scores/5.npy").unlink()
    assert smooth(f"{FOLDERS} --out out") == 0
    assert_labels(tmp_path / "out", expected([*FRAMES[:4], (FRAMES[4][0], None), *FRAMES[5:]]))
    assert "scores for 11 of the 12 frames" in capsys.readouterr().err


def test_a_model_gives_the_scores(tmp_path):
    for number in range(1, 13):
        cv2.imwrite(f"images/{number}.png", np.full((48, 64, 3), (0, 0, 255), np.uint8))
    assert smooth(f"images --model {echo_model(tmp_path)} --channel-order bgr --out out") == 0
    np.testing.assert_array_equal(labels_in(tmp_path / "out"), np.full((12, 48, 64), 2))


def test_many_classes_give_16_bit_labels(tmp_path):
    for number in range(1, 13):
        np.save(f"scores/{number}.npy", np.full((12, 16), 299, np.int32))
    assert smooth(f"{FOLDERS} --classes 300 --out out") == 0
    assert (labels_in(tmp_path / "out") == 299).all()


@pytest.mark.parametrize(("flag", "width"), [("", 64), ("--compare", 128)])
def test_a_video_has_every_frame(tmp_path, flag, width):
    (tmp_path / "scores/1.npy").unlink()
    assert smooth(f"{FOLDERS} {flag} --out out.mp4") == 0
    recorded = open_recording(tmp_path / "out.mp4").frames()
    assert [frame.image.shape for frame in recorded] == [(48, width, 3)] * 12


def test_a_slow_classifier_gives_the_frames_that_publish_on_says(tmp_path, capsys):
    write_bag(tmp_path / "bag", drive_messages(FRAMES, every=3, lag=2))
    assert smooth("bag --scores-topic /probabilities --out few") == 0
    assert names_in("few/labels") == [f"{n:06d}.png" for n in (0, 3, 6, 9)]
    assert "8 had no scores" in capsys.readouterr().out

    assert smooth("bag --scores-topic /probabilities --publish-on image --out all") == 0
    assert [(labels == 255).all() for labels in labels_in(tmp_path / "all")] == [1] * 3 + [0] * 9


@pytest.mark.parametrize("source", ["--scores-topic /probabilities", "--scores scores"])
def test_an_unstamped_bag_needs_sync_arrival_and_then_runs_on_log_time(tmp_path, source, capsys):
    slow = [
        (topic, 5 * (time - START) + START, replace(message, header=header(0)))
        for topic, time, message in drive_messages(FRAMES)
        if topic != "/status"
    ]
    write_bag(tmp_path / "bag", slow)
    assert smooth(f"bag --image-topic /image {source} --out out") == 1
    assert "set sync to arrival" in capsys.readouterr().err
    assert smooth(f"bag --image-topic /image {source} --sync arrival --out out") == 0
    assert not capsys.readouterr().err
    assert_labels(tmp_path / "out", expected(rate=2))
    assert (expected(rate=2)[-1].labels != expected()[-1].labels).any()


def test_one_bad_recording_does_not_stop_the_others(tmp_path, capsys):
    for name, count in (("first", 12), ("second", 7)):
        write_bag(tmp_path / name, drive_messages(FRAMES[:count]))
    assert smooth("first missing second --scores-topic /probabilities --jobs 2 --out out") == 1
    assert "missing does not exist" in capsys.readouterr().err
    assert names_in("out") == ["first", "second"]
    np.testing.assert_array_equal(
        labels_in(tmp_path / "out/first")[:7], labels_in(tmp_path / "out/second")
    )


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("images --out out", "give --model, --scores or --scores-topic"),
        ("images --model none.onnx --out out", "no model file"),
        ("images --scores none --out out", "none: No such file"),
        (f"{FOLDERS} --config none.yaml --out out", "none.yaml: No such file"),
        (f"{FOLDERS} --classes 5 --out out", "images, frame 1: "),
        (f"{FOLDERS} --out images --overwrite", "could replace the input"),
        (f"{FOLDERS} --out . --overwrite", "could replace the input"),
        (f"{FOLDERS} --out out.avi", "writes no .avi"),
        (f"{FOLDERS} --out out.mp4 --probabilities", "holds no probabilities"),
        (f"{FOLDERS} --out out --compare", "draws a video"),
        (f"{FOLDERS} --out out.mcap --namespace 1-a", "no ROS namespace"),
        (f"{FOLDERS} --out out --jobs 0", "--jobs cannot be 0"),
        (f"other {FOLDERS} --out out", "put {name} in --scores"),
        ("a b --model m --out out.mp4", "put {name} in --out"),
        ("a/x.mp4 b/x.mp4 --model m --out out", "have the same name"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(words, complaint, capfd):
    assert smooth(words) == 1
    (line,) = capfd.readouterr().err.splitlines()
    assert complaint in line
    assert names_in(".") == ["images", "scores"]


@pytest.mark.parametrize(
    ("setting", "flags"),
    [
        ("classes: out/labels/mine", ""),
        ("classes: ~/out/labels/mine", ""),
        ("classes: out/labels/mine", "--classes 3"),
        ("metric: out/labels/mine", ""),
        ("model: out/labels/mine", ""),
        ("c: 0.3", "--classes ~/out/labels/mine"),
        ("c: 0.3", "--metric out/labels/mine"),
    ],
)
def test_a_file_that_a_setting_names_is_never_replaced(
    tmp_path, monkeypatch, capsys, setting, flags
):
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("out/labels").mkdir(parents=True)
    Path("out/labels/mine").write_text("road\ncar\nsky\n")
    Path("a.yaml").write_text(f"/**: {{ros__parameters: {{{setting}}}}}")
    assert smooth(f"{FOLDERS} --config a.yaml {flags} --out out --overwrite") == 1
    assert "could replace the input" in capsys.readouterr().err
    assert names_in("out/labels") == ["mine"]


def test_one_recordings_output_never_replaces_anothers_scores(capsys):
    shutil.copytree("images", "labels")
    shutil.copytree("scores", "all/images")
    shutil.copytree("scores", "out/images/labels")
    Path("all/labels").symlink_to("../out/images/labels")
    assert smooth("images labels --scores all/{name} --out out --overwrite") == 1
    assert "could replace the input all/labels" in capsys.readouterr().err
    assert names_in("out/images/labels") == names_in("scores")


def test_a_link_to_an_input_is_never_replaced(tmp_path):
    Path("out/labels").mkdir(parents=True)
    Path("out/labels/scores").symlink_to(tmp_path / "scores")
    assert smooth("images --scores out/labels/scores --out out --overwrite") == 1
    assert names_in("out/labels") == ["scores"]


@pytest.mark.skipif(sys.platform != "linux", reason="confines itself to one core")
def test_jobs_share_only_the_cores_that_the_process_may_use(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    for name in ("first", "second"):
        write_bag(Path(name), drive_messages(FRAMES[:2]))
    cores, threads = os.sched_getaffinity(0), cv2.getNumThreads()
    os.sched_setaffinity(0, {min(cores)})
    try:
        assert smooth("first second --scores-topic /probabilities --jobs 2 --out out") == 0
        assert cv2.getNumThreads() == 1
    finally:
        os.sched_setaffinity(0, cores)
        cv2.setNumThreads(threads)


def test_memory_stays_flat_on_a_recording_ten_times_as_long(tmp_path):
    peaks = []
    for run, count in enumerate((2, 30, 300)):  # the first run imports and compiles
        write_bag(tmp_path / f"bag{run}", drive_messages(drive(count)))
        if run:
            tracemalloc.start()
        assert smooth(f"bag{run} --scores-topic /probabilities --out {run}.mcap") == 0
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    frame_bytes = sum(array.nbytes for array in FRAMES[0])
    assert peaks[2] - peaks[1] < 270 * frame_bytes / 3


@pytest.mark.parametrize(
    ("out", "flag", "room"),
    [("out", "", 200), ("out", "--probabilities", 9000), ("a.mp4", "", 600), ("a.mcap", "", 600)],
)
def test_a_full_disk_is_named_and_leaves_nothing(out, flag, room, capfd):
    expected(FRAMES[:2])[1].labels  # noqa: B018 - numba must write its cache first
    with full_disk(after=room):
        status = smooth(f"{FOLDERS} {flag} --out {out}")
    assert status == 1
    assert capfd.readouterr().err == f"temporal-smoothing: {out}: File too large.\n"
    assert names_in(".") == ["images", "scores"]


@pytest.mark.parametrize("command", ["smooth", "evaluate"])
@pytest.mark.parametrize(
    "allocate",
    [
        lambda: np.empty(2**60, np.uint8),
        lambda: cv2.resize(np.zeros((1, 1, 4)), (2**25, 2**25)),
    ],
    ids=["NumPy", "OpenCV"],
)
def test_a_lack_of_memory_names_the_input_and_the_size(command, allocate, monkeypatch, capfd):
    monkeypatch.setattr(Smoother, "update", lambda *_, **__: allocate())
    assert main([command, *FOLDERS.split(), "--out", "out"]) == 1
    (line,) = capfd.readouterr().err.splitlines()
    assert re.search(r"The memory ran out on images .*allocate \d", line)
    assert names_in(".") == ["images", "scores"]


@pytest.mark.parametrize(
    ("number", "inputs"), [(signal.SIGINT, "images"), (signal.SIGTERM, "images more --jobs 2")]
)
def test_an_interrupted_run_leaves_nothing(tmp_path, number, inputs):
    for index in range(13, 3000):
        os.link("images/1.png", f"images/{index}.png")
    shutil.copytree("images", "more", copy_function=os.link)
    command = [*COMMAND, *inputs.split(), "--model", labelling_model(tmp_path), "--out", "out/new"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not any(tmp_path.glob("out/**/*.png")):
            time.sleep(0.02)
        process.send_signal(number)
        assert process.stderr.read() == "temporal-smoothing: Interrupted.\n"
    assert process.returncode == 128 + number
    assert not [path for path in tmp_path.glob("out/**/*") if path.name != "new"]


def test_a_terminal_shows_progress_and_ros_is_not_needed(tmp_path):
    write_bag(tmp_path / "bag", drive_messages(FRAMES))
    for module in ("rclpy", "sensor_msgs", "cv_bridge"):  # found first, in the working folder
        (tmp_path / f"{module}.py").write_text("raise SystemExit('ROS was imported')")
    screen, terminal = pty.openpty()
    command = [*COMMAND, "bag", "--scores-topic", "/probabilities", "--out", "out.mcap"]
    shown = b""
    with subprocess.Popen(command, stderr=terminal, env={**os.environ, "TERM": "xterm"}) as process:
        os.close(terminal)
        with os.fdopen(screen, "rb", buffering=0) as output, suppress(OSError):
            while text := output.read(4096):
                shown += text
    assert process.returncode == 0
    assert b"/12" in shown


@pytest.mark.parametrize(
    ("bag", "topic", "count", "shape"),
    [
        ("ros1_ctu_raw.bag", "/spot/camera/hand_color/image", 1, (480, 640)),
        ("ros1_ctu_raw.bag", "/spot/depth/frontleft/image", 1, (240, 424)),
        ("ros1_ctu_compressed.bag", "/spot/camera/hand_mono/image/compressed", 1, (171, 224)),
        ("ros1_roboto_tiny.bag", "/dvs/image_raw", 4, (260, 346)),
        ("ros2_ait_images", "/image", 3, (2, 2)),
    ],
)
def test_other_peoples_bags_give_labels_for_every_frame(
    tmp_path, shared_data, bag, topic, count, shape
):
    bag, model = shared_data / "bags" / bag, shared_data / "classifiers/camvid_tiny.onnx"
    assert smooth(f"{bag} --image-topic {topic} --model {model} --out out") == 0
    labels = labels_in(tmp_path / "out")
    assert labels.shape == (count, *shape)
    assert labels.max() < 11
