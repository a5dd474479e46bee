"""The demo takes over its process's ROS domain, so each run has a process of its own."""

import json
import os
import signal
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import bags
import cv2
import numpy as np
import pytest
from onnx_models import echo_model

from temporal_smoothing.cli.main import main
from temporal_smoothing.ros.common.dds import shared_memory_of

needs_ros = pytest.mark.skipif(not find_spec("rclpy"), reason="needs rclpy")

FRAMES = 20


@pytest.fixture
def flags(tmp_path):
    """A still, textured scene under noise, of which the model's labels flicker."""
    random = np.random.default_rng(0)
    scene = cv2.resize(random.integers(90, 160, (16, 24, 3), np.uint8), (192, 128))
    (tmp_path / "in put").mkdir()
    for index in range(FRAMES):
        noisy = scene + random.integers(0, 12, scene.shape, np.uint8)
        cv2.imwrite(str(tmp_path / "in put" / f"{index}.png"), noisy)
    return ["--input", "in put", "--model", echo_model(tmp_path).name, "--score-kind", "logits"]


def start(folder, *flags, **environment):
    return subprocess.Popen(
        [sys.executable, "-m", "temporal_smoothing", "demo", *flags],
        cwd=folder,
        env={**os.environ, **environment},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=lambda: signal.signal(
            signal.SIGINT, signal.SIG_DFL
        ),  # ignored in a shell's jobs
    )


def run(folder, *flags, **environment):
    demo = start(folder, *flags, **environment)
    said = demo.communicate(timeout=600)[0]
    assert demo.returncode == 0, said
    return said, json.loads((folder / "out" / "demo.json").read_text())


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not (outcome := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return outcome


def nodes_of(demo):
    """The player comes last."""
    children = Path(f"/proc/{demo.pid}/task/{demo.pid}/children")
    wait_for(lambda: demo.poll() is not None or len(children.read_text().split()) == 3)
    return list(map(int, children.read_text().split()))


def is_alive(pid):
    try:
        return bool(Path(f"/proc/{pid}/cmdline").read_bytes())
    except OSError:
        return False


def kill(pid):
    """As by `kill -9`, but without leaving its shared memory on the machine."""
    os.kill(pid, signal.SIGSTOP)
    for file in shared_memory_of(pid):
        file.unlink()
    os.kill(pid, signal.SIGKILL)


@needs_ros
def test_every_frame_is_filmed_and_only_its_own_output_is_replaced(tmp_path, flags):
    said, figures = run(tmp_path, *flags, RMW_IMPLEMENTATION="the_robots", ROS_DOMAIN_ID="none")
    assert figures["frames"] == {"played": FRAMES, "classified": FRAMES, "in the video": FRAMES}
    assert figures["flicker"]["smoothed"] < 0.8 * figures["flicker"]["per frame"]
    assert f"per frame {figures['flicker']['per frame']:.2f}%" in said
    assert f"smoother {figures['milliseconds']['smoother']:.1f} ms" in said
    assert len(said.splitlines()) == 5
    video = cv2.VideoCapture(str(tmp_path / "out" / "demo.mp4"))
    assert video.get(cv2.CAP_PROP_FRAME_COUNT) == FRAMES
    assert video.read()[1].shape == (128, 2 * 192, 3)

    said, figures = run(tmp_path, *flags, "--slow-classifier", "0.3", "--rate", "10")
    assert figures["milliseconds"]["classifier"] >= 300
    assert "last mask" in said

    (tmp_path / "out" / "demo.mp4").write_text("the user's edit")
    refused = start(tmp_path, *flags)
    assert "already exists" in refused.communicate()[0]
    assert refused.returncode == 1
    assert (tmp_path / "out" / "demo.mp4").read_text() == "the user's edit"


@needs_ros
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_no_node_and_no_video(tmp_path, flags, number):
    demo = start(tmp_path, *flags, "--slow-classifier", "--rate", "1", TMPDIR=str(tmp_path))
    nodes = nodes_of(demo)
    if number == signal.SIGINT:  # the others come while it starts
        wait_for(lambda: "Playing" in next(tmp_path.glob("*/player.log")).read_text())
    kill(demo.pid) if number == signal.SIGKILL else demo.send_signal(number)
    assert "Traceback" not in demo.communicate(timeout=30)[0]
    wait_for(lambda: not any(map(is_alive, nodes)))
    assert not (tmp_path / "out" / "demo.mp4").exists()


@needs_ros
def test_ctrl_c_while_compiling_frees_the_shared_memory(tmp_path, flags):
    demo = start(tmp_path, *flags, NUMBA_CACHE_DIR=str(tmp_path / "cold"))
    smoother = nodes_of(demo)[0]
    files = wait_for(lambda: shared_memory_of(smoother))
    demo.send_signal(signal.SIGINT)
    assert demo.communicate(timeout=30)[0].endswith("Interrupted.\n")
    assert not any(file.exists() for file in files)


@needs_ros
def test_a_node_that_dies_ends_the_demo(tmp_path, flags):
    demo = start(tmp_path, *flags)
    nodes = nodes_of(demo)
    kill(nodes[0])
    assert "The smoother stopped with status -9" in demo.communicate(timeout=60)[0]
    assert demo.returncode == 1
    assert not any(map(is_alive, nodes))


@pytest.mark.parametrize(("slow", "classified"), [([], FRAMES), (["--slow-classifier", "0.25"], 7)])
def test_without_rclpy_it_runs_without_a_graph_and_says_so(
    tmp_path, flags, monkeypatch, capsys, slow, classified
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "rclpy", None)  # Python's own way to hide a module
    assert main(["demo", *flags, "--rate", "10", *slow]) == 0
    assert "without a ROS 2 graph" in capsys.readouterr().err
    figures = json.loads((tmp_path / "out" / "demo.json").read_text())
    assert figures["frames"] == {"played": FRAMES, "classified": classified, "in the video": FRAMES}
    before, after = figures["flicker"].values()
    assert slow or after < 0.8 * before


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (["--model", ""], "give --model"),
        (["--model", "absent.onnx"], "no model file"),
        (["--input", "absent"], "does not exist"),
        (["--input", "bag"], "is a bag"),
        (["--classes", "5"], "5"),
        (["--slow-classifier", "5"], "raise --max-age"),
        (["--rate", "0"], "--rate cannot be 0"),
    ],
)
def test_bad_input_is_refused_before_any_node_starts(
    tmp_path, flags, monkeypatch, capsys, changes, cause
):
    monkeypatch.chdir(tmp_path)
    bags.write_bag(tmp_path / "bag", bags.drive_messages(bags.drive(1)))
    assert main(["demo", *flags, *changes]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not list(tmp_path.glob("out/*"))


def test_a_class_file_with_an_outputs_name_is_not_replaced(tmp_path, capsys):
    classes = tmp_path / "demo.json"
    classes.write_text(text := '{"id2label": {"0": "road"}}')
    assert main(["demo", "--classes", str(classes), "--out", str(tmp_path), "--overwrite"]) == 1
    assert "could replace the input" in capsys.readouterr().err
    assert classes.read_text() == text
