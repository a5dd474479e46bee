"""The search's rules, on made-up landscapes. test/cli/test_tune.py runs it on frames."""

from math import log2
from types import SimpleNamespace

import numpy as np
import pytest

from temporal_smoothing.evaluation import tuning
from temporal_smoothing.evaluation.regions import Phantoms
from temporal_smoothing.settings import Settings

START = Settings()


def phantoms_of(pixels):
    phantoms = Phantoms(absent=[1])
    phantoms.add(np.ones((1, round(pixels)), np.uint8), None)
    return phantoms


@pytest.fixture
def tuned(monkeypatch):
    def search(
        gain,
        has_truth=True,
        max_delay=None,
        spread=(0, 0, 0, 0),
        start=START,
        rise=0,
        phantoms=lambda c, sigma: 100,
    ):
        """`gain` and `phantoms` take the doublings of c and of sigma.

        Delay is 20 ms, and halves as c doubles. The classifier alone has 200 phantom pixels.
        """

        def trial(_, settings):
            doublings = log2(settings.c / START.c), log2(settings.sigma / START.sigma)
            miou = 60 + gain(*doublings)
            stretches = tuple(miou + offset * (settings != START) for offset in spread)
            flicker, delay = 1 + rise * settings.c / START.c, 20 * START.c / settings.c
            found = phantoms_of(phantoms(*doublings))
            return tuning.Trial(settings, miou, stretches, flicker, delay, found)

        monkeypatch.setattr(tuning, "_trial", trial)
        excerpt = SimpleNamespace(has_truth=has_truth, classifier_phantoms=phantoms_of(200))
        run = tuning.Tuning(excerpt, start, max_delay)
        assert len(list(run.search())) <= 18
        return run.best.settings

    return search


@pytest.mark.parametrize("has_truth", [True, False])
def test_no_gain_and_no_delay_limit_buys_phantoms(tuned, has_truth):
    growing = {"has_truth": has_truth, "phantoms": lambda c, _: 100 + 5 * c}
    assert tuned(lambda c, _: 5 * c, **growing).c == START.c
    assert tuned(lambda c, _: 5 * c, **growing, max_delay=6).c == START.c
    assert tuned(lambda _, sigma: 5 * sigma, **growing).sigma == START.sigma * 8


def test_settings_with_more_phantoms_than_the_classifier_are_left_even_at_a_loss(tuned):
    assert tuned(lambda c, _: -c, phantoms=lambda c, _: 300 - 60 * c).c == START.c * 4


def test_it_climbs_to_the_top(tuned):
    best = tuned(lambda c, sigma: -abs(c + 2) - abs(sigma - 1))
    assert (best.c, best.sigma, best.kappa) == (START.c / 4, START.sigma * 2, START.kappa)


def test_a_small_gain_or_one_lucky_stretch_keeps_the_defaults(tuned):
    assert tuned(lambda c, _: 0.02 * c) == START
    assert tuned(lambda c, _: 0.2 * c, has_truth=False) == START
    assert tuned(lambda c, _: c, spread=(30, -10, -10, -10)) == START


def test_without_truth_no_gain_buys_delay_unless_the_user_allows_it(tuned):
    assert tuned(lambda c, _: -5 * c, has_truth=False) == START
    assert tuned(lambda c, _: -5 * c, has_truth=False, max_delay=45).c == START.c / 2


def test_without_truth_a_gain_buys_little_flicker(tuned):
    assert tuned(lambda c, _: 5 * c, has_truth=False, rise=0.06).c == START.c * 2
    assert tuned(lambda c, _: 5 * c, has_truth=True, rise=0.06).c == START.c * 8


def test_a_delay_limit_outranks_accuracy(tuned):
    assert tuned(lambda c, _: -c, max_delay=6).c == START.c * 4


def test_a_start_at_the_limit_of_its_range_finds_the_way_back(tuned):
    assert tuned(lambda c, _: -min(abs(c), 2), start=START.changed(c=1000)) == START
