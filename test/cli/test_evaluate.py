import json
import re
import shutil
import tracemalloc
from pathlib import Path

import cv2
import numpy as np
import pytest
from bags import drive, drive_messages, header, write_bag
from chromium import browser as browser
from scenes import noisy_scores, sliding, write_scene

from temporal_smoothing import Smoother
from temporal_smoothing.cli.main import main
from temporal_smoothing.evaluation.comparison import Comparison
from temporal_smoothing.recordings.recording import RecordedFrame, Recording
from temporal_smoothing.settings import Settings

NAMES = ["<b>car</b>", "=1+1 [/red] $\\x{{ 7 }}$", '"><script>document.title=1</script>']


def evaluate(*arguments, out):
    assert main(["evaluate", *map(str, arguments), "--out", str(out)]) == 0
    return json.loads((out / "report.json").read_text(), parse_constant=pytest.fail)


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    return write_scene(tmp_path_factory.mktemp("scene"), 24)


@pytest.fixture(scope="module")
def reports(scene, tmp_path_factory):
    """Two folders: with truth and without."""
    images, scores, truth = scene
    folder = tmp_path_factory.mktemp("reports")
    (folder / "names.json").write_text(json.dumps(NAMES))
    given = images, "--scores", scores, "--classes", folder / "names.json"
    evaluate(*given, "--truth", truth, "--beside", "paper", "flow-average", out=folder / "truth")
    evaluate(*given, "--beside", out=folder / "blind")
    return folder / "truth", folder / "blind"


def test_the_figures_are_those_of_a_plain_count(reports):
    methods = json.loads((reports[0] / "report.json").read_text())["methods"]
    assert list(methods) == ["per-frame", "adaptive", "paper", "flow-average"]
    smoother, frames = Smoother(), []
    for index, (image, truth) in enumerate(sliding(24)):
        scores = noisy_scores(truth, 1.5, index)
        result = smoother.update(image, scores, stamp=index / 15)
        frames.append((truth, scores.argmax(axis=2), result.labels, scores.max(axis=2)))
    truth, before, after, top = np.stack(frames, axis=1)

    for name, labels in (("per-frame", before), ("adaptive", after)):
        iou = [(labels == truth)[(labels == k) | (truth == k)].mean() for k in range(3)]
        assert methods[name]["miou"] == pytest.approx(100 * np.mean(iou), abs=0.01)
        assert methods[name]["accuracy"] == pytest.approx(100 * (labels == truth).mean(), abs=0.01)
    changed = before != after
    assert methods["adaptive"]["changed"] == pytest.approx(100 * changed.mean(), abs=0.01)
    for when, labels in (("before", before), ("after", after)):
        said, true = labels[changed] == 1, truth[changed] == 1
        f1 = 200 * (said & true).sum() / (said.sum() + true.sum())
        assert methods["adaptive"]["classes"][1][f"changed_f1_{when}"] == pytest.approx(f1, abs=0.1)

    base = methods.pop("per-frame")
    assert base["delay_ms"] == base["changed"] == 0
    assert base["confidence_auc"] == base["top_probability_auc"]
    wrong = np.sort(top[before != truth])
    in_order = np.searchsorted(wrong, top[before == truth]).mean() / len(wrong)
    assert base["confidence_auc"] == pytest.approx(in_order, abs=1e-3)
    for figures in methods.values():
        assert figures["flicker"] < base["flicker"]
        assert figures["steady_flicker"] < base["steady_flicker"]
        assert figures["miou"] > base["miou"]


def test_without_truth_only_accuracy_is_missing(reports):
    with_truth, blind = (json.loads((folder / "report.json").read_text()) for folder in reports)
    assert blind["truth"] is blind["methods"]["adaptive"]["miou"] is None
    for figure in ("flicker", "delay_ms", "missed", "changed"):
        assert blind["methods"]["adaptive"][figure] == with_truth["methods"]["adaptive"][figure]


def test_a_report_names_no_folder_of_its_machine(reports):
    for file in reports[0].iterdir():
        assert str(reports[0].parents[1]) not in file.read_text(encoding="utf-8")


@pytest.mark.parametrize("has_truth", [True, False])
def test_the_page_stands_alone_in_a_browser(reports, browser, tmp_path, has_truth):
    folder = reports[not has_truth]
    browser.get(shutil.copyfile(folder / "report.html", tmp_path / "alone.html").as_uri())

    def texts(selector):
        return [element.text for element in browser.find_elements("css selector", selector)]

    widths = browser.execute_script("return [...document.images].map(x => x.naturalWidth)")
    assert len(widths) > 10
    assert all(widths)
    assert browser.get_log("browser") == []
    assert texts("script") == []
    overflows = "return arguments[0].filter(x => x.scrollWidth > x.clientWidth).length"
    assert not browser.execute_script(overflows, browser.find_elements("css selector", "section"))
    assert texts("#frames .legend span") == NAMES
    assert texts("#presence tbody th") == NAMES * (3 if has_truth else 1)
    assert texts("#classes tbody th") == NAMES * 3 * has_truth
    flicker = json.loads((folder / "report.json").read_text())["methods"]["adaptive"]["flicker"]
    assert any(f"{flicker:.2f}" in row for row in texts("#methods tr") if row.startswith("Flicker"))

    picture = browser.find_element("css selector", "#frames figure")
    small = picture.size["width"]
    picture.click()
    assert picture.size["width"] > 1.5 * small


def test_sparse_truth_and_names_that_stay_text_in_the_terminal(tmp_path, capsys):
    images, scores, truth = write_scene(tmp_path, 7, truth_every=3)
    given = "--truth", truth, "--classes", "[/a],[/a],[/a]", "--beside"
    report = evaluate(images, "--scores", scores, *given, out=tmp_path / "out")
    figures = report["methods"]["adaptive"]
    assert report["truth"]["frames"] == 3
    assert [at for at, value in enumerate(figures["timeline"]["accuracy"]) if value] == [0, 3, 6]
    assert figures["steady_flicker"] is figures["delay_ms"] is None
    table = capsys.readouterr().out
    assert f"{figures['miou']:.2f}" in table
    assert "[/a]" in table


@pytest.mark.parametrize("knowledge", ["--truth truth", "--absent ghost"])
def test_phantoms_are_shown_as_ratios_to_the_classifier(
    tmp_path, monkeypatch, capsys, browser, knowledge
):
    monkeypatch.chdir(tmp_path)
    write_scene(tmp_path, 9)
    for index, (_, truth) in enumerate(sliding(9)):
        scores = np.eye(4, dtype=np.float32)[truth] * 0.6 + 0.1
        if index % 3 == 2:  # a faint glitch, which the flow average never shows
            scores[20:32, 40:52] *= 0.6
            scores[20:32, 40:52, 3] = 0.46
        np.save(f"scores/f{index}.npy", scores)
    given = f"images --scores scores --classes a,b,c,ghost {knowledge} --beside flow-average"
    methods = evaluate(*given.split(), out=tmp_path / "out")["methods"]

    base, average = methods["per-frame"], methods["flow-average"]
    assert (base["phantom_pixels"], base["phantom_regions"]) == (48, 0.3333)
    ghost = base["presence"][3]
    assert (ghost["name"], ghost["small"], ghost["frames"]) == ("ghost", True, 33.3333)
    assert average["phantom_pixels"] == average["phantom_ratios"]["regions"] == 0
    printed = capsys.readouterr().out
    assert re.search(r"Phantom regions +0\.33 .* 0\.00 \(x0\.00\)", printed)
    assert printed.count("ghost") == 2
    browser.get((tmp_path / "out" / "report.html").as_uri())
    rows = browser.find_elements("css selector", "#phantoms tbody tr")
    assert rows[-1].text.startswith("ghost 0.0 x0.00 0.00 x0.00")


def test_a_class_that_label_scores_never_show_is_missed(tmp_path):
    images, _, truth = write_scene(tmp_path, 3)
    (tmp_path / "labels").mkdir()
    for index, (_, labels) in enumerate(sliding(3)):
        np.save(tmp_path / "labels" / f"f{index}.npy", np.minimum(labels, 1))
    given = "--scores", tmp_path / "labels", "--truth", truth, "--beside"
    figures = evaluate(images, *given, out=tmp_path / "out")["methods"]["per-frame"]
    assert figures["classes"][2]["iou"] == 0
    assert figures["presence"][2]["missed_regions"] == 100


@pytest.mark.parametrize(("command", "out"), [("evaluate", "report"), ("tune", "tuned.yaml")])
def test_an_unstamped_bag_runs_on_log_time_under_sync_arrival(tmp_path, capsys, command, out):
    messages = [entry for entry in drive_messages(drive(12)) if entry[0] != "/status"]
    for *_, message in messages:
        message.header = header(0)
    words = [command, str(write_bag(tmp_path / "bag", messages)), "--out", str(tmp_path / out)]
    words += ["--scores-topic", "/probabilities"]
    assert main(words) == 1
    assert "set sync to arrival" in capsys.readouterr().err
    assert main([*words, "--sync", "arrival"]) == 0
    if command == "tune":
        assert 'sync: "arrival"' in (tmp_path / out).read_text()
    else:
        report = json.loads((tmp_path / out / "report.json").read_text())
        assert report["recording"]["rate"] == 10


def test_a_bag_with_a_slow_classifier(tmp_path):
    bag = write_bag(tmp_path / "bag", drive_messages(drive(9), every=3))
    topics = "--image-topic", "/image", "--scores-topic", "/probabilities"
    report = evaluate(bag, *topics, "--beside", out=tmp_path / "out")
    assert report["recording"]["frames_with_scores"] == 3
    assert report["methods"]["per-frame"]["flicker"] > report["methods"]["adaptive"]["flicker"]


@pytest.mark.parametrize("sizes", [[(40, 30)], [(96, 72), (96, 72), (20, 15), (20, 15), (33, 99)]])
def test_one_frame_or_changing_sizes_with_label_scores_that_start_late(tmp_path, sizes):
    for name in ("images", "scores"):
        (tmp_path / name).mkdir()
    for index, (frame, size) in enumerate(zip(sliding(5), sizes, strict=False)):
        image, labels = (cv2.resize(array, size, interpolation=0) for array in frame)
        cv2.imwrite(str(tmp_path / "images" / f"f{index}.png"), image)
        if index or len(sizes) == 1:
            cv2.imwrite(str(tmp_path / "scores" / f"f{index}.png"), labels)
    given = "--scores", tmp_path / "scores", "--truth", tmp_path / "scores"
    report = evaluate(tmp_path / "images", *given, "--beside", "flow-average", out=tmp_path / "out")
    assert report["methods"]["per-frame"]["accuracy"] == 100
    assert report["recording"]["size"] == list(sizes[-1])


def test_bad_scores_get_one_line_that_names_the_frame_and_no_report(tmp_path, capsys):
    images, scores, _ = write_scene(tmp_path, 3)
    np.save(scores / "f2.npy", np.zeros(5))
    out = tmp_path / "out"
    assert main(["evaluate", str(images), "--scores", str(scores), "--out", str(out)]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "f2" in line
    assert not out.exists()


def test_memory_is_flat(tmp_path):
    frames, held = [(image, noisy_scores(truth, 1.5, 0)) for image, truth in sliding(2)], []

    def recorded():
        for index in range(151):
            if index in (60, 150):
                held.append(tracemalloc.get_traced_memory()[0])
            yield RecordedFrame(frames[index % 2][0], index / 15, index, frames[index % 2][1])

    comparison = Comparison(Recording(tmp_path, 15, 151, recorded), Settings(), [], None)
    comparison.run(frame for frame, _ in zip(recorded(), range(3), strict=False))  # compiles
    tracemalloc.start()
    try:
        comparison.run(recorded())
    finally:
        tracemalloc.stop()
    assert held[1] - held[0] < 90 * frames[0][1][..., 0].size / 2  # under half a byte a pixel


def test_the_manual_has_every_key_of_the_report(reports):
    manual = (Path(__file__).parents[2] / "docs" / "evaluate.md").read_text(encoding="utf-8")
    report = json.loads((reports[0] / "report.json").read_text())
    method = report["methods"]["adaptive"]
    parts = report, report["recording"], report["truth"], method, method["classes"][0]
    parts += method["presence"][0], method["phantom_ratios"]
    assert [
        key for part in (*parts, method["timeline"]) for key in part if f"`{key}`" not in manual
    ] == []
