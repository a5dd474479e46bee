"""A folder of arrays that belong to a recording's frames: stored scores, or ground truth."""

import logging
import zlib
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np
from PIL import Image

from temporal_smoothing.errors import InputError
from temporal_smoothing.limits import MAX_SCORES, check_size
from temporal_smoothing.recordings.folder import files_by_stem
from temporal_smoothing.recordings.frame_matching import matched
from temporal_smoothing.recordings.recording import Recording, frame_name

_ARRAY_NAMES = ("scores", "probabilities", "logits")
_UNREADABLE = (
    *(OSError, ValueError, EOFError, SyntaxError, MemoryError),
    *(BadZipFile, zlib.error, Image.DecompressionBombError),
)

log = logging.getLogger(__name__)


class FrameFiles:
    def __init__(self, folder: Path, recording: Recording, colours: bool = False) -> None:
        """With `colours`, a PNG of several channels is read as it is, in RGB order."""
        self._colours = colours
        files = files_by_stem(folder, (".npy", ".npz", ".png"))
        stems = matched(list(files), recording)
        if not stems:
            example = recording.file_stems[0] if recording.file_stems else frame_name(0)
            raise InputError(
                f"The {len(files)} files in {folder} do not match the {recording.frame_count} "
                f"frames of {recording.path}: name each after its frame, such as {example}."
            )
        self.by_index = {index: files.pop(stem) for index, stem in stems.items()}
        if files and len(stems) < recording.frame_count:
            notice = "%d files in %s are named after no frame of %s, and are not used, such as %s."
            log.warning(notice, len(files), folder, recording.path, next(iter(files.values())).name)

    def read(self, index: int) -> np.ndarray | None:
        """The array of the frame with this index, if it has one."""
        file = self.by_index.get(index)
        return read_array(file, self._colours) if file else None


def read_array(file: Path, colours: bool = False) -> np.ndarray:
    suffix = file.suffix.lower()
    try:
        if suffix == ".png":
            return _read_png(file, colours)
        return _read_npy(file) if suffix == ".npy" else _read_npz(file)
    except _UNREADABLE as error:
        raise InputError(f"{file} cannot be used: {str(error).rstrip('.')}.") from None


def _read_png(file: Path, colours: bool) -> np.ndarray:
    with Image.open(file) as image:  # OpenCV would turn a palette's class ids into colours
        check_size("image", image.height, image.width)
        pixels = np.asarray(image)
    if pixels.ndim == 2:
        return pixels.astype(np.uint8) if pixels.dtype == bool else pixels
    if pixels.shape[2] > 2 and colours:
        return pixels
    if pixels.shape[2] > 2 and (pixels[..., 1:3] != pixels[..., :1]).any():
        raise InputError("it is a coloured picture; save class ids, as grey levels or a palette")
    return pixels[..., 0]


def _read_npy(file: Path) -> np.ndarray:
    _check_bytes(file.stat().st_size)
    with file.open("rb") as stream:
        return np.lib.format.read_array(stream)


def _read_npz(file: Path) -> np.ndarray:
    with ZipFile(file) as archive:
        _check_bytes(sum(entry.file_size for entry in archive.infolist()))
    with np.load(file) as arrays:
        names = [name for name in arrays if name in _ARRAY_NAMES or len(arrays) == 1]
        if len(names) != 1:
            raise InputError(f"it holds {arrays.files}; keep one array, or name one 'scores'")
        return np.asarray(arrays[names[0]])


def _check_bytes(size: int) -> None:
    if size > 4 * MAX_SCORES:
        raise InputError(f"it is past the limit of {4 * MAX_SCORES} bytes; save a coarser grid")
