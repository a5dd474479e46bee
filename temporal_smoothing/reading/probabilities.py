"""Evidence from rows x columns x classes of probabilities or logits."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from temporal_smoothing.belief import Evidence
from temporal_smoothing.errors import InputError
from temporal_smoothing.kernels.compute import inlined, lean_kernel
from temporal_smoothing.kernels.distributions import NO_EVIDENCE
from temporal_smoothing.kernels.lane_math import (
    WIDTH,
    Floats,
    Real,
    exp,
    filled,
    first,
    larger,
    largest,
    least,
    smaller,
    total,
)
from temporal_smoothing.kernels.lanes import scratch, where
from temporal_smoothing.kernels.resample import read_only
from temporal_smoothing.kernels.tiles import (
    Tile,
    label_tile,
    padded,
    plane,
    read_tile,
    scale_tile,
    set_plane,
    write_tile,
)
from temporal_smoothing.kernels.workers import Workers, bands_for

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
    probabilities, labels = np.empty(logits.shape, np.float32), _no_labels(logits)
    if not np.isfinite(_in_bands(workers, _softmax_rows, logits, probabilities, labels)).all():
        return _repaired(probabilities, workers)
    return Evidence(probabilities, labels, 1 / logits.shape[2])


def from_probabilities(values: np.ndarray, workers: Workers) -> Evidence:
    """Sums under 1 are kept, unless rounding explains every one of them."""
    whole = 255 if values.dtype == np.uint8 else 1
    values = values if whole == 255 else _float32(values)
    if values.shape[2] == 1:
        values = np.dstack([whole - values, values])
    values, even, slack = read_only(values), 1 / values.shape[2], rounding_slack(values)
    labels = _no_labels(values)

    if whole == 1:
        lowest, error = np.transpose(_in_bands(workers, _survey_rows, values, labels))
        if lowest.min() < 0 or not np.isfinite(error).all():
            return _repaired(values, workers)
        if error.max() < _EXACT:  # as most streams are, which saves a copy
            return Evidence(values, labels, even)
        if values.max() > 1 + RINGING:
            raise _out_of_range(values.max())

    probabilities = np.empty(values.shape, np.float32)
    rescale = partial(_in_bands, workers, _rescale_rows, values, probabilities, labels)
    if min(rescale(np.float32(_EXACT))) > (1 - slack) * whole:
        return Evidence(probabilities, labels, even)
    rescale(np.float32(whole))
    return Evidence(probabilities, labels, 0.0)


def labels_of(probabilities: np.ndarray, workers: Workers) -> np.ndarray:
    labels = _no_labels(probabilities)
    _in_bands(workers, _survey_rows, probabilities, labels)
    return labels


def _no_labels(values: np.ndarray) -> np.ndarray:
    return np.empty(values.shape[:2], np.uint16)


def _in_bands(workers: Workers, job: Callable[..., Any], values: np.ndarray, *rest: Any) -> Any:
    return workers.in_bands(job, len(values), read_only(values), *rest, each=bands_for(values))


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
def _survey_rows(
    top: int, bottom: int, values: np.ndarray, labels: np.ndarray
) -> tuple[Real, Real]:
    """Fill `labels`. Return the lowest value under 0, and the largest error in a sum.

    NaN or infinity shows in that error.
    """
    _, columns, classes = values.shape
    tile, flat = scratch(WIDTH * padded(classes)), values.reshape(-1)
    lowest = errors = everything = filled(0)
    for y in range(top, bottom):
        for x in range(0, columns, WIDTH):
            read_tile(flat, y * columns + x, classes, tile)
            sums = label_tile(tile, classes, labels[y], x)[1]
            gaps = where(first(columns - x), sums - 1, filled(0))
            errors, everything = larger(larger(gaps, gaps * -1), errors), everything + gaps
            for k in range(classes):
                lowest = smaller(plane(tile, k), lowest)
    return least(lowest), largest(errors) if np.isfinite(total(everything)) else np.float32(np.nan)


@lean_kernel
def _rescale_rows(
    top: int, bottom: int, values: np.ndarray, out: np.ndarray, labels: np.ndarray, whole: Real
) -> Real:
    """Divide each pixel by its sum, or by `whole` if that is more. Return the least sum."""
    _, columns, classes = values.shape
    tile, flat, lowest = scratch(WIDTH * padded(classes)), values.reshape(-1), filled(np.inf)
    for y in range(top, bottom):
        for x in range(0, columns, WIDTH):
            read_tile(flat, y * columns + x, classes, tile)
            sums = filled(0)
            for k in range(classes):
                sums = sums + plane(tile, k)
            lowest = smaller(where(first(columns - x), sums, lowest), lowest)
            _store_divided(tile, larger(sums, filled(whole)), out[y], labels[y], x)
    return least(lowest)


@lean_kernel
def _softmax_rows(
    top: int, bottom: int, logits: np.ndarray, out: np.ndarray, labels: np.ndarray
) -> Real:
    """NaN, plus infinity or only minus infinity makes a pixel NaN, and the result too."""
    _, columns, classes = logits.shape
    tile, flat, everything = scratch(WIDTH * padded(classes)), logits.reshape(-1), filled(0)
    for y in range(top, bottom):
        for x in range(0, columns, WIDTH):
            read_tile(flat, y * columns + x, classes, tile)
            peaks, sums = filled(-np.inf), filled(0)
            for k in range(classes):
                peaks = larger(plane(tile, k), peaks)
            for k in range(classes):
                powers = exp(plane(tile, k) - peaks)
                set_plane(tile, k, powers)
                sums = sums + powers
            everything = everything + sums
            _store_divided(tile, sums, out[y], labels[y], x)
    return total(everything)


@inlined
def _store_divided(tile: Tile, sums: Floats, row: np.ndarray, labels: np.ndarray, x: int) -> None:
    classes = row.shape[1]
    scale_tile(tile, classes, filled(1) / sums)
    label_tile(tile, classes, labels, x)
    write_tile(tile, classes, row.reshape(-1), x)
