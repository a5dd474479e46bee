"""Tells probabilities, logits and labels apart, or refuses to guess."""

import numpy as np

from temporal_smoothing.errors import InputError
from temporal_smoothing.reading.probabilities import RINGING, SUM_TOLERANCE, rounding_slack

# A label image shows few classes at once, and no common data set has ids past 200.
_MOST_IDS_IN_VIEW = 64
_HIGHEST_USUAL_ID = 200


def guess_kind(
    values: np.ndarray, classes: int, unlabelled_id: int, ids_so_far: int
) -> tuple[str, bool]:
    """The kind of rows x columns x channels scores, and whether this frame settles it."""
    if values.dtype.kind == "f":
        with np.errstate(over="ignore", invalid="ignore"):  # huge values are logits, or refused
            return _guess_floats(values)
    channels = values.shape[2]
    if channels == 1 or (channels == 3 and _is_grey(values, classes)):
        return _guess_ids(values[..., 0], classes, unlabelled_id, ids_so_far)
    if values.dtype == np.uint8 and values.sum(axis=2).max() <= 255 * (1 + rounding_slack(values)):
        return "probabilities", bool(values.min() < values.max())
    raise _ambiguous(f"These {values.dtype} scores do not sum to 255 or less over the classes")


def _guess_floats(values: np.ndarray) -> tuple[str, bool]:
    if np.isneginf(values).any(axis=2).mean() > 0.5 and np.isfinite(values).any():
        return "logits", True  # the logarithm of probabilities that are often 0
    pixels = values[np.isfinite(values).all(axis=2)].astype(np.float32, copy=False)
    if pixels.size == 0:
        return "probabilities", False
    low, high, sums = pixels.min(), pixels.max(), pixels.sum(axis=1)
    if low == high == 0:
        return "probabilities", False
    if values.shape[2] > 1 and low > -RINGING and (abs(sums - 1) < SUM_TOLERANCE).all():
        return "probabilities", True
    if low < 0:
        rings = low > -RINGING and max(high, sums.max()) < 1 + RINGING
        return "probabilities" if rings else "logits", True
    if sums.max() < 1 + SUM_TOLERANCE:
        return "probabilities", True
    if high <= 1:
        raise _ambiguous(f"The scores lie in 0..1 but sum to as much as {sums.max():.2f}")
    if values.shape[2] == 1:
        raise _ambiguous(f"The scores are one float channel from {low:g} to {high:g}")
    if any(np.allclose(sums, whole, rtol=SUM_TOLERANCE) for whole in (100, 255)):
        raise _ambiguous(f"The float scores sum to {sums[0]:.0f}, where probabilities sum to 1")
    return "logits", True


def _guess_ids(
    image: np.ndarray, classes: int, unlabelled_id: int, ids_so_far: int
) -> tuple[str, bool]:
    if image.dtype != np.uint8:
        return "labels", True
    ids = np.flatnonzero(np.bincount(image.ravel()))
    labelled = ids[ids != unlabelled_id]
    if max(classes, ids_so_far + 1) <= 2 and ids.tolist() == [0, 255]:
        raise _ambiguous("The scores hold only 0 and 255, as a mask or as a class and 'unlabelled'")
    if labelled.max(initial=0) < (classes or _HIGHEST_USUAL_ID) and (
        classes or len(ids) <= _MOST_IDS_IN_VIEW
    ):
        return "labels", bool(classes > 2 and labelled.any())
    if classes > 2:
        return "labels", False
    if len(ids) > _MOST_IDS_IN_VIEW and _is_graded(image):
        return "probabilities", True
    raise _ambiguous(f"The scores are one uint8 channel with {len(ids)} values up to {ids[-1]}")


def _is_grey(values: np.ndarray, classes: int) -> bool:
    """Three equal channels are labels, unless they could be a blank frame of three classes."""
    blank = classes in (0, 3) and values.dtype == np.uint8 and values.min() == values.max() <= 85
    return bool(not blank and (values == values[..., :1]).all())


def _is_graded(image: np.ndarray) -> bool:
    """Probabilities change in small steps, while neighbouring ids are unrelated."""
    steps = abs(np.diff(image.astype(np.int16)))
    return bool(steps.any() and np.median(steps[steps > 0]) <= 16)


def _ambiguous(finding: str) -> InputError:
    return InputError(f"{finding}: set score_kind to probabilities, logits or labels.")
