from math import isnan

import numpy as np
import pytest

from temporal_smoothing.evaluation.accuracy import Accuracy, Ranking


def test_a_case_worked_by_hand():
    accuracy = Accuracy()
    assert accuracy.add(np.uint16([0, 0, 0, 1]), np.uint8([0, 0, 1, 1])) == 75
    assert accuracy.add(np.uint16([1, 1]), np.uint8([255, 7])) == 0
    assert accuracy.overall == 50
    assert [accuracy.iou(0), accuracy.iou(1)] == pytest.approx([200 / 3, 25])
    assert [accuracy.f1(0), accuracy.f1(1)] == [80, 40]
    assert accuracy.present == [0, 1]
    assert accuracy.miou == pytest.approx((200 / 3 + 25) / 2)


def test_255_is_a_class_in_16_bits():
    accuracy = Accuracy()
    accuracy.add(np.uint16([255, 255, 300]), np.uint16([255, 65535, 300]))
    assert [accuracy.iou(255), accuracy.iou(300)] == [50, 100]


def test_nothing_measured_is_no_number():
    assert all(map(isnan, (Accuracy().overall, Accuracy().miou, Ranking().auc)))


@pytest.mark.parametrize(
    "squash",
    [lambda x: x, lambda x: 1 - 1e-4 * (1 - x), lambda x: 0.05 * x, np.rint, np.ones_like],
    ids=["spread", "crowded near 1", "crowded near 0", "two values", "one value"],
)
def test_the_area_is_the_share_of_pairs_in_order(squash):
    random = np.random.default_rng(0)
    chance = random.random(2000)
    right, confidence = random.random(2000) < chance, squash(chance).astype(np.float32)
    ranking = Ranking()
    ranking.add(confidence[:500], right[:500])
    ranking.add(confidence[500:], right[500:])
    order = np.sign(confidence[right][:, None] - confidence[~right])
    assert ranking.auc == pytest.approx((order.mean() + 1) / 2, abs=1e-3)
