"""Evidence from an image of class ids.

Only the ids that the stream has shown get a channel: a scene holds few of 150 classes.
"""

import numpy as np

from temporal_smoothing.belief import Evidence
from temporal_smoothing.errors import InputError
from temporal_smoothing.kernels.distributions import NO_CLASS, NO_EVIDENCE
from temporal_smoothing.limits import MAX_CLASSES, check_scores_size


def from_labels(
    values: np.ndarray, classes: int, unlabelled_id: int, seen: tuple[int, ...]
) -> tuple[Evidence, tuple[int, ...]]:
    """The evidence and each channel's id, which begin with `seen`. `classes` may be 0."""
    image = _one_channel(values)
    known = np.isfinite(image) if image.dtype.kind == "f" else None
    if known is not None:
        image = _whole_numbers(np.where(known, image, -1))
    limit = classes or MAX_CLASSES
    # From here on 0 is "unlabelled", and the rest are ids plus 1.
    slots = np.clip(image, np.float32(-1), np.float32(limit)).astype(np.int16) + 1
    if unlabelled_id != 255 or classes <= 255:  # else 255 is a class like any other
        slots[image == unlabelled_id] = 0
    slots[image == 65535] = 0
    present = np.flatnonzero(np.bincount(slots.ravel())[1:]).tolist()
    if limit in present:
        raise InputError(
            f"The label image has id {image[slots > limit].max():g}, but ids end at {limit - 1}: "
            "correct classes, or set unlabelled_id to it."
        )
    ids = (*seen, *sorted(set(present) - set(seen))) or (0,)
    check_scores_size(image.shape, len(ids))

    channels = np.full(limit + 1, len(ids), np.uint16)
    channels[np.add(ids, 1)] = range(len(ids))
    labels = channels.take(slots)
    probabilities = np.eye(len(ids) + 1, len(ids), dtype=np.float32).take(labels, axis=0)
    labels[labels == len(ids)] = NO_CLASS
    if known is not None:
        labels[~known] = NO_EVIDENCE
    return Evidence(probabilities, labels, blank=0.0), ids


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
