import csv
import signal
import subprocess
import sys
import time

import cv2
import numpy as np
import pytest
from naive_robustness import stereo_pair

from temporal_smoothing.cli.main import main

MINE = """
import numpy as np
def dp(left, right, max_disparity):
    return np.full(left.shape[:2], max_disparity)
"""


@pytest.fixture(autouse=True)
def _opencv_threads():
    before = cv2.getNumThreads()
    yield
    cv2.setNumThreads(before)


@pytest.fixture
def middlebury(tmp_path):
    folder, (left, right, truth) = tmp_path / "data" / "square", stereo_pair()
    folder.mkdir(parents=True)
    for name, image in {"imL": left, "imR": right, "groundtruth": np.uint8(4 * truth)}.items():
        cv2.imwrite(str(folder / f"{name}.png"), image)
    (folder / "info.txt").write_text("4\r\n12")
    return folder.parent


def test_ranks_a_function_from_a_file_on_a_middlebury_pair(middlebury, tmp_path, capsys):
    (tmp_path / "mine.py").write_text(MINE)
    mine, out = f"{tmp_path / 'mine.py'}:dp", tmp_path / "out"
    words = ["--data", str(middlebury), "--out", str(out), "--corruptions", "none"]
    assert main(["robustness", *words, "--algorithms", "dp", "--stereo", mine]) == 0
    with (out / "results.csv").open(newline="") as stream:
        bad = {r["algorithm"]: r["value"] for r in csv.DictReader(stream) if r["metric"] == "bpp1"}
    assert float(bad.pop("dp")) < 2
    assert bad == {"mine.py:dp": "100"}
    assert "stereo: mean bpp1" in capsys.readouterr().out
    assert "data:image/jpeg" in (out / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--flow", "mine"], "FILE.py:FUNCTION"),
        (["--flow", "absent.py:flow"], "FileNotFoundError"),
        (["--flow", "math:absent"], "AttributeError"),
        (["--algorithms", "bbwp"], "try bbpw"),
        (["--frames", "2-5"], "Nothing is left"),
    ],
)
def test_refuses_in_one_line(middlebury, tmp_path, capsys, words, cause):
    assert main(["robustness", "--data", str(middlebury), "--out", str(tmp_path / "out"), *words])
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("frames", ["0", "5-3", "-4", "a"])
def test_refuses_bad_frames(tmp_path, capsys, frames):
    with pytest.raises(SystemExit):
        main(["robustness", "--out", str(tmp_path), f"--frames={frames}"])
    assert "such as 36-45" in capsys.readouterr().err


def test_a_terminated_study_keeps_only_its_journal(tmp_path):
    command = [sys.executable, "-m", "temporal_smoothing", "robustness", "--out", str(tmp_path)]
    journal, deadline = tmp_path / "unfinished-journal.jsonl", time.monotonic() + 200
    with subprocess.Popen([*command, "--algorithms", "sgbm"], stderr=subprocess.PIPE) as process:
        while not journal.exists() and process.poll() is None and time.monotonic() < deadline:
            time.sleep(0.05)
        process.terminate()
        errors = process.communicate()[1]
    assert (process.returncode, errors.count(b"\n")) == (128 + signal.SIGTERM, 1)
    assert list(tmp_path.iterdir()) == [journal]
