"""Evidence from rows x columns x classes of probabilities or logits."""

from functools import partial

import numpy as np

from temporal_smoothing.belief import Evidence
from temporal_smoothing.errors import InputError
from temporal_smoothing.kernels.compute import Workers, inlined, lean_kernel
from temporal_smoothing.kernels.distributions import NO_EVIDENCE, classes_at, likeliest
from temporal_smoothing.kernels.lane_math import (
    WIDTH,
    Real,
    exp,
    filled,
    first,
    floats_at,
    larger,
    largest,
    total,
)
from temporal_smoothing.kernels.lanes import store_within, where
from temporal_smoothing.kernels.resample import read_only

SUM_TOLERANCE = 0.02  # above float16's rounding
RINGING = 0.25  # how far bicubic resizing takes probabilities out of 0..1
_EXACT = 1e-4  # sums this close to 1 are left as they are


def rounding_slack(values: np.ndarray) -> float:
    """How far from 1 the sum of a pixel's probabilities may be by rounding alone."""
    steps = values.shape[2] / 255 if values.dtype == np.uint8 else 0
    return min(max(steps, SUM_TOLERANCE), 0.5)


def from_logits(values: np.ndarray, workers: Workers) -> Evidence:
    logits = _float32(values)
    if logits.shape[2] == 1:  # a sigmoid is the softmax against 0
        logits = np.dstack([np.zeros_like(logits), logits])
    probabilities = np.empty(logits.shape, np.float32)
    workers.in_bands(_softmax_rows, len(logits), read_only(logits), probabilities)
    return from_probabilities(probabilities, workers)


def from_probabilities(values: np.ndarray, workers: Workers) -> Evidence:
    """Sums under 1 are kept, unless rounding explains every one of them."""
    whole = 255 if values.dtype == np.uint8 else 1
    values = values if whole == 255 else _float32(values)
    if values.shape[2] == 1:
        values = np.dstack([whole - values, values])
    values, even, slack = read_only(values), 1 / values.shape[2], rounding_slack(values)

    if whole == 1:
        labels = np.empty(values.shape[:2], np.uint16)
        lowest, error = np.transpose(workers.in_bands(_survey_rows, len(values), values, labels))
        if lowest.min() < 0 or not np.isfinite(error).all():
            return _repaired(values, workers)
        if error.max() < _EXACT:  # as most streams are, which saves a copy
            return Evidence(values, labels, even)
        if values.max() > 1 + RINGING:
            raise _out_of_range(values.max())

    probabilities, labels = (
        np.empty(values.shape, np.float32),
        np.empty(values.shape[:2], np.uint16),
    )
    rescale = partial(workers.in_bands, _rescale_rows, len(values), values, probabilities, labels)
    if min(rescale(np.float32(_EXACT))) > (1 - slack) * whole:
        return Evidence(probabilities, labels, even)
    rescale(np.float32(whole))
    return Evidence(probabilities, labels, 0.0)


def labels_of(probabilities: np.ndarray, workers: Workers) -> np.ndarray:
    labels = np.empty(probabilities.shape[:2], np.uint16)
    workers.in_bands(_label_rows, len(labels), read_only(probabilities), labels)
    return labels


def _repaired(values: np.ndarray, workers: Workers) -> Evidence:
    """The slow way, for a frame with negative values, NaN or infinity."""
    known = np.isfinite(values).all(axis=2)
    good = values[known]
    if good.min(initial=0) < -RINGING or good.max(initial=0) > 1 + RINGING:
        raise _out_of_range(good.flat[abs(good - 0.5).argmax()])
    complete = len(good) and good.sum(axis=1).min(initial=1) > 1 - SUM_TOLERANCE
    blank = 1 / values.shape[2] if complete else 0
    legal = np.where(known[..., None], np.maximum(values, 0), np.float32(blank))
    evidence = from_probabilities(legal, workers)
    evidence.labels[~known] = NO_EVIDENCE
    return evidence


def _out_of_range(value: float) -> InputError:
    return InputError(
        f"This stream's scores are read as probabilities, but one is {value:g}: "
        "scale them to 0..1, or set score_kind to logits."
    )


def _float32(values: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):  # too large a value becomes infinite: no evidence
        return values.astype(np.float32, copy=False)


@lean_kernel
def _label_rows(top: int, bottom: int, probabilities: np.ndarray, labels: np.ndarray) -> None:
    classes, label = probabilities.shape[2], 0
    for y in range(top, bottom):
        row = probabilities[y].reshape(-1)
        for x in range(labels.shape[1]):
            label = labels[y, x] = likeliest(row, x * classes, classes, label)


@lean_kernel
def _survey_rows(
    top: int, bottom: int, values: np.ndarray, labels: np.ndarray
) -> tuple[Real, Real]:
    """Fill `labels`. Return the lowest value under 0, and the largest error in a sum.

    Eight pixels are summed at once, which takes no shuffling. NaN or infinity shows in that error.
    """
    classes = values.shape[2]
    deepest, error, everything = filled(0), np.float32(0), np.float32(0)
    for y in range(top, bottom):
        row = values[y].reshape(-1)
        for start in range(0, len(row), WIDTH * classes):
            sums, end = filled(0), min(start + WIDTH * classes, len(row))
            for at in range(start, end, WIDTH):
                some = floats_at(row, at)
                sums, deepest = sums + some, larger(some * -1, deepest)
            gap = abs(total(sums) - np.float32(end - start) / np.float32(classes))
            error, everything = max(error, gap), everything + gap
        _label_rows(y, y + 1, values, labels)
    return -largest(deepest), error if np.isfinite(everything) else everything


@lean_kernel
def _rescale_rows(
    top: int, bottom: int, values: np.ndarray, out: np.ndarray, labels: np.ndarray, whole: Real
) -> Real:
    """Divide each pixel by its sum, or by `whole` if that is more. Return the least sum."""
    classes, least = values.shape[2], np.float32(np.inf)
    for y in range(top, bottom):
        row, scaled = values[y].reshape(-1), out[y].reshape(-1)
        for start in range(0, len(row), classes):
            mass = _mass(row, start, classes)
            least, factor = min(least, mass), np.float32(1) / max(mass, whole)
            for at in range(start, start + classes, WIDTH):
                store_within(scaled, at, floats_at(row, at) * factor)
        _label_rows(y, y + 1, out, labels)
    return least


@inlined
def _mass(row: np.ndarray, start: int, classes: int) -> Real:
    whole_lanes = (classes - 1) // WIDTH * WIDTH
    sums = classes_at(row, start, whole_lanes, classes)
    for k in range(0, whole_lanes, WIDTH):
        sums = sums + floats_at(row, start + k)
    return total(sums)


@lean_kernel
def _softmax_rows(top: int, bottom: int, logits: np.ndarray, out: np.ndarray) -> None:
    """A pixel with NaN or plus infinity, or with only minus infinity, comes out as NaN."""
    classes = logits.shape[2]
    for y in range(top, bottom):
        row, probabilities = logits[y].reshape(-1), out[y].reshape(-1)
        for start in range(0, len(row), classes):
            peaks = absent = filled(-np.inf)
            for k in range(0, classes, WIDTH):
                peaks = larger(where(first(classes - k), floats_at(row, start + k), absent), peaks)
            peak, sums = largest(peaks), filled(0)
            for k in range(0, classes, WIDTH):
                power = where(first(classes - k), exp(floats_at(row, start + k) - peak), filled(0))
                store_within(probabilities, start + k, power)
                sums = sums + power
            scale = np.float32(1) / total(sums)
            for k in range(0, classes, WIDTH):
                store_within(probabilities, start + k, floats_at(probabilities, start + k) * scale)
