"""True flow and disparity from files, as float32 pixels with NaN where unknown."""

from pathlib import Path

import cv2
import numpy as np

from temporal_smoothing.errors import InputError
from temporal_smoothing.limits import check_size
from temporal_smoothing.recordings.frame_files import read_array

FLOW_SUFFIXES = (".flo", ".npy", ".png")
DISPARITY_SUFFIXES = (".pfm", ".npy", ".png")

_UNKNOWN = 1e9  # Middlebury marks unknown values with this or more
_FLO_TAG = b"PIEH"


def read_flow(file: Path) -> np.ndarray:
    suffix = file.suffix.lower()
    flow = _read_flo(file) if suffix == ".flo" else _read(file)
    if suffix == ".png":
        if flow.dtype != np.uint16 or flow.shape[2:] != (3,):
            raise InputError(f"{file} is no 16-bit flow image as in KITTI: save flow as .flo.")
        flow = np.where(flow[..., :1] > 0, flow[..., :0:-1] / 64 - 512, np.nan)
    if flow.shape[2:] != (2,):
        raise InputError(f"{file} has shape {flow.shape}: save flow as rows x columns x (x, y).")
    return _marked(flow)


def read_disparity(file: Path, png_scale: float | None = None) -> np.ndarray:
    """A PNG holds disparity times `png_scale`, and 0 for unknown. In 16 bits the default is 256."""
    disparity = _read(file)
    if file.suffix.lower() == ".png":
        if png_scale is None and disparity.dtype != np.uint16:
            raise InputError(
                f"{file} has 8 bits and no scale: save disparity as .pfm, .npy or 16-bit .png."
            )
        levels = np.atleast_3d(disparity)[..., 0]
        disparity = np.where(levels > 0, levels / (png_scale or 256), np.nan)
    if disparity.ndim != 2:
        raise InputError(f"{file} has shape {disparity.shape}: save disparity as rows x columns.")
    return _marked(np.where(disparity >= 0, disparity, np.nan))


def read_mask(file: Path) -> np.ndarray:
    """True where the file is white or 1. Middlebury's grey means occluded, and is False."""
    mask = np.atleast_3d(_read(file))[..., 0]
    return (mask == 1) | (mask >= 255)


def visible(disparity: np.ndarray) -> np.ndarray:
    """Where the right camera sees the point too: it is in view, and nothing nearer hides it."""
    lands = np.arange(disparity.shape[1]) - disparity
    later = np.pad(lands[:, 1:], ((0, 0), (0, 1)), constant_values=np.inf)
    return (lands >= 0) & (lands < np.fmin.accumulate(later[:, ::-1], axis=1)[:, ::-1])


def _marked(truth: np.ndarray) -> np.ndarray:
    return np.where(abs(truth.astype(float)) < _UNKNOWN, truth, np.nan).astype(np.float32)


def _read(file: Path) -> np.ndarray:
    array: np.ndarray | None
    if file.suffix.lower() == ".npy":
        array = read_array(file)
    else:
        try:
            array = cv2.imdecode(np.fromfile(file, np.uint8), cv2.IMREAD_UNCHANGED)
        except cv2.error:
            array = None
    if array is None or array.dtype.kind not in "buif" or array.ndim < 2 or not array.size:
        raise InputError(f"{file} is no whole image of numbers: replace or remove it.")
    check_size(f"truth {file}", *array.shape[:2])
    return array


def _read_flo(file: Path) -> np.ndarray:
    # Not cv2.readOpticalFlow, which allocates whatever a damaged header asks for.
    header = np.fromfile(file, "<u4", 3)
    if len(header) == 3 and header[0].tobytes() == _FLO_TAG:
        _, columns, rows = header.tolist()
        if file.stat().st_size == header.nbytes + 8 * rows * columns:
            check_size(f"truth {file}", rows, columns)
            return np.fromfile(file, "<f4", offset=header.nbytes).reshape(rows, columns, 2)
    raise InputError(f"{file} is no whole .flo file: replace or remove it.")
