"""Results as files, one for each frame."""

from pathlib import Path

import cv2
import numpy as np

from temporal_smoothing.recordings.smoothing import Smoothed


def write_files(folder: Path, frame: Smoothed, probabilities: bool) -> None:
    # OpenCV's own imwrite does not say why it failed, such as that the disk is full.
    _, png = cv2.imencode(".png", frame.result.labels)
    _file(folder / "labels", f"{frame.shot.name}.png").write_bytes(png.tobytes())
    if probabilities and frame.shot.scores is not None:
        file = _file(folder / "probabilities", f"{frame.shot.name}.npy")
        np.save(file, frame.result.grid_probabilities)


def _file(folder: Path, name: str) -> Path:
    folder.mkdir(exist_ok=True)
    return folder / name
