import shlex
import subprocess
import sys

import pytest

from temporal_smoothing.cli import main as cli
from temporal_smoothing.cli.main import COMMANDS, main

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
    assert finished.stderr == (
        "temporal-smoothing: This needs the module rich: pip install 'temporal_smoothing[all]'.\n"
    )


@pytest.mark.parametrize(
    "words", [["smoth"], ["smooth"], ["smooth", "in", "--out", "o", "--sigm=1"]]
)
def test_a_wrong_command_line_gets_one_line(words, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(words)
    assert len(capsys.readouterr().err.splitlines()) == 1
