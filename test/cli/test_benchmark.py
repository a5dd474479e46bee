import json

import cv2
import numpy as np
import pytest

from temporal_smoothing.cli.main import main
from temporal_smoothing.evaluation.workload import LoopedClip, Workload

QUICK = ["benchmark", "--size", "96x64", "--frames", "2", "--rounds", "1"]


@pytest.fixture(autouse=True)
def opencv_threads():
    threads = cv2.getNumThreads()
    yield
    cv2.setNumThreads(threads)


def test_every_feature_is_timed_and_the_stages_add_up(capsys):
    assert main([*QUICK, "--features", "--threads", "1", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    jobs = report["ms"]["96x64, 24x16x19 logits"]
    assert report["threads"] == cv2.getNumThreads() == 1
    assert len(jobs) == 12
    assert {"flow", "fuse", "labels"} <= set(jobs["smoother"]["stages"])
    assert "fuse" not in jobs["carry"]["stages"]
    assert "correct" in jobs["correct, 30 frames late"]["stages"]
    for timing in jobs.values():
        assert timing["slowest"] >= timing["mean"] > 0
        assert sum(timing["stages"].values()) == pytest.approx(timing["mean"])


def test_the_tables_have_every_combination(capsys):
    assert (
        main([*QUICK, "--stride", "1", "--classes", "2", "300", "--form", "uint8", "labels"]) == 0
    )
    tables = capsys.readouterr().out
    for row in ("2 uint8", "2 labels", "300 uint8", "300 labels"):
        assert tables.count(f"96x64, {row}") == 2


@pytest.mark.parametrize(
    "flags", ["--size 8x8", "--size 9000x100", "--stride 0", "--classes 1", "--rounds 0"]
)
def test_what_cannot_be_timed_gets_one_line(capsys, flags):
    assert main([*QUICK, *flags.split()]) == 1
    assert len(capsys.readouterr().err.splitlines()) == 1


def test_every_form_shows_the_same_moving_scene():
    forms = {
        form: LoopedClip(Workload((96, 64), 2, 19, form))
        for form in ("logits", "float32", "labels")
    }
    labels = forms["labels"][3][1]
    assert len(np.unique(labels)) > 1
    assert np.array_equal(forms["logits"][3][1].argmax(axis=2), labels)
    assert forms["float32"][3][1].sum(axis=2) == pytest.approx(1, abs=1e-5)
    images = [forms["labels"][frame][0] for frame in range(30)]
    assert not any(map(np.array_equal, images, images[1:]))
