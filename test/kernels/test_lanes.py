import numpy as np
import pytest
from numba import njit

from temporal_smoothing.kernels import lanes


@njit
def _copy_within(source, target, start):
    lanes.store_within(target, start, lanes.load_within(source, start, 8) + 1)


@pytest.mark.parametrize("start", [0, 2, 3, 9])
def test_lanes_past_the_end_of_a_row_are_neither_read_nor_written(start):
    source, target = np.arange(20, dtype=np.float32), np.full(20, -1, np.float32)
    _copy_within(source[:10], target[:12], start)
    expected = np.full(20, -1, np.float32)
    written = slice(start, min(start + 8, 12))
    expected[written] = np.where(source < 10, source, 0)[written] + 1
    np.testing.assert_array_equal(target, expected)


def test_bytes_compare_unsigned_and_count_their_bits():
    @njit
    def compare(a, b, counts):
        ours, theirs = lanes.load(a, (0,), 32), lanes.load(b, (0,), 32)
        even, odd = lanes.even_and_odd(lanes.set_bits(ours ^ theirs))
        lanes.store(counts, (0,), lanes.interleaved(even, odd) * 999)
        return lanes.as_integer(ours > theirs)

    a, b = np.random.default_rng(0).integers(0, 256, (2, 32), np.uint8)
    counts = np.empty(32, np.uint16)
    assert compare(a, b, counts) == sum(1 << int(lane) for lane in np.flatnonzero(a > b))
    assert counts.tolist() == [999 * int(byte).bit_count() for byte in a ^ b]


@pytest.mark.parametrize("start", [-1, 3])
def test_bounds_checking_sees_the_first_and_the_last_lane(start):
    @njit(boundscheck=True)
    def clear(row, start):
        lanes.store(row, (start,), lanes.zeros(np.float32, 8))

    with pytest.raises(IndexError):
        clear(np.ones(20, np.float32)[5:15], start)
