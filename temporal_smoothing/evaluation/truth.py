"""Ground truth from a folder: class ids, class colours or black-and-white masks."""

import logging
from collections.abc import Sequence
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from temporal_smoothing.classes import Classes
from temporal_smoothing.errors import InputError
from temporal_smoothing.evaluation.flicker import percent
from temporal_smoothing.motion.frame import Shape
from temporal_smoothing.recordings.frame_files import FrameFiles
from temporal_smoothing.recordings.recording import Recording

UNLABELLED = 65535

_UNLABELLED_NAMES = ("void", "unlabelled", "unlabeled", "ignore")
_ASPECT_TOLERANCE = 0.02

log = logging.getLogger(__name__)


class Truth:
    """`ignore` has the ids or names of classes that mean "not labelled"."""

    def __init__(
        self, folder: Path, recording: Recording, classes: Classes, ignore: Sequence[str] = ()
    ) -> None:
        self._folder, self._classes = folder, classes
        self._files = FrameFiles(folder, recording, colours=True)
        self._ignored = [_label_of(name, classes) for name in ignore] + [
            label for label, name in enumerate(classes.names) if name.lower() in _UNLABELLED_NAMES
        ]
        self.frames = sorted(self._files.by_index)
        self.frames_read = self._pixels = self._labelled = 0

    def read(self, index: int, shape: Shape, class_count: int) -> np.ndarray | None:
        """A frame's uint16 ids, if it has any. What is no class of the classifier is UNLABELLED."""
        array = self._files.read(index)
        if array is None or not class_count:
            return None
        file = self._files.by_index[index]
        ids = self._ids(array, file, class_count)
        labelled = (ids >= 0) & (ids < class_count) & ~np.isin(ids, self._ignored)
        self.frames_read += 1
        self._pixels += labelled.size
        self._labelled += int(np.count_nonzero(labelled))
        return _fitted(np.where(labelled, ids.astype(np.uint16), UNLABELLED), shape, file)

    @property
    def labelled(self) -> float:
        """The percentage of the pixels read so far that have a class."""
        return percent(self._labelled, self._pixels)

    def check_use(self) -> None:
        """Call at the end: truth in other ids or colours than the classifier's must not pass."""
        remedy = "check that its ids or colours are the classifier's, and give --classes"
        if not self._labelled:
            raise InputError(f"No pixel of {self._folder} could be scored: {remedy}.")
        if self.labelled < 50:
            log.warning("Only %.1f%% of %s has a class: %s.", self.labelled, self._folder, remedy)

    def _ids(self, array: np.ndarray, file: Path, class_count: int) -> np.ndarray:
        if array.dtype.kind not in "biu" or array.ndim not in (2, 3) or array.shape[2:] > (4,):
            raise InputError(
                f"{file} is {array.dtype} {array.shape}: save truth as whole class ids or colours."
            )
        if array.ndim == 3 and array.shape[2] >= 3:
            grey = bool((array[..., 1:3] == array[..., :1]).all())
            if self._classes.own_colours:
                ids = _ids_of_colours(array, self._classes)
                if not grey or (ids >= 0).sum() >= (array[..., 0] < class_count).sum():
                    return ids
            if not grey:
                raise InputError(f"{file} is in colours: give --classes a file with name,r,g,b.")
        ids = np.atleast_3d(array)[..., 0]
        return ids > 0 if class_count == 2 and self._are_masks else ids

    @cached_property
    def _are_masks(self) -> bool:
        """Whether 255 is the foreground. Beside any other id it means "unlabelled"."""
        arrays = (np.atleast_3d(np.asarray(self._files.read(at)))[..., 0] for at in self.frames)
        return all(((array == 0) | (array == 255)).all() for array in arrays)


def _label_of(name: str, classes: Classes) -> int:
    names = [known.lower() for known in classes.names]
    if name.lower() in names:
        return names.index(name.lower())
    if name.isdecimal():
        return int(name)
    nearest = "".join(f", such as {known!r}" for known in get_close_matches(name, names, 1, 0))
    raise InputError(f"There is no class {name!r} to ignore: give an id or a name{nearest}.")


def _ids_of_colours(picture: np.ndarray, classes: Classes) -> np.ndarray:
    """The class of each RGB pixel, or -1."""
    packing = np.array([65536, 256, 1])
    known, labels = np.unique(np.array(classes.colours) @ packing, return_index=True)
    if len(known) < len(classes):
        raise InputError("Two classes have one colour: give each its own, or save truth as ids.")
    packed = picture[..., :3] @ packing
    at = np.searchsorted(known, packed).clip(max=len(known) - 1)
    return np.where(known[at] == packed, labels[at], -1)


def _fitted(ids: np.ndarray, shape: Shape, file: Path) -> np.ndarray:
    if (
        not ids.size
        or abs(ids.shape[0] * shape[1] / ids.shape[1] / shape[0] - 1) > _ASPECT_TOLERANCE
    ):
        raise InputError(
            f"{file} is {ids.shape[1]}x{ids.shape[0]} and its frame is {shape[1]}x{shape[0]}: "
            "give truth of the same aspect ratio."
        )
    return cv2.resize(ids.astype(np.uint16), shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
