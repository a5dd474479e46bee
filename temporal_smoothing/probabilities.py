"""Evidence from rows x columns x classes of probabilities or logits."""

import numpy as np

from temporal_smoothing.belief import Evidence
from temporal_smoothing.compute import Workers, kernel
from temporal_smoothing.distributions import NO_CLASS, NO_EVIDENCE, classes_at, likeliest
from temporal_smoothing.errors import InputError
from temporal_smoothing.lane_math import (
    WIDTH,
    exp,
    filled,
    first,
    floats_at,
    larger,
    largest,
    total,
)
from temporal_smoothing.lanes import store_within, where
from temporal_smoothing.resample import read_only

SUM_TOLERANCE = 0.02  # above float16's rounding
RINGING = 0.25  # how far bicubic resizing takes probabilities out of 0..1
_EXACT = 1e-4  # sums this close to 1 are left as they are, which saves a copy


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
    values = read_only(values)
    labels, mass, lowest = _survey(values, whole, workers)
    least, most = float(mass.min()), float(mass.max())
    slack = rounding_slack(values)

    if lowest < 0 or not np.isfinite(least + most):
        return _repaired(values, workers)
    complete = least > 1 - slack
    blank = 1 / values.shape[2] if complete else 0.0
    if whole == 1 and most < 1 + _EXACT and (least > 1 - _EXACT or not complete):
        return Evidence(values, labels, blank)
    if most > 1 + slack and values.max() > whole * (1 + RINGING):
        raise _out_of_range(values.max())
    probabilities = np.empty(values.shape, np.float32)
    factors = 1 / (whole * (mass if complete else np.maximum(mass, 1)))
    workers.in_bands(_scale_rows, len(values), values, factors, probabilities)
    if complete and labels.max() == NO_CLASS:
        labels = labels_of(probabilities, workers)
    return Evidence(probabilities, labels, blank)


def labels_of(probabilities: np.ndarray, workers: Workers) -> np.ndarray:
    return _survey(read_only(probabilities), 1, workers)[0]


def _repaired(values: np.ndarray, workers: Workers) -> Evidence:
    """The slow way, for a frame with negative values, NaN or infinity."""
    known = np.isfinite(values).all(axis=2)
    good = values[known]
    if good.min(initial=0) < -RINGING or good.max(initial=0) > 1 + RINGING:
        raise _out_of_range(good.flat[abs(good - 0.5).argmax()])
    complete = good.sum(axis=1).min(initial=1) > 1 - SUM_TOLERANCE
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


def _survey(
    values: np.ndarray, whole: int, workers: Workers
) -> tuple[np.ndarray, np.ndarray, float]:
    """Each pixel's label and sum, and the lowest value if it is under 0."""
    labels, mass = np.empty(values.shape[:2], np.uint16), np.empty(values.shape[:2], np.float32)
    lowest = workers.in_bands(_survey_rows, len(values), values, np.float32(whole), labels, mass)
    return labels, mass, min(lowest)


@kernel
def _survey_rows(
    top: int, bottom: int, values: np.ndarray, whole: float, labels: np.ndarray, mass: np.ndarray
) -> float:
    classes, label, deepest = values.shape[2], 0, filled(0)
    for y in range(top, bottom):
        row = values[y].reshape(-1)
        for x in range(values.shape[1]):
            sums = filled(0)
            for k in range(0, classes, WIDTH):
                some = classes_at(row, x * classes, k, classes)
                sums, deepest = sums + some, larger(some * -1, deepest)
            summed = total(sums)
            mass[y, x] = summed / whole
            label = likeliest(row, x * classes, classes, label, whole, summed)
            labels[y, x] = label
    return -largest(deepest)


@kernel
def _scale_rows(
    top: int, bottom: int, values: np.ndarray, factors: np.ndarray, out: np.ndarray
) -> None:
    classes = values.shape[2]
    for y in range(top, bottom):
        row, scaled = values[y].reshape(-1), out[y].reshape(-1)
        for x in range(values.shape[1]):
            for start in range(x * classes, (x + 1) * classes, WIDTH):
                store_within(scaled, start, floats_at(row, start) * factors[y, x])


@kernel
def _softmax_rows(top: int, bottom: int, logits: np.ndarray, out: np.ndarray) -> None:
    """A pixel with NaN or plus infinity, or with only minus infinity, comes out as NaN."""
    classes = logits.shape[2]
    powers = np.empty(classes + WIDTH, np.float32)
    for y in range(top, bottom):
        row, probabilities = logits[y].reshape(-1), out[y].reshape(-1)
        for start in range(0, len(row), classes):
            peaks = absent = filled(-np.inf)
            for k in range(0, classes, WIDTH):
                peaks = larger(where(first(classes - k), floats_at(row, start + k), absent), peaks)
            peak, sums = largest(peaks), filled(0)
            for k in range(0, classes, WIDTH):
                power = where(first(classes - k), exp(floats_at(row, start + k) - peak), filled(0))
                store_within(powers, k, power)
                sums = sums + power
            scale = np.float32(1) / total(sums)
            for k in range(0, classes, WIDTH):
                store_within(probabilities, start + k, floats_at(powers, k) * scale)
