from itertools import product

import naive_robustness as naive
import numpy as np
import pytest

from temporal_smoothing.robustness.stereo import belief_propagation, costs, dynamic, semi_global
from temporal_smoothing.robustness.stereo.holes import filled

SHAPES = [(5, 7, 4), (1, 6, 2), (4, 1, 1), (3, 5, 70)]


def random(shape, top=256, seed=0):
    return np.random.default_rng(seed).integers(0, top, shape, np.uint8)


@pytest.mark.parametrize("shape", SHAPES)
def test_birchfield_tomasi(shape):
    left, right = random(shape[:2]), random(shape[:2], seed=1)
    expected = np.minimum(2 * naive.birchfield_tomasi(left, right, shape[2]), 200)
    np.testing.assert_array_equal(costs.birchfield_tomasi(left, right, shape[2], 200), expected)


def test_mutual_information_looks_up_the_pair_of_levels():
    left, right, table = random((4, 9)), random((4, 9), seed=1), random((256, 256))
    volume = costs.mutual_information(left, right, 5, table)
    for y, x, d in np.ndindex(volume.shape):
        assert volume[y, x, d] == table[left[y, x], right[y, max(x - d, 0)]]


def test_information_table_learns_any_mapping_of_levels():
    left = random((100, 100))
    table = costs.information_table(left, 255 - left, np.zeros(left.shape), 6.0, 40)
    assert abs(table.argmin(axis=1) - np.arange(256)[::-1]).max() <= 2


@pytest.mark.parametrize("shape", SHAPES)
def test_eight_paths(shape):
    volume, left = random(shape, 60), random(shape[:2], 40, seed=1)
    np.testing.assert_array_equal(
        semi_global.aggregate(volume, left, 7, 50, 12),
        naive.semi_global_sums(volume, left, 7, 50, 12),
    )


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("colour", [0, 1])
def test_messages_under_the_truncated_quadratic(shape, colour):
    weights = belief_propagation.STIFFNESS, belief_propagation.JUMP
    volume, heard = random(shape, 60), random((shape[0] + 2, shape[1] + 2, 4, shape[2]), 30)
    expected = naive.messages(volume, heard, colour, *weights)
    belief_propagation.send_messages(volume, heard, colour, *weights)
    np.testing.assert_array_equal(heard, expected)


@pytest.mark.parametrize("seed", range(12))
def test_a_row_is_matched_at_the_least_cost_of_any_ordered_matching(seed):
    row, gap, occlusion = random((6, 3), 40, seed), 5, 2
    table = np.empty((3, 7, 5), np.int32)
    dynamic._fill_table(row, gap, occlusion, table)
    found = [None if np.isnan(d) else int(d) for d in dynamic._trace_back(table, gap, occlusion)]
    every = product([None, 0, 1, 2], repeat=len(row))
    least = min(naive.row_cost(row, matching, gap, occlusion) for matching in every)
    assert naive.row_cost(row, found, gap, occlusion) == least


def test_holes_take_the_farther_neighbour():
    holes = [[np.nan, 5, -1, np.inf, 2, np.nan, 7, -1], [np.nan] * 8]
    assert filled(np.array(holes)).tolist() == [[5, 5, 2, 2, 2, 2, 7, 7], [0] * 8]
