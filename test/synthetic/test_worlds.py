from itertools import pairwise

import numpy as np
import pytest

from temporal_smoothing.synthetic import CLASSES, Drive
from temporal_smoothing.synthetic.parts import poses_at

SIZE = (96, 72)


@pytest.fixture(scope="module", params=["indoor", "off_road"])
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def drives(kind):
    """Five minutes of each, which is about a lap or more."""
    return [getattr(Drive, kind)(seed, SIZE, frames=30, rate=0.1) for seed in range(4)]


def distance_to_nearest_part(world, time):
    """From the camera to the box around each part, which is never more than the true distance."""
    parts = world.parts
    poses = poses_at(parts, world.route.places(parts, time, time), time)
    camera = world.route.camera(time, SIZE).pose[:, 3]
    own = np.einsum("nij,ni->nj", poses[:, :, :3], camera - poses[:, :, 3])
    return np.linalg.norm(np.maximum(abs(own) - parts["half"], 0), axis=1).min()


def test_every_class_occurs(drives):
    counts = sum(
        np.bincount(frame.labels.ravel(), minlength=len(CLASSES))
        for drive in drives
        for frame in drive
    )
    assert (counts / counts.sum()).min() > 0.0005


def test_the_camera_touches_nothing(drives):
    for drive in drives:
        times = np.arange(0, 200, 2.0)
        assert min(distance_to_nearest_part(drive.world, time) for time in times) > 0.2


def test_the_robot_stops_and_turns_without_jumps(drives):
    for drive in drives:
        tour, step = drive.world.route, 0.25
        times = np.arange(0, 2 * tour.course.lap / tour.speed, step)
        poses = np.array([tour.camera(time, SIZE).pose for time in times])
        speeds = np.linalg.norm(np.diff(poses[:, ::2, 3], axis=0), axis=1) / step
        yaws = np.arctan2(poses[:, 0, 2], poses[:, 2, 2])
        assert poses[-1, 2, 3] - poses[0, 2, 3] > tour.length
        assert speeds.max() < 2 * tour.speed
        assert 0.05 < (speeds == 0).mean() < 0.5
        assert np.ptp(yaws) > 0.5
        assert np.abs(np.diff(yaws)).max() < 1


def test_a_building_is_closed():
    """Where many doorways line up, a pixel or two can see past the last room."""
    for seed in range(4):
        assert max(np.isinf(frame.depth).sum() for frame in Drive.indoor(seed, SIZE, 30, 0.1)) < 3


def test_seeds_differ_and_each_repeats(kind, drives):
    assert not any(np.array_equal(a.labels(0), b.labels(0)) for a, b in pairwise(drives))
    assert np.array_equal(getattr(Drive, kind)(0, SIZE).image(0), drives[0].image(0))


def test_a_street_seed_keeps_its_world():
    """The shipped classifier and metric were fitted on these. The light is the last thing drawn."""
    world = Drive.varied(1).world
    assert (len(world.parts), world.light.visibility) == (7288, pytest.approx(61.239312))
    assert len(Drive().world.parts) == 6269
