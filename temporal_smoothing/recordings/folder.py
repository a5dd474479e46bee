"""A folder with one file for each frame."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

import cv2
import numpy as np

from temporal_smoothing.errors import InputError
from temporal_smoothing.messages.compressed import whole_picture
from temporal_smoothing.messages.contrast import ContrastWindow
from temporal_smoothing.recordings.recording import DEFAULT_RATE, RecordedFrame, Recording

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm")


def open_folder(folder: Path, rate: float | None = None) -> Recording:
    files = files_by_stem(folder, IMAGE_SUFFIXES)
    hertz = rate or DEFAULT_RATE

    def frames() -> Iterator[RecordedFrame]:
        window = ContrastWindow()
        for index, (stem, file) in enumerate(files.items()):
            yield RecordedFrame(read_image(file, window), index / hertz, index, file_stem=stem)

    return Recording(folder, hertz, len(files), frames, tuple(files))


def files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """The visible files with one of these endings in any letter case, with 2 before 10."""
    endings = tuple(suffixes)
    files = [
        path
        for path in folder.iterdir()
        if path.name.lower().endswith(endings) and path.name[0] != "." and not path.is_dir()
    ]
    return sorted(files, key=_natural_order)


def files_by_stem(folder: Path, suffixes: Collection[str]) -> dict[str, Path]:
    """Like `files_in`, for a folder that must hold one file for each of some frames."""
    files: dict[str, Path] = {}
    for file in files_in(folder, suffixes):
        if (first := files.setdefault(file.stem, file)) != file:
            raise InputError(f"{first} and {file.name} are the same frame: remove one of them.")
    if not files:
        raise InputError(f"{folder} has no {', '.join(suffixes)} files: name the folder that does.")
    return files


def read_image(file: Path, window: ContrastWindow | None = None) -> np.ndarray:
    """As uint8 BGR. Pass one window for all 16-bit frames of a camera, to scale them alike."""
    flags = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH
    image = whole_picture(file.read_bytes(), f"image {file}", flags)
    if image is None:
        raise InputError(f"{file} is no whole 8- or 16-bit image: replace or remove it.")
    return image if image.dtype == np.uint8 else (window or ContrastWindow()).to_8_bits(image)


def _natural_order(path: Path) -> tuple[list[str | float], str]:
    # Stems such as 12.5 and 12.25 are seconds, whose fractions do not sort as whole numbers.
    pieces = re.split(r"((?<![\d.])\d+\.\d+$|\d+)", path.stem.lower())
    return [
        (float(piece) if "." in piece else int(piece)) if index % 2 else piece
        for index, piece in enumerate(pieces)
    ], path.name
