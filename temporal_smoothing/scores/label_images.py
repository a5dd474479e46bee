"""Evidence from an image of class ids.

Only the ids that the stream has shown get a channel: a scene holds few of 150 classes.
"""

import numpy as np

from temporal_smoothing.errors import InputError
from temporal_smoothing.history.belief import Evidence
from temporal_smoothing.kernels.compute import lean_kernel
from temporal_smoothing.kernels.distributions import NO_CLASS, NO_EVIDENCE
from temporal_smoothing.kernels.memory import flattened, row_in
from temporal_smoothing.kernels.workers import Block, Workers
from temporal_smoothing.limits import MAX_CLASSES, check_scores_size

_UNKNOWN, _UNLABELLED, _FIRST_ID = range(3)  # so that id -1 falls on "unlabelled"


def from_labels(
    values: np.ndarray, classes: int, unlabelled_id: int, seen: tuple[int, ...], workers: Workers
) -> tuple[Evidence, tuple[int, ...]]:
    """The evidence and each channel's id, which begin with `seen`. `classes` may be 0."""
    image, limit = _one_channel(values), classes or MAX_CLASSES
    slots = _slots(image, unlabelled_id)
    occupied = np.zeros(_FIRST_ID + MAX_CLASSES + 1, np.uint8)
    _mark(slots, occupied)
    present = set(np.flatnonzero(occupied[_FIRST_ID:]).tolist())
    # Where ids go past 255, the default "unlabelled" is a class like any other.
    is_class = unlabelled_id == 255 and max([classes - 1, *seen, *present - {255}]) >= 255
    if not is_class and unlabelled_id < MAX_CLASSES:
        present.discard(unlabelled_id)
    if beyond := [id_ for id_ in present if id_ >= limit]:
        raise InputError(
            f"The label image has id {image[slots == _FIRST_ID + max(beyond)].max():g}, but ids "
            f"end at {limit - 1}: correct classes, set unlabelled_id to it, or set score_kind to "
            "probabilities if this is a foreground map."
        )
    ids = (*seen, *sorted(present - set(seen))) or (0,)
    check_scores_size(image.shape, len(ids))

    channels = np.full(len(occupied), NO_CLASS, np.uint16)
    channels[_UNKNOWN] = NO_EVIDENCE
    channels[[_FIRST_ID + id_ for id_ in present]] = [ids.index(id_) for id_ in present]
    probabilities = workers.empty((*image.shape, len(ids)))
    labels = workers.empty(image.shape, np.uint16)
    workers.cover(_one_hot, probabilities.shape, slots, channels, probabilities, labels)
    return Evidence(probabilities, labels, 0.0, bool(occupied[_UNKNOWN])), ids


def _slots(image: np.ndarray, unlabelled_id: int) -> np.ndarray:
    """Each pixel's place in a short table. Ids past the limit share the last one."""
    if image.dtype == np.uint8:
        return np.add(image, _FIRST_ID, dtype=np.int16, order="C")
    known = np.isfinite(image)
    if image.dtype.kind == "f":
        image = _whole_numbers(np.where(known, image, -1))
    slots = (
        np.clip(image, np.float32(-1), np.float32(MAX_CLASSES)).astype(np.int16, "C") + _FIRST_ID
    )
    if unlabelled_id >= MAX_CLASSES:
        slots[image == np.float32(unlabelled_id)] = _UNLABELLED
    slots[image == np.float32(65535)] = _UNLABELLED
    slots[~known] = _UNKNOWN
    return slots


def _one_channel(values: np.ndarray) -> np.ndarray:
    if values.shape[2] > 1 and not (values.shape[2] == 3 and (values == values[..., :1]).all()):
        raise InputError(
            f"Labels come in one channel or three equal ones, and these have {values.shape[2]} "
            "that differ: send class ids, or set score_kind to probabilities or logits."
        )
    return values[..., 0]


def _whole_numbers(image: np.ndarray) -> np.ndarray:
    if (image % 1).any():
        raise InputError(
            "The labels are not whole numbers: set score_kind to probabilities or logits."
        )
    return image


@lean_kernel
def _mark(slots: np.ndarray, occupied: np.ndarray) -> None:
    for slot in flattened(slots):
        occupied[np.uint16(slot)] = True


@lean_kernel
def _one_hot(
    block: Block, slots: np.ndarray, channels: np.ndarray, out: np.ndarray, labels: np.ndarray
) -> None:
    classes = out.shape[2]
    for y in range(block.top, block.bottom):
        row = row_in(block, out, y)
        for at in range(np.uint64(block.left * classes), np.uint64(len(row))):
            row[at] = 0
        for x in range(block.left, block.right):
            labels[y, x] = label = channels[np.uint16(slots[y, x])]
            if label < classes:
                out[y, x, label] = 1
