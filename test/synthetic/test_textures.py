import numpy as np
import pytest

from temporal_smoothing.synthetic.textures import SIDE, Texture, look_up, make_textures

FACADE = int(Texture.FACADE_A)


@pytest.fixture(scope="module")
def textures():
    return make_textures(np.random.default_rng(0), grain=1.0)


@pytest.mark.parametrize(("columns", "rows"), [(1, 1), (8, 1), (2, 32), (SIDE, SIDE)])
@pytest.mark.parametrize("repeat", [0, -3])
def test_a_look_up_is_the_mean_of_the_texels_under_its_footprint(textures, columns, rows, repeat):
    left, bottom = 70 // columns * columns, 100 // rows * rows
    texels = textures[FACADE, SIDE:, SIDE:][bottom : bottom + rows, left : left + columns]
    u, v = (left + columns / 2) / SIDE + repeat, (bottom + rows / 2) / SIDE + repeat
    found = look_up(textures, FACADE, u, v, columns / SIDE, rows / SIDE)
    assert found == pytest.approx(texels.mean(axis=(0, 1), dtype=float), abs=1e-4)


def test_a_texture_changes_smoothly_with_distance(textures):
    footprints = np.geomspace(0.5 / SIDE, 2, 2000)
    gains = [look_up(textures, FACADE, 0.3, 0.3, size, size)[0] for size in footprints]
    assert np.ptp(gains) > 0.3
    assert np.abs(np.diff(gains)).max() < 0.01
