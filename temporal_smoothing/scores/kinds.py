"""What scores mean under `score_kind: auto`: probabilities, logits or labels.

The rules are exact, and whatever could be read two ways is refused.
"""

from typing import NamedTuple

import cv2
import numpy as np

from temporal_smoothing.errors import InputError
from temporal_smoothing.scores.probabilities import RINGING, SUM_TOLERANCE, rounding_slack

_MOST_IN_SUBSET = 8  # classes; networks with more often give logits that are all negative
_NEARLY_NOTHING = 0.01
_MOST_COLOURS, _DARKEST_COLOUR = 16, 64  # of a mask that could pass for three probabilities
_FEWEST_LEVELS = 32  # of a graded map
_BEYOND_CHANCE = 4.5  # standard deviations of the correlation between unrelated values


class Kind(NamedTuple):
    name: str
    settled: bool  # a blank frame settles nothing, since it fits several kinds


def kind_of(values: np.ndarray, classes: int) -> Kind:
    """Of rows x columns x channels. `classes` is 0 where the user named none."""
    if values.dtype.kind == "f":
        with np.errstate(over="ignore", invalid="ignore"):  # huge values are logits, or refused
            return _kind_of_floats(values)
    if values.shape[2] == 1 or (values.shape[2] == 3 and _is_grey(values, classes)):
        return _kind_of_ids(values[..., 0], classes)
    return _kind_of_bytes(values, classes)


def check_not_graded(ids: np.ndarray) -> None:
    """Refuse a foreground map that is being read as labels.

    Its values form dozens of thin contours, and each lies beside contours of about its own value.
    A class has solid regions, or at least an id that says nothing of its neighbours' ids.
    """
    ids, near = ids.astype(np.uint16), np.ones((3, 3), np.uint8)
    is_thin = np.bincount(ids.ravel()) > 0
    is_thin[ids[cv2.erode(ids, near) == cv2.dilate(ids, near)]] = False
    if len(thin := np.flatnonzero(is_thin)) < _FEWEST_LEVELS:
        return
    pairs = np.hstack([_borders(ids), _borders(ids.T)])
    own, other = np.hstack([pairs, pairs[::-1]])
    neighbours = np.bincount(own, other)[thin] / np.bincount(own)[thin]
    correlation = np.corrcoef(thin, neighbours)[0, 1] if neighbours.std() else 0
    if correlation > _BEYOND_CHANCE / np.sqrt(len(thin)):
        raise InputError(
            "The scores are one channel of integers, which means labels, but they are graded like "
            "a foreground map: set score_kind to probabilities (for 0..255) or to labels."
        )


def _borders(ids: np.ndarray) -> np.ndarray:
    """The two values at each place where a row changes."""
    changes = ids[:, 1:] != ids[:, :-1]
    return np.array([ids[:, 1:][changes], ids[:, :-1][changes]])


def _kind_of_ids(ids: np.ndarray, classes: int) -> Kind:
    zeros, full = np.count_nonzero(ids == 0), np.count_nonzero(ids == 255)
    if zeros + full < ids.size or classes > 2:
        return Kind("labels", True)
    if zeros and full:
        raise _ambiguous("The scores hold only 0 and 255, as a mask or as a class and 'unlabelled'")
    return Kind("labels", False)


def _kind_of_bytes(values: np.ndarray, classes: int) -> Kind:
    sums, slack = values.sum(axis=2), rounding_slack(values)
    if values.dtype != np.uint8 or sums.max() > 255 * (1 + slack):
        raise _ambiguous(f"These {values.dtype} scores do not sum to 255 or less over the classes")
    if values.min() == values.max():
        return Kind("probabilities", False)
    if (sums == 1).all() or _add_up_to(100, sums, values.shape[2]):
        raise InputError(
            f"Each pixel's uint8 scores sum to about {sums.max()}: scale them to sum to 255, or "
            "set score_kind to probabilities if they are only some of the classes."
        )
    if classes != 3 and sums.min() < 255 * (1 - slack) and _could_be_colours(values):
        raise InputError(
            "The scores look like a coloured mask: send class ids in one channel, or set "
            "score_kind to probabilities if they are three classes' probabilities."
        )
    return Kind("probabilities", True)


def _kind_of_floats(values: np.ndarray) -> Kind:
    channels, finite = values.shape[2], np.isfinite(values)
    pixels = values[finite.all(axis=2)].astype(np.float32, copy=False)
    if pixels.size == 0 and finite.any() and np.isneginf(values).any():
        return Kind("logits", True)  # logarithms, with a probability of 0 in every pixel
    if not pixels.any():
        return Kind("probabilities", False)

    low, high, sums = pixels.min(), pixels.max(), pixels.sum(axis=1)
    if channels > 1 and low > -RINGING and (abs(sums - 1) < SUM_TOLERANCE).all():
        return Kind("probabilities", True)
    if low < 0:
        return _kind_with_negatives(pixels)
    if sums.max() < 1 + SUM_TOLERANCE:
        return Kind("probabilities", True)
    if high <= 1:
        raise _ambiguous(f"The scores lie in 0..1 but sum to as much as {sums.max():.2f}")
    if channels == 1:
        raise _ambiguous(f"The scores are one float channel from {low:g} to {high:g}")
    if any(_add_up_to(whole, sums, channels) for whole in (100, 255)):
        raise _ambiguous(f"The float scores sum to {sums[0]:.0f}, where probabilities sum to 1")
    return Kind("logits", True)


def _kind_with_negatives(pixels: np.ndarray) -> Kind:
    """Logits, unless they are the overshoot of resized probabilities or could be logarithms."""
    low, high, channels = pixels.min(), pixels.max(), pixels.shape[1]
    if high <= 0 and channels == 1 and low < -RINGING:
        if high > -_NEARLY_NOTHING:
            raise _logarithms("the foreground, since they rise to 0 and no further")
        return Kind("logits", False)  # with nothing in view, a logit and a logarithm agree
    if high <= 0 and 1 < channels <= _MOST_IN_SUBSET:
        shares = np.exp(pixels).sum(axis=1)
        if shares.min() < 0.5 and shares.max() < 1 + SUM_TOLERANCE:
            raise _logarithms("only some classes")
    if low <= -RINGING or max(high, pixels.sum(axis=1).max()) >= 1 + RINGING:
        return Kind("logits", True)
    if -low > RINGING * high + _NEARLY_NOTHING:
        raise _ambiguous(f"The scores only reach from {low:.2f} to {high:.2f}")
    return Kind("probabilities", True)


def _add_up_to(whole: int, sums: np.ndarray, channels: int) -> bool:
    """Allowing for each channel having been cut to a whole number."""
    shortfall = min(channels, whole / 4)
    return bool(whole - shortfall <= sums.min() and sums.max() <= whole + shortfall / 2)


def _could_be_colours(values: np.ndarray) -> bool:
    if values.shape[2] != 3 or values.min() > 0 or values.max() < _DARKEST_COLOUR:
        return False
    return len(np.unique(values @ np.array([1, 2**8, 2**16]))) <= _MOST_COLOURS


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
