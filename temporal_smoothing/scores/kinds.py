"""Tells probabilities, logits and labels apart, or refuses to guess."""

import numpy as np

from temporal_smoothing.errors import InputError
from temporal_smoothing.scores.levels import Levels
from temporal_smoothing.scores.probabilities import RINGING, SUM_TOLERANCE, rounding_slack

# A label image shows few classes at once, and no common data set has ids past 200.
_MOST_IDS_IN_VIEW = 64
_HIGHEST_USUAL_ID = 200
_MOST_IDS_IN_ORDER = 24  # that could lie side by side as stripes
_MOST_IN_SUBSET = 8  # classes; networks with more often give logits that are all negative
_NEARLY_NOTHING = 0.01


def guess_kind(
    values: np.ndarray, classes: int, unlabelled_id: int, ids_so_far: int
) -> tuple[str, bool]:
    """The kind of rows x columns x channels scores, and whether this frame settles it."""
    if values.dtype.kind == "f":
        with np.errstate(over="ignore", invalid="ignore"):  # huge values are logits, or refused
            return _guess_floats(values)
    channels = values.shape[2]
    if channels == 1 or (channels == 3 and _is_grey(values, classes)):
        kind, settled = _guess_ids(values[..., 0], classes, unlabelled_id, ids_so_far)
        if kind == "labels" or (channels == 1 and values.dtype == np.uint8):
            return kind, settled
        raise InputError(
            f"The scores are graded like a probability, in {channels} x {values.dtype}: send that "
            "as one channel of uint8 or floats, or set score_kind to labels."
        )
    return _guess_shares(values)


def _guess_shares(values: np.ndarray) -> tuple[str, bool]:
    sums = values.sum(axis=2)
    if values.dtype != np.uint8 or sums.max() > 255 * (1 + rounding_slack(values)):
        raise _ambiguous(f"These {values.dtype} scores do not sum to 255 or less over the classes")
    varied = bool(values.min() < values.max())
    if varied and ((sums == 1).all() or _add_up_to(100, sums, values.shape[2])):
        raise InputError(
            f"Each pixel's uint8 scores sum to about {sums.max()}: scale them to sum to 255, or "
            "set score_kind to probabilities if they are only some of the classes."
        )
    return "probabilities", varied


def _guess_floats(values: np.ndarray) -> tuple[str, bool]:
    if values.shape[2] == 1 and -np.inf < (peak := values.max()) <= 0 and values.min() < -RINGING:
        if peak > -_NEARLY_NOTHING:
            raise _logarithms("the foreground, since they rise to 0 and no further")
        return "logits", False  # with nothing in view, a logit and a logarithm agree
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
    if high <= 0 and 1 < values.shape[2] <= _MOST_IN_SUBSET and _lack_a_share(np.exp(pixels)):
        raise _logarithms("only some classes")
    if low < 0:
        rings = low > -RINGING and max(high, sums.max()) < 1 + RINGING
        if rings and -low > RINGING * high + _NEARLY_NOTHING:
            raise _ambiguous(f"The scores only reach from {low:.2f} to {high:.2f}")
        return "probabilities" if rings else "logits", True
    if sums.max() < 1 + SUM_TOLERANCE:
        return "probabilities", True
    if high <= 1:
        raise _ambiguous(f"The scores lie in 0..1 but sum to as much as {sums.max():.2f}")
    if values.shape[2] == 1:
        raise _ambiguous(f"The scores are one float channel from {low:g} to {high:g}")
    if any(_add_up_to(whole, sums, values.shape[2]) for whole in (100, 255)):
        raise _ambiguous(f"The float scores sum to {sums[0]:.0f}, where probabilities sum to 1")
    return "logits", True


def _guess_ids(
    image: np.ndarray, classes: int, unlabelled_id: int, ids_so_far: int
) -> tuple[str, bool]:
    if classes > 2:  # so this is no foreground map
        return "labels", bool(image.any())
    is_wide = image.dtype != np.uint8
    # Every id outside 0..254 becomes 255.
    levels = Levels.of(image.astype(np.int32).clip(-1, 255).astype(np.uint8) if is_wide else image)
    ids, count = levels.values, len(levels.values)
    highest = ids[ids != unlabelled_id].max(initial=0)
    ambiguous = _ambiguous(f"The scores are one channel with {count} values up to {ids[-1]}")

    if levels.are_graded and not (is_wide and levels.are_even):
        many = count > _MOST_IDS_IN_ORDER
        if count > _MOST_IDS_IN_VIEW or (not levels.are_even and (many or 0 < classes <= highest)):
            return "probabilities", True
        is_striped = levels.are_even and levels.are_solid and not many
        if not is_striped and highest >= ids_so_far:
            raise ambiguous
    if ids_so_far < 2 and ids.tolist() == [0, 255] and image.max() == 255:
        raise _ambiguous("The scores hold only 0 and 255, as a mask or as a class and 'unlabelled'")
    if is_wide:
        return "labels", count > 1
    if highest >= (classes or _HIGHEST_USUAL_ID) or count > _MOST_IDS_IN_VIEW:
        raise ambiguous
    return "labels", levels.are_regions


def _add_up_to(whole: int, sums: np.ndarray, channels: int) -> bool:
    """Allowing for each channel having been cut to a whole number."""
    shortfall = min(channels, whole / 4)
    return bool(whole - shortfall <= sums.min() and sums.max() <= whole + shortfall / 2)


def _lack_a_share(probabilities: np.ndarray) -> bool:
    sums = probabilities.sum(axis=1)
    return bool(sums.min() < 0.5 and sums.max() < 1 + SUM_TOLERANCE)


def _is_grey(values: np.ndarray, classes: int) -> bool:
    """Three equal channels are labels, unless they could be a blank frame of three classes."""
    blank = classes in (0, 3) and values.dtype == np.uint8 and values.min() == values.max() <= 85
    return bool(not blank and (values == values[..., :1]).all())


def _logarithms(of: str) -> InputError:
    return InputError(
        f"The scores could be log-probabilities of {of}: send those as probabilities, "
        "or set score_kind to logits."
    )


def _ambiguous(finding: str) -> InputError:
    return InputError(f"{finding}: set score_kind to probabilities, logits or labels.")
