import cv2
import numpy as np
import pytest
from pictures import panning

from temporal_smoothing import Smoother
from temporal_smoothing.cli.main import main
from temporal_smoothing.learning import metric as learning
from temporal_smoothing.learning.metric_figure import distance_maps
from temporal_smoothing.paper.metric import EUCLIDEAN, Metric


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(learning, "_BETAS", [10])  # a smaller search, for a quick test
    monkeypatch.setattr(learning, "_ALPHAS_PER_BETA", [10])
    (tmp_path / "frames").mkdir()
    return tmp_path


def learn_metric(frames, *flags):
    for index, frame in enumerate(frames):
        cv2.imwrite(f"frames/{index}.png", frame)
    return main(["learn-metric", "frames", "--out", "metric.json", *flags])


@pytest.mark.parametrize("flags", [[], ["--full", "--triplets"]])
def test_the_smoother_uses_the_file(flags, capsys):
    assert not learn_metric(panning(4), *flags)
    assert "Euclidean" in capsys.readouterr().out
    assert Metric.load("metric.json").weights.ndim == (2 if flags else 1)

    def smoothed(metric):
        smoother = Smoother(method="paper", metric=metric)
        for t, image in enumerate(panning(2)):
            result = smoother.update(
                image, np.full((120, 160, 2), (t, 1 - t), np.float32), 1 + t / 9
            )
        return result.probabilities[..., 1]

    history_share = smoothed("metric.json")
    assert history_share.mean() > 0.5
    assert not np.allclose(history_share, smoothed(""))


def test_the_figure_has_a_row_for_each_pixel():
    assert not learn_metric(panning(4), "--figure", "figure.png", "--pixel", "159", "0")
    figure = cv2.imread("figure.png")
    assert figure.shape[1] > 3 * figure.shape[0]
    assert figure.std() > 30


def test_each_map_is_darkest_at_its_own_pixel():
    maps = distance_maps(next(panning(1)), np.array([[3, 100], [90, 7]]), [EUCLIDEAN])
    assert [np.argwhere(plane == 0).tolist() for plane in maps[:, 0]] == [[[100, 3]], [[7, 90]]]


@pytest.mark.parametrize(
    ("frames", "flags", "cause"),
    [
        ([np.full((120, 160), 90, np.uint8)] * 3, ["--figure", "f.png"], "textured"),
        (list(panning(1)), [], "more frames"),
        (list(panning(4)), ["--figure", "f.doc"], ".png"),
        (list(panning(4)), ["--figure", "f.png", "--pixel", "160", "0"], "160x120"),
        (list(panning(4)), ["--pixel", "1", "1"], "--figure"),
        (list(panning(4)), ["--figure", "f.png", "--out", "f.png"], "same file"),
        (list(panning(4)), ["--figure", "frames/0.png", "--overwrite"], "replace the input"),
    ],
)
def test_a_refusal_is_one_line_and_leaves_no_file(frames, flags, cause, folder, capsys):
    assert learn_metric(frames, *flags)
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert [entry.name for entry in folder.iterdir()] == ["frames"]


@pytest.mark.parametrize("name", ["metric.json", "figure.png"])
def test_neither_output_replaces_a_file_unasked(name, folder):
    (folder / name).write_text("earlier")
    assert learn_metric(panning(4), "--figure", "figure.png")
    assert (folder / name).read_text() == "earlier"
    assert not learn_metric([], "--figure", "figure.png", "--overwrite")
    assert (folder / name).read_bytes() != b"earlier"
