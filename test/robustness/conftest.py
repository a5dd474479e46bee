import cv2
import numpy as np
import pytest
from naive_robustness import stereo_pair


@pytest.fixture
def sequence(tmp_path):
    """Four frames of a camera that tilts by a row a frame, with true flow and disparity."""
    folder, (left, right, disparity) = tmp_path / "walk", stereo_pair(rows=52, columns=100)
    for name in ("left", "right", "flow", "disparity"):
        (folder / name).mkdir(parents=True)
    for index, stem in enumerate(("8", "9", "10", "11")):
        rows = slice(index, index + 48)
        cv2.imwrite(str(folder / "left" / f"{stem}.png"), left[rows])
        cv2.imwrite(str(folder / "right" / f"{stem}.png"), right[rows])
        np.save(folder / "disparity" / stem, disparity[rows])
        np.save(folder / "flow" / stem, np.broadcast_to(np.float32([0, -1]), (48, 100, 2)))
    return folder
