import numpy as np
import pytest
from messages.made import PICTURE

from temporal_smoothing.messages.contrast import ContrastWindow

GREY = PICTURE[..., 0].astype(np.uint16)


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
def test_any_depth_gives_the_same_picture(bits):
    assert np.array_equal(ContrastWindow().to_8_bits(GREY << (bits - 8)), GREY)


def test_a_thermal_range_keeps_its_detail_despite_dead_pixels():
    thermal = GREY // 2 + 29000
    thermal[0, 0], thermal[7, 7] = 0, 65535
    large = np.pad(thermal, ((0, 200), (0, 200)), mode="edge")
    shown = ContrastWindow().to_8_bits(large)[:48, :64]
    assert np.ptp((shown - (GREY // 2).astype(int))[8:]) == 0


def test_the_window_holds_still_until_the_scene_leaves_it():
    window = ContrastWindow()
    first = window.to_8_bits(GREY // 2 + 29000)
    assert np.array_equal(window.to_8_bits(GREY // 2 + 29010), first + 10)
    assert np.array_equal(window.to_8_bits(GREY // 2 + 40000), first)
