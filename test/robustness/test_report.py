import csv
import shutil

import numpy as np
import pytest
from chromium import browser as browser

from temporal_smoothing.robustness import pictures, run_study
from temporal_smoothing.robustness.folders import find_scenes

SCENE, ALGORITHM = "=<b>walk", "<script>{{ 1 }}$\\x$"


def still(first, _):
    return np.zeros((*first.shape[:2], 2))


def test_the_page_stands_alone_and_names_stay_text(sequence, tmp_path, browser):
    out, data = tmp_path / "out", sequence.rename(tmp_path / SCENE)
    results = run_study(
        out,
        data,
        algorithms=["hs", "dp", "sgm_mi"],
        corruptions=["none", "brightness"],
        flow={ALGORITHM: still},
    )
    with (out / "results.csv").open(newline="") as stream:
        assert {row["scene"] for row in csv.DictReader(stream)} == {f"'{SCENE}"}
    assert str(tmp_path) not in (out / "report.html").read_text(encoding="utf-8")
    browser.get(shutil.copyfile(out / "report.html", tmp_path / "alone.html").as_uri())

    def texts(selector):
        return [element.text for element in browser.find_elements("css selector", selector)]

    widths = browser.execute_script("return [...document.images].map(x => x.naturalWidth)")
    assert len(texts("img.curves")) == 5
    assert len(widths) == 5 + 3 + 2 * 2 * 4  # curves, truths and key, inputs and results
    assert all(widths)
    assert browser.get_log("browser") == []
    assert texts("script") == []
    assert f"{SCENE}, frame 2" in texts("h3")
    assert texts("#epe tbody th") == list(results.ranking("flow", "epe"))
    assert texts("#rms tbody th") == ["sgm_mi", "dp"]
    best = results.ranking("stereo", "rms")["sgm_mi"]
    assert texts("#rms tbody tr:first-child td")[2:] == [f"{x:.2f}" for x in vars(best).values()]


def test_flow_has_hue_for_direction_and_light_for_length(sequence):
    scene = find_scenes(sequence)[0]
    (sample,) = scene.read([1])  # its flow is 1 long
    flow = np.float32([[[0, 0], [0.25, 0], [1, 0], [-1, 0]]])
    expected = [[0, 0, 0], [0, 0, 128], [0, 0, 255], [255, 255, 0]]
    assert pictures.picture(scene, sample, flow)[0] == pytest.approx(np.array(expected), abs=1)


def test_true_disparity_is_light_when_close_and_white_when_occluded(sequence):
    scene = find_scenes(sequence)[1]
    row = pictures.picture_of_truth(scene, *scene.read([1]))[25, :, 0]
    assert row[20] < row[60] < row[47] == 255
