"""A GPU gives the CPU's results. So do its ways of working, imitated where there is no GPU."""

from importlib import import_module
from importlib.util import find_spec

import cv2
import numpy as np
import pytest
from scattered import Scattered
from scenes import COLUMNS, ROWS, noisy_scores, sliding

from temporal_smoothing import InputError, Smoother
from temporal_smoothing.scores.reader import Scores

HAS_GPU = bool(find_spec("cupy")) and import_module("cupy").is_available()
needs_gpu = pytest.mark.skipif(not HAS_GPU, reason="needs an NVIDIA GPU and the cuda extra")


def many_logits(scores, classes):
    return np.log(scores)[..., np.arange(classes) % 3] - np.arange(classes, dtype=np.float32) / 4


def with_holes(scores):
    scores[5:9, 3:11] = np.nan
    return scores


FORMS = {
    "probabilities": lambda scores: scores,
    "a subset": lambda scores: scores[..., :2],
    "bytes": lambda scores: np.rint(255 * scores).astype(np.uint8),
    "19 logits": lambda scores: many_logits(scores, 19),
    "256 logits": lambda scores: many_logits(scores, 256),
    "labels": lambda scores: np.uint8([3, 255, 7])[scores.argmax(axis=2)],
    "holes": with_holes,
    "a region": lambda scores: Scores(scores[: len(scores) // 2], region=(0, 0, COLUMNS, ROWS / 2)),
}


@pytest.fixture(params=["imitated", pytest.param("cuda", marks=needs_gpu)])
def elsewhere(request, monkeypatch):
    def make(**settings):
        if request.param == "cuda":
            return Smoother(device="cuda", **settings)
        with monkeypatch.context() as patch:
            patch.setattr("temporal_smoothing.smoother.Workers", Scattered)
            return Smoother(**settings)

    return make


def results(smoother, form, grid):
    """With scores for most frames, one frame carried, and its scores late."""
    for index, (image, truth) in enumerate(sliding(7)):
        scores = FORMS[form](cv2.resize(noisy_scores(truth, 1.5, index), grid))
        yield smoother.update(image, None if index == 3 else scores, stamp=index / 10)
        if index == 3:
            smoother.correct(scores, stamp=index / 10)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("grid", [(COLUMNS, ROWS), (93, 70), (61, 46), (32, 24), (21, 16)])
def test_results_equal_the_cpus(elsewhere, form, grid):
    streams = (results(make(fit="stretch"), form, grid) for make in (Smoother, elsewhere))
    for expected, result in zip(*streams, strict=True):
        # Rounding can tip a cell over one of the filter's thresholds.
        assert (result.labels == expected.labels).mean() > 0.998
        assert np.isclose(result.probabilities, expected.probabilities, atol=1e-4).mean() > 0.995
        assert np.isclose(result.confidence, expected.confidence, atol=1e-4).mean() > 0.99
        assert result.labels.dtype == expected.labels.dtype


def test_the_paper_method_is_refused_on_a_gpu():
    with pytest.raises(InputError, match="CPU only"):
        Smoother(method="paper", device="cuda")


@pytest.mark.skipif(HAS_GPU, reason="there is a GPU")
def test_without_a_gpu_the_device_is_refused_and_the_old_one_stays():
    smoother = Smoother()
    with pytest.raises(InputError, match=r"cuda extra|no GPU"):
        smoother.configure(device="cuda")
    assert smoother.settings.device == "cpu"


@needs_gpu
def test_too_many_classes_are_refused_on_a_gpu():
    image, truth = next(sliding(1))
    with pytest.raises(InputError, match="limit of 256"):
        Smoother(device="cuda").update(image, many_logits(noisy_scores(truth, 1, 0), 257))
