import csv
import os
import sys
import threading
import time

import numpy as np
import pytest

from temporal_smoothing import InputError
from temporal_smoothing.robustness import dp, run_study, study
from temporal_smoothing.robustness.names import FLOW_ALGORITHMS, STEREO_ALGORITHMS
from temporal_smoothing.robustness.scene import drive_scenes
from temporal_smoothing.synthetic import Drive

QUICK = {"algorithms": ["hs", "dpt"], "corruptions": ["none", "noise"]}


@pytest.fixture(autouse=True)
def _no_report(monkeypatch):
    """Drawing it takes longer than these studies; test_report.py does."""
    monkeypatch.setattr(study, "write_report", lambda *_: None)


def table(file):
    with file.open(newline="") as stream:
        return list(csv.DictReader(stream))


class Counter:
    """As `progress`: counts the results that are computed, and interrupts after `limit`."""

    def __init__(self, limit=None):
        self.count, self.limit = 0, limit

    def __call__(self, items, *_):
        for item in items:
            if self.count == self.limit:
                raise KeyboardInterrupt
            self.count += 1
            yield item


def test_the_whole_study_on_a_small_drive(tmp_path):
    results = run_study(tmp_path, Drive(size=(160, 120), frames=3))
    rows = table(tmp_path / "results.csv")
    assert list(rows[0]) == ["task", "scene", "algorithm", "corruption", "frame", "metric", "value"]
    assert {row["algorithm"] for row in rows} == {*FLOW_ALGORITHMS, *STEREO_ALGORITHMS}
    assert len(rows) == 4 * (5 * 2 * 2 + 8 * 3 * 3)
    labelled = {row["algorithm"] for row in table(tmp_path / "labels.csv")}
    assert labelled == {"per-frame", *FLOW_ALGORITHMS}
    assert results.ranking("flow", "epe", "none")["bbpw"].mean < 0.5
    assert results.ranking("stereo", "bpp2", "none")["sgm_bt"].mean < 15
    assert max(each.mean for each in results.ranking("flow", "epe", "none").values()) < 1
    assert max(each.mean for each in results.ranking("stereo", "bpp2", "none").values()) < 20
    by_flow = results.ranking("labels", "mislabelled", "none")
    assert len({statistics.mean for statistics in by_flow.values()}) == len(by_flow)


def test_the_search_range_covers_the_drive():
    drive = Drive(size=(240, 180))
    stereo = drive_scenes(drive)[1]
    assert max(drive[index].disparity.max() for index in range(0, 100, 9)) < stereo.max_disparity


def test_middlebury_pairs_are_matched_well(shared_data, tmp_path):
    limits = {"hs": 0.6, "clg": 0.5, "bbpw": 0.3, "dp": 12, "bp": 10, "sgm_bt": 8, "sgm_mi": 8}
    results = run_study(tmp_path, shared_data, algorithms=limits, corruptions=["none"])
    assert results.distinct("scene") == ["RubberWhale", "Urban2", "teddy", "tsukuba"]
    means = results.ranking("flow", "epe") | results.ranking("stereo", "bpp1")
    assert {name: means[name].mean for name in limits if means[name].mean > limits[name]} == {}


def test_summary_is_the_statistics_of_the_results(sequence, tmp_path):
    run_study(tmp_path / "out", sequence, **QUICK)
    rows, summary = (table(tmp_path / "out" / name) for name in ("results.csv", "summary.csv"))
    assert len(summary) == 3 * (2 + 3)
    for line in summary:
        values = [
            float(row["value"])
            for row in rows
            if row["metric"] == line["metric"] and line["corruption"] in ("all", row["corruption"])
        ]
        expected = np.mean(values), np.mean(np.square(values)) ** 0.5, min(values), max(values)
        found = [float(line[name]) for name in ("mean", "deviation", "minimum", "maximum")]
        assert found == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("limit", [3, 11])
def test_an_interrupted_study_resumes_to_the_same_results(sequence, tmp_path, limit):
    whole, out, rest = tmp_path / "whole", tmp_path / "out", Counter()
    run_study(whole, sequence, **QUICK, threads=1)
    with pytest.raises(KeyboardInterrupt):
        run_study(out, sequence, **QUICK, progress=Counter(limit))
    assert [file.name for file in out.iterdir()] == ["unfinished-journal.jsonl"]
    with (out / "unfinished-journal.jsonl").open("a") as journal:
        journal.write('\n[["stereo", "wa')
    run_study(out, sequence, **QUICK, threads=3, progress=rest)
    assert rest.count == 14 - limit
    assert table(out / "results.csv") == table(whole / "results.csv")


def test_a_narrow_study_leaves_an_interrupted_one_its_results(sequence, tmp_path):
    out, rest = tmp_path / "out", Counter()
    with pytest.raises(KeyboardInterrupt):
        run_study(out, sequence, **QUICK, progress=Counter(6))
    run_study(out, sequence, algorithms=["dpt"], corruptions=["none"])
    run_study(out, sequence, **QUICK, progress=rest)
    assert rest.count == 4
    assert not (out / "unfinished-journal.jsonl").exists()


def test_results_of_changed_data_are_not_resumed(sequence, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        run_study(tmp_path / "out", sequence, **QUICK, progress=Counter(6))
    np.save(sequence / "flow" / "8.npy", np.full((48, 100, 2), 50))
    results = run_study(tmp_path / "out", sequence, **QUICK)
    assert results.ranking("flow", "epe", "none")["hs"].maximum > 50


def test_a_finished_study_grows_but_loses_nothing_unasked(sequence, tmp_path):
    out, added, again = tmp_path / "out", Counter(), Counter()
    run_study(out, sequence, algorithms=["hs"], corruptions=["none"])
    run_study(out, sequence, algorithms=["hs", "clg"], corruptions=["none"], progress=added)
    assert added.count == 3
    with pytest.raises(InputError, match="--overwrite"):
        run_study(out, sequence, algorithms=["hs"], corruptions=["none"])
    assert len(table(out / "results.csv")) == 12
    run_study(
        out, sequence, algorithms=["hs"], corruptions=["none"], overwrite=True, progress=again
    )
    assert (again.count, len(table(out / "results.csv"))) == (3, 6)


def test_other_files_and_the_data_are_safe(sequence, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "results.csv").write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        run_study(tmp_path / "out", sequence, **QUICK)
    with pytest.raises(InputError, match="input"):
        run_study(sequence, sequence, **QUICK, overwrite=True)
    assert (tmp_path / "out" / "results.csv").read_text() == "mine"


def test_narrowed_frames_keep_their_corruption(sequence, tmp_path):
    whole = run_study(tmp_path / "whole", sequence, algorithms=["dp"])
    part = run_study(tmp_path / "part", sequence, algorithms=["dp"], frames=range(3, 4))
    assert part.rows == whole.select(frame=3)


def test_frames_without_truth_still_feed_a_temporal_matcher(sequence, tmp_path):
    whole = run_study(tmp_path / "whole", sequence, algorithms=["dpt"])
    for stem in ("8", "9", "11"):
        (sequence / "disparity" / f"{stem}.npy").unlink()
    assert run_study(tmp_path / "sparse", sequence, algorithms=["dpt"]).rows == whole.select(
        frame=3
    )


def test_own_functions_are_ranked_with_ours(sequence, tmp_path):
    busy = []

    def exact(first, second):
        assert not busy
        busy.append(time.sleep(0.002))
        first[:] = second[:] = 0
        busy.clear()
        return np.broadcast_to([0, -1], (*first.shape[:2], 2))

    def temporal(left, right, max_disparity, previous):
        return dp(left, right, max_disparity, previous)

    own = {"flow": {"exact": exact}, "stereo": {"temporal": temporal}}
    results = run_study(tmp_path / "out", sequence, **QUICK, **own, threads=4)
    flows, matchers = results.ranking("flow", "epe"), results.ranking("stereo", "rms")
    assert (list(flows), flows["exact"].maximum) == (["exact", "hs"], 0)
    assert matchers["temporal"] == matchers["dpt"]
    ours = run_study(tmp_path / "ours", sequence, **QUICK)
    assert flows["hs"] == ours.ranking("flow", "epe")["hs"]
    with pytest.raises(InputError, match="--overwrite"):  # its weights may have changed since
        run_study(tmp_path / "out", sequence, **QUICK, **own)


def test_holes_are_filled_and_never_excused(sequence, tmp_path):
    results = run_study(
        tmp_path / "out",
        sequence,
        algorithms=[],
        corruptions=["none"],
        flow={"no flow": lambda *_: np.full((48, 100, 2), np.nan)},
        stereo={"no match": lambda *_: np.full((48, 100), -1)},
    )
    assert results.ranking("flow", "epe")["no flow"].mean == 1
    assert results.ranking("stereo", "bpp2")["no match"].mean == 100


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"algorithms": ["sgm-bt"]}, "try sgm_bt"),
        ({"corruptions": ["fog"]}, "try none, brightness"),
        ({"frames": range(50, 60)}, "Nothing is left"),
        ({"frames": range(1, 4, 2)}, "consecutive"),
        ({"algorithms": ["hs"], "tasks": ["stereo"]}, "Nothing is left"),
        ({"flow": {"hs": min}}, "Two algorithms"),
        ({"flow": {"mine": 3}}, "no function"),
        ({"flow": {"mine": lambda a, b: a}}, r"walk, frame 1: mine returned shape \(48, 100, 3\)"),
        ({"flow": {"mine": lambda a, b: 1 / 0}}, "ZeroDivisionError in test_study.py, line"),
    ],
)
def test_refusals(sequence, tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        run_study(tmp_path / "out", sequence, **options)


@pytest.mark.skipif(sys.platform != "linux", reason="confines itself to one core")
def test_it_starts_a_thread_for_each_core_that_it_may_use(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    cores, names = os.sched_getaffinity(0), set()

    def still(first, _second):
        names.add(threading.current_thread().name)
        time.sleep(0.05)  # so that any other thread gets a pair too
        return np.zeros((*first.shape[:2], 2), np.float32)

    drive = Drive(size=(160, 120), frames=3)
    os.sched_setaffinity(0, {min(cores)})
    try:
        run_study(tmp_path, drive, algorithms=[], tasks=["flow"], flow={"still": still})
    finally:
        os.sched_setaffinity(0, cores)
    assert len(names) == 1
