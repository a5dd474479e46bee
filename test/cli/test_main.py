import io
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from disks import full_disk
from scenes import write_scene

from temporal_smoothing.cli import main as cli
from temporal_smoothing.cli.main import COMMANDS, main
from temporal_smoothing.missing_module import remedy

HEAVY = ["numpy", "cv2", "numba", "rclpy", "rosbags", "av", "rich", "matplotlib", "joblib", "yaml"]


def run_without(modules, *words):
    script = f"""
import runpy, sys
sys.modules.update(dict.fromkeys({modules}))
runpy.run_module("temporal_smoothing", run_name="__main__")
"""
    return subprocess.run([sys.executable, "-c", script, *words], capture_output=True, text=True)


def test_help_shows_every_command_and_imports_nothing_heavy():
    finished = run_without(HEAVY, "--help")
    assert finished.returncode == 0, finished.stderr
    for command in COMMANDS:
        assert f"temporal-smoothing {command}" in finished.stdout


@pytest.mark.parametrize("command", COMMANDS)
def test_each_commands_help_has_examples_that_parse(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    examples = capsys.readouterr().out.partition("examples:")[2].replace("\\\n", "")
    assert examples.strip()
    for example in examples.strip().splitlines():
        _program, *words = shlex.split(example, comments=True)
        assert cli._parser([command]).parse_args(words).command == command


def test_a_missing_extra_names_what_to_install(tmp_path):
    finished = run_without(["rich"], "smooth", "in", "--out", tmp_path / "out")
    assert finished.returncode == 1
    assert finished.stderr == f"temporal-smoothing: This needs the module rich: {remedy('rich')}\n"


@pytest.mark.parametrize(
    "words", [["smoth"], ["smooth"], ["smooth", "in", "--out", "o", "--sigm=1"]]
)
def test_a_wrong_command_line_gets_one_line(words, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(words)
    assert len(capsys.readouterr().err.splitlines()) == 1


def test_an_ascii_terminal_takes_any_class_name(tmp_path, monkeypatch):
    images, scores, _ = write_scene(tmp_path, 2)
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    words = images, "--scores", scores, "--classes", "Straße,b,c", "--out", tmp_path / "out"
    assert main(["evaluate", *map(str, words), "--beside"]) == 0
    sys.stdout.flush()
    assert b"Stra\\xdfe" in sys.stdout.buffer.getvalue()


@pytest.mark.parametrize(
    "words",
    [
        "evaluate images --scores scores --beside --out report",
        "tune images --scores scores --out tuned.yaml",
        "learn-metric images --out metric.json",
        "robustness --data walk --algorithms sgbm --corruptions none --out study",
    ],
)
def test_each_command_names_its_output_when_the_disk_is_full(words, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    write_scene(tmp_path, 24)
    for name in ("left", "right"):
        shutil.copytree("images", f"walk/{name}")
    Path("walk/disparity").mkdir()
    np.save("walk/disparity/f0.npy", np.ones((72, 96), np.float32))
    *given, out = words.split()
    assert main([*given, f"first-{out}"]) == 0  # so that numba has written its cache
    capfd.readouterr()
    with full_disk(after=300):
        assert main([*given, out]) == 1
    assert re.fullmatch(rf"\S+ {out}\S*: File too large\.\n", capfd.readouterr().err)
