"""Results as files, one for each frame."""

from io import BytesIO
from pathlib import Path

import cv2
import numpy as np

from temporal_smoothing.recordings.smoothing import Smoothed


def write_files(folder: Path, smoothed: Smoothed, probabilities: bool) -> None:
    # Each file is encoded in memory first. When OpenCV or NumPy write a file themselves, they do
    # not say why that failed, such as that the disk is full.
    name, result = smoothed.frame.name, smoothed.result
    _write(folder / "labels" / f"{name}.png", cv2.imencode(".png", result.labels)[1].data)
    if probabilities and smoothed.frame.scores is not None:
        encoded = BytesIO()
        np.save(encoded, result.grid_probabilities)
        _write(folder / "probabilities" / f"{name}.npy", encoded.getbuffer())


def _write(file: Path, content: memoryview) -> None:
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(content)
