import shutil

import cv2
import numpy as np
import pytest

from temporal_smoothing import InputError
from temporal_smoothing.robustness import truth_files
from temporal_smoothing.robustness.folders import find_scenes


def read_all(folder):
    return [list(scene.read(sorted(scene.with_truth))) for scene in find_scenes(folder)]


def test_a_sequence_gives_both_tasks_in_natural_order(sequence):
    flow, stereo = find_scenes(sequence)
    assert (flow.task, flow.name, flow.length, flow.with_truth) == ("flow", "walk", 4, {1, 2, 3})
    assert (stereo.task, stereo.with_truth, stereo.max_disparity) == ("stereo", {1, 2, 3, 4}, 15)
    (sample,) = flow.read([2])
    for image, stem in zip(sample.images, ("9", "10"), strict=True):
        assert np.array_equal(image, cv2.imread(str(sequence / "left" / f"{stem}.png")))


def test_without_a_mask_occlusions_follow_from_the_disparity(sequence):
    (sample,) = find_scenes(sequence)[1].read([1])
    assert np.flatnonzero(~sample.scored[25]).tolist() == [0, 1, 2, *range(44, 50)]


def test_a_mask_and_unknown_truth_are_not_scored(sequence):
    flow, mask = np.load(sequence / "flow" / "8.npy"), np.full((48, 100), 255, np.uint8)
    flow[0], flow[1, :, 1], mask[2], mask[3] = 1e10, np.nan, 0, 128
    np.save(sequence / "flow" / "8.npy", flow)
    (sequence / "flow_valid").mkdir()
    cv2.imwrite(str(sequence / "flow_valid" / "8.png"), mask)
    (sample,) = find_scenes(sequence)[0].read([1])
    assert not sample.scored[:4].any()
    assert sample.scored[4:].all()


def test_scenes_of_one_name_stay_apart(sequence, tmp_path):
    shutil.copytree(sequence, tmp_path / "night" / "walk")
    assert {scene.name for scene in find_scenes(tmp_path)} == {"walk", "night/walk"}


def test_flow_formats(tmp_path):
    flow = np.float32([[[1.5, -2.25], [-30, 4], [0, 0]]] * 2)
    cv2.writeOpticalFlow(str(tmp_path / "a.flo"), flow)
    assert np.array_equal(truth_files.read_flow(tmp_path / "a.flo"), flow)
    rgb = np.dstack([flow * 64 + 2**15, [[1, 1, 0]] * 2]).astype(np.uint16)
    cv2.imwrite(str(tmp_path / "a.png"), rgb[..., ::-1])
    flow[:, 2] = np.nan
    np.testing.assert_array_equal(truth_files.read_flow(tmp_path / "a.png"), flow)


def test_disparity_formats(tmp_path):
    bottom_up = np.array([[3, np.inf], [1.5, 20]], "<f4")
    (tmp_path / "a.pfm").write_bytes(b"Pf\n2 2\n-1\n" + bottom_up.tobytes())
    cv2.imwrite(str(tmp_path / "a.png"), np.uint16([[384, 5120], [768, 0]]))
    for name in ("a.pfm", "a.png"):
        disparity = truth_files.read_disparity(tmp_path / name)
        np.testing.assert_array_equal(disparity, [[1.5, 20], [3, np.nan]])


def swap(folder, name, write):
    (folder / name).with_suffix(".npy").unlink()
    write(folder / name)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda at: shutil.rmtree(at), "no folder"),
        (lambda at: shutil.rmtree(at / "left"), "has no scene"),
        (lambda at: (at / "right/9.png").unlink(), "9.png has no image of that name in right"),
        (lambda at: (at / "flow/9.npy").rename(at / "flow/x.npy"), "x.npy has no image"),
        (lambda at: (at / "left/9.png").write_bytes(b"text"), "9.png is no whole"),
        (lambda at: np.save(at / "flow/9", np.zeros((48, 99, 2))), "9.npy is 99x48"),
        (lambda at: np.save(at / "flow/9", np.zeros((2, 48, 100))), "rows x columns x"),
        (lambda at: np.save(at / "disparity/9", np.array([["a"]])), "no whole image of numbers"),
        (lambda at: swap(at, "flow/9.flo", lambda to: to.write_bytes(b"PIEH" * 9)), "whole .flo"),
        (
            lambda at: swap(at, "disparity/9.png", lambda to: shutil.copy(at / "left/9.png", to)),
            "8 bits and no scale",
        ),
    ],
)
def test_refuses_damaged_data(sequence, damage, cause):
    damage(sequence)
    with pytest.raises(InputError, match=cause):
        read_all(sequence)
