import cv2
import numpy as np
import pytest

from temporal_smoothing import InputError
from temporal_smoothing.synthetic import CLASSES, Drive
from temporal_smoothing.synthetic.parts import STREET_LENGTH

SIZE = (240, 180)


@pytest.fixture(scope="module")
def calm():
    return Drive(size=SIZE)


@pytest.fixture(
    scope="module",
    params=[
        "calm 0",
        *(f"varied {seed}" for seed in (1, 2, 3, 5, 8)),
        *(f"{kind} {seed}" for kind in ("indoor", "off_road") for seed in (0, 1, 2)),
    ],
)
def drive(request, calm):
    kind, seed = request.param.split()
    return calm if kind == "calm" else getattr(Drive, kind)(int(seed), SIZE)


def warp(image, flow, interpolation=cv2.INTER_LINEAR):
    y, x = np.indices(flow.shape[:2], np.float32)
    return cv2.remap(image, x + flow[..., 0], y + flow[..., 1], interpolation)


def points_of(frame):
    """Each pixel's point in the world. The sky is put far away."""
    y, x = np.indices(frame.depth.shape)
    rays = np.dstack([x, y, np.ones_like(x)]) @ np.linalg.inv(frame.intrinsics).T
    points = rays * np.minimum(frame.depth, 1e6)[..., None]
    return points @ frame.pose[:3, :3].T + frame.pose[:3, 3]


def residual(image, other, flow, valid):
    """The mean difference in grey levels, once the change of exposure is taken out."""
    here, there = image[valid].astype(float), warp(other, flow)[valid].astype(float)
    return np.abs(here - there * here.mean() / there.mean()).mean()


def assert_aligns(image, other, flow, valid):
    """The flow explains the other image, and does so better than if it were half a pixel off."""
    assert valid.mean() > 0.4
    best = residual(image, other, flow, valid)
    assert best < 9
    for offset in np.float32([(0.5, 0), (-0.5, 0), (0, 0.5), (0, -0.5)]):
        assert best < residual(image, other, flow + offset, valid)


def test_flow_reproduces_the_next_image(drive):
    frame = drive[30]
    assert_aligns(frame.left, drive.image(31), frame.flow, frame.flow_valid)


def test_disparity_reproduces_the_right_image(drive):
    frame = drive[30]
    flow = np.dstack([-frame.disparity, np.zeros_like(frame.disparity)])
    assert_aligns(frame.left, frame.right, flow, frame.disparity_valid)


def test_labels_travel_with_the_flow_in_every_class(drive):
    frame = drive[30]
    kept = warp(drive.labels(31), frame.flow, cv2.INTER_NEAREST) == frame.labels
    for label in np.flatnonzero(np.bincount(frame.labels[frame.flow_valid]) > 100):
        assert kept[frame.flow_valid & (frame.labels == label)].mean() > 0.9, CLASSES[label]


def test_backward_flow_undoes_the_flow(drive):
    frame = drive[30]
    round_trip = np.linalg.norm(frame.flow + warp(drive[31].backward_flow, frame.flow), axis=2)
    assert np.quantile(round_trip[frame.flow_valid], 0.85) < 0.1


def test_objects_cover_their_classes_and_each_has_one_class(drive):
    frame = drive[30]
    assert frame.objects.dtype == np.uint16
    classes = [CLASSES.index(name) for name in ("car", "pedestrian", "cyclist")]
    assert np.array_equal(frame.objects > 0, np.isin(frame.labels, classes))
    ids = np.unique(frame.objects)[1:]
    assert len(ids) > 0
    assert all(len(np.unique(frame.labels[frame.objects == id_])) == 1 for id_ in ids)


def test_objects_keep_their_ids_along_the_flow(drive):
    frame = drive[30]
    kept = warp(drive[31].objects, frame.flow, cv2.INTER_NEAREST) == frame.objects
    assert kept[frame.flow_valid & (frame.objects > 0)].mean() > 0.9


def test_an_id_belongs_to_one_whole_object(calm):
    frame = calm[30]
    points = points_of(frame)
    cars = np.unique(frame.objects[frame.labels == CLASSES.index("car")])
    sizes = np.array([np.ptp(points[frame.objects == car], axis=0) for car in cars])
    assert len(cars) > 3
    assert (sizes.max(axis=0) > (1.6, 1.2, 3.0)).all()
    assert (sizes.max(axis=0) < (2.4, 2.2, 5.1)).all()


def test_depth_intrinsics_and_poses_give_the_flow_of_what_stands_still(drive):
    frame, following = drive[30], drive[31]
    still = np.isin(frame.labels, [CLASSES.index(name) for name in ("building", "road", "pole")])
    still &= frame.flow_valid
    world_to_next = np.linalg.inv(following.pose)
    seen = points_of(frame)[still] @ world_to_next[:3, :3].T + world_to_next[:3, 3]
    pixels = (seen / seen[:, 2:]) @ following.intrinsics.T
    flow = pixels[:, :2] - np.argwhere(still)[:, ::-1]
    # Not all: the dark patch under a car is road, and moves with the car.
    assert (np.linalg.norm(flow - frame.flow[still], axis=1) < 0.01).mean() > 0.9


def test_the_road_lies_at_height_zero_below_a_right_handed_camera(drive):
    frame = drive[30]
    assert np.abs(points_of(frame)[frame.labels == CLASSES.index("road"), 1]).max() < 0.03
    assert frame.pose[1, 3] < -0.25  # y points down
    assert np.linalg.det(frame.pose) == pytest.approx(1)


def test_depth_agrees_with_disparity_and_is_infinite_in_the_sky(calm):
    frame = calm[30]
    assert np.allclose(frame.intrinsics[0, 0] * 0.3 / frame.depth, frame.disparity)
    assert np.array_equal(np.isinf(frame.depth), frame.labels == CLASSES.index("sky"))


def test_occluded_pixels_are_not_valid(calm):
    frame = calm[30]
    in_view = warp(np.ones(SIZE[::-1], np.float32), frame.flow) == 1
    hidden = residual(frame.left, calm.image(31), frame.flow, in_view & ~frame.flow_valid)
    assert hidden > 3 * residual(frame.left, calm.image(31), frame.flow, frame.flow_valid)
    assert not frame.flow_valid[-1].any()  # the nearest road leaves the view


def test_the_calm_drive_shows_every_class_within_the_stated_disparity(calm):
    frames = list(calm)
    assert len(frames) == len(calm) == 100
    assert set(np.unique([frame.labels for frame in frames])) == set(range(len(CLASSES)))
    assert max(frame.disparity.max() for frame in frames) * 640 / SIZE[0] < 64


def test_a_frame_depends_only_on_the_seed_and_its_index(calm):
    assert np.array_equal(Drive(size=SIZE, frames=8).image(-1), calm.image(7))
    assert not np.array_equal(Drive(seed=1, size=SIZE).labels(7), calm.labels(7))


def test_the_rate_samples_the_same_motion(calm):
    assert np.array_equal(Drive(size=SIZE, rate=30).labels(20), calm.labels(10))


def test_the_street_never_ends():
    drive = Drive(size=SIZE, frames=10**6)
    lap = round(STREET_LENGTH / drive.world.route.speed * drive.rate)
    frame = drive[3 * lap]
    assert (frame.labels == CLASSES.index("building")).mean() > 0.05
    assert_aligns(frame.left, drive.image(3 * lap + 1), frame.flow, frame.flow_valid)


@pytest.mark.parametrize("size", [(1, 1), (33, 71)])
def test_any_size_renders(size):
    frame = Drive.varied(4, size)[0]
    assert frame.left.shape == frame.right.shape == (size[1], size[0], 3)
    assert frame.flow_valid.shape == frame.labels.shape == size[::-1]
    assert np.isfinite(frame.flow).all()


@pytest.mark.parametrize(
    "arguments",
    [{"size": (0, 9)}, {"size": (9000, 9)}, {"frames": 0}, {"rate": np.nan}, {"seed": -1}],
)
def test_impossible_drives_are_refused(arguments):
    with pytest.raises(InputError, match="Cannot render"):
        Drive(**arguments)


def test_there_is_no_frame_past_the_end(calm):
    with pytest.raises(IndexError):
        calm[100]
