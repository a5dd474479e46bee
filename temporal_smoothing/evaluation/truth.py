"""Ground truth from a folder: class ids, class colours or black-and-white masks."""

import logging
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from temporal_smoothing.classes import Classes
from temporal_smoothing.errors import InputError
from temporal_smoothing.evaluation.flicker import percent
from temporal_smoothing.evaluation.id_check import IdCheck, Mismatch
from temporal_smoothing.limits import MAX_CLASSES
from temporal_smoothing.recordings.frame_files import FrameFiles
from temporal_smoothing.recordings.recording import Recording

UNLABELLED = 65535

_UNLABELLED_NAMES = ("void", "unlabelled", "unlabeled", "ignore")
_ASPECT_TOLERANCE = 0.02

log = logging.getLogger(__name__)


class Truth:
    def __init__(
        self,
        folder: Path,
        recording: Recording,
        classes: Classes,
        ignore: Sequence[str] = (),
        offset: int | None = None,
    ) -> None:
        """`ignore` has the ids or names of classes that mean "not labelled".

        `offset` is added to the files' ids. Giving one, even 0, vouches for the result.
        """
        self._folder, self._classes, self._offset = folder, classes, offset
        self._files = FrameFiles(folder, recording, colours=True)
        self._ignored = [classes.id_of(name) for name in ignore] + [
            label for label, name in enumerate(classes.names) if name.lower() in _UNLABELLED_NAMES
        ]
        self._id_check = IdCheck()
        self.frames = sorted(self._files.by_index)
        self.frames_read = self._pixels = self._labelled = 0

    def read(
        self, index: int, predicted: np.ndarray, class_count: int, is_complete: bool = True
    ) -> np.ndarray | None:
        """A frame's uint16 ids on the grid of the classifier's labels, if the frame has truth.

        Ids from `class_count` up are UNLABELLED, unless that count may be incomplete.
        """
        array = self._files.read(index)
        if array is None:
            return None
        file = self._files.by_index[index]
        ids = self._ids(array, file, class_count if is_complete else max(class_count, 2))
        is_class = (ids >= 0) & (ids < MAX_CLASSES) & ~np.isin(ids, self._ignored)
        ids = _fitted(np.where(is_class, ids, UNLABELLED), predicted.shape, file)
        self._id_check.add(ids, predicted)
        if is_complete:
            ids[ids >= class_count] = UNLABELLED
        self.frames_read += 1
        self._pixels += ids.size
        self._labelled += int(np.count_nonzero(ids != UNLABELLED))
        return ids

    @property
    def labelled(self) -> float:
        """The percentage of the pixels read so far that have a class."""
        return percent(self._labelled, self._pixels)

    def check_ids(self) -> None:
        """Call after the last frame. It refuses truth in other ids than the classifier's."""
        if self._offset is None and (mismatch := self._id_check.mismatch()):
            if mismatch.dominant:
                raise InputError(self._described(mismatch))
            log.warning("%s", self._described(mismatch))
        remedy = "check that its ids or colours are the classifier's, and give --classes"
        if not self._labelled:
            raise InputError(f"No pixel of {self._folder} could be scored: {remedy}.")
        if self.labelled < 50:
            log.warning("Only %.1f%% of %s has a class: %s.", self.labelled, self._folder, remedy)

    def _described(self, mismatch: Mismatch) -> str:
        pairs = list(mismatch.labels.items())[:4]
        examples = ", ".join(f"{true} is its {predicted}" for true, predicted in pairs)
        offsets = {predicted - true for true, predicted in pairs}
        is_shifted = mismatch.dominant and len(offsets) == 1
        remedy = f"Give --truth-offset {offsets.pop()}" if is_shifted else "Renumber the truth"
        return (
            f"The ids in {self._folder} seem {'shifted against' if is_shifted else 'not to be'} "
            f"the classifier's: {examples}. {remedy}, or give --truth-offset 0 if they are right."
        )

    def _ids(self, array: np.ndarray, file: Path, class_count: int) -> np.ndarray:
        """Negative where there is no class."""
        if array.dtype.kind not in "biu" or array.ndim not in (2, 3) or array.shape[2:] > (4,):
            raise InputError(
                f"{file} is {array.dtype} {array.shape}: save truth as whole class ids or colours."
            )
        if array.ndim == 3 and array.shape[2] >= 3:
            grey = bool((array[..., 1:3] == array[..., :1]).all())
            if self._classes.own_colours:
                ids = _ids_of_colours(array, self._classes)
                # A grey picture may hold ids, or only grey classes. Take what explains more of it.
                if not grey or (ids >= 0).sum() >= (array[..., 0] < class_count).sum():
                    return ids
            if not grey:
                raise InputError(f"{file} is in colours: give --classes a file with name,r,g,b.")
        ids = np.atleast_3d(array)[..., 0].astype(np.int64)
        if class_count == 2 and self._are_masks:
            return np.minimum(ids, 1)
        unlabelled = (ids < 0) | ((ids == 255) & (class_count <= 255))
        return np.where(unlabelled, -1, ids + (self._offset or 0))

    @cached_property
    def _are_masks(self) -> bool:
        """Whether the files hold only 0 and 255, so that 255 is the foreground."""
        arrays = (np.atleast_3d(np.asarray(self._files.read(at)))[..., 0] for at in self.frames)
        return all(((array == 0) | (array == 255)).all() for array in arrays)


def _ids_of_colours(picture: np.ndarray, classes: Classes) -> np.ndarray:
    """The class of each RGB pixel, or -1."""
    packing = np.array([65536, 256, 1])
    known, labels = np.unique(np.array(classes.colours) @ packing, return_index=True)
    if len(known) < len(classes):
        raise InputError("Two classes have one colour: give each its own, or save truth as ids.")
    packed = picture[..., :3] @ packing
    at = np.searchsorted(known, packed).clip(max=len(known) - 1)
    return np.where(known[at] == packed, labels[at], -1)


def _fitted(ids: np.ndarray, shape: tuple[int, ...], file: Path) -> np.ndarray:
    if (
        not ids.size
        or abs(ids.shape[0] * shape[1] / ids.shape[1] / shape[0] - 1) > _ASPECT_TOLERANCE
    ):
        raise InputError(
            f"{file} is {ids.shape[1]}x{ids.shape[0]} and its frame is {shape[1]}x{shape[0]}: "
            "give truth of the same aspect ratio."
        )
    return cv2.resize(ids.astype(np.uint16), shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
