import cv2
import numpy as np
import pytest

from temporal_smoothing.synthetic.parts import BALL, BOX, CYLINDER, FOLIAGE, Body, parts_of
from temporal_smoothing.synthetic.raster import FACES, SKY, rasterise

SIZE = (41, 30)
STEP = 0.01


def march(parts, poses, focal, perspective):
    """Step along each ray until it is inside a part."""
    row, column = np.indices(SIZE[::-1])
    x, y = (column - (SIZE[0] - 1) / 2) / focal, ((SIZE[1] - 1) / 2 - row) / focal
    depth, owners = np.full(x.shape, np.inf), np.full(x.shape, SKY)
    for z in np.arange(8, 0.2, -STEP):
        scale = z if perspective else 1
        points = np.dstack([x * scale, y * scale, np.full_like(x, z)])
        for index, (part, pose) in enumerate(zip(parts, poses, strict=True)):
            u, v, w = np.moveaxis((points - pose[:, 3]) @ pose[:, :3] / part["half"], 2, 0)
            width, length = (1 - taper * (v + 1) / 2 for taper in part["taper"])
            inside = {
                BOX: (abs(u) < width) & (abs(w) < length),
                CYLINDER: u**2 + w**2 < 1,
                BALL: u**2 + v**2 + w**2 < 1,
            }[part["shape"]] & (abs(v) < 1)
            depth[inside], owners[inside] = z, index
    return depth, owners


def one_part(shape, size, centre):
    body = Body("car", 0, 0)
    body.add(shape, (0, 0, 0), size, (1, 1, 1))
    return parts_of([body]), np.column_stack([np.eye(3), centre])[None]


@pytest.mark.parametrize(("focal", "perspective"), [(35.0, True), (8.0, False)])
def test_casting_agrees_with_marching(focal, perspective):
    rng = np.random.default_rng(0)
    body, poses = Body("car", 0, 0), []
    for shape in (BOX, BOX, CYLINDER, BALL):
        size, taper = tuple(rng.uniform(1, 2.5, 3)), tuple(rng.random(2))
        body.add(shape, (0, 0, 0), size, (1, 1, 1), taper=taper)
        centre = rng.uniform((-2, -1.5, 4), (2, 1.5, 6))
        poses.append(np.column_stack([cv2.Rodrigues(rng.normal(size=3))[0], centre]))
    parts, poses = parts_of([body]), np.array(poses)

    depth, surfaces = rasterise(parts, poses, SIZE, focal, perspective)
    naive_depth, owners = march(parts, poses, focal, perspective)
    assert set(np.unique(owners)) == {SKY, 0, 1, 2, 3}
    assert (surfaces // FACES == owners).mean() > 0.995
    assert np.isclose(depth, naive_depth, atol=STEP).mean() > 0.995


def test_a_floor_that_runs_behind_the_camera_has_its_true_depth():
    depth, _ = rasterise(*one_part(BOX, (400, 1, 400), (0, -2, 0)), SIZE, 35.0)
    below_horizon = np.arange(15)[:, None] + 0.5
    assert np.allclose(depth[15:], 1.5 * 35 / below_horizon, rtol=1e-4)
    assert np.isinf(depth[:15]).all()


def test_a_small_far_ball_keeps_its_outline():
    depth, _ = rasterise(*one_part(BALL, (0.1, 0.1, 0.1), (0, 0, 300)), SIZE, 60000.0)
    assert np.isfinite(depth).sum() == pytest.approx(np.pi * 10**2, rel=0.03)


def test_foliage_is_a_ball_with_holes():
    ball, foliage = (
        np.isfinite(rasterise(*one_part(shape, (3, 3, 3), (0, 0, 5)), SIZE, 35.0)[0])
        for shape in (BALL, FOLIAGE)
    )
    assert not foliage[~ball].any()
    assert 0.3 < foliage[ball].mean() < 0.8
