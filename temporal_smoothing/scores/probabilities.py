"""Evidence from rows x columns x classes of probabilities or logits."""

from dataclasses import replace
from functools import partial
from math import isfinite
from typing import Any

import numpy as np

from temporal_smoothing.errors import InputError
from temporal_smoothing.history.belief import Evidence
from temporal_smoothing.kernels.compute import inlined, lean_kernel
from temporal_smoothing.kernels.distributions import NO_EVIDENCE
from temporal_smoothing.kernels.lane_math import (
    WIDTH,
    Floats,
    exp,
    filled,
    first,
    larger,
    largest,
    least,
    smaller,
    total,
)
from temporal_smoothing.kernels.lanes import where
from temporal_smoothing.kernels.memory import flattened, row_in, scratch
from temporal_smoothing.kernels.resample import read_only
from temporal_smoothing.kernels.tiles import (
    Tile,
    fetch_ahead,
    label_tile,
    padded,
    plane,
    read_tile,
    scale_tile,
    set_plane,
    write_tile,
)
from temporal_smoothing.kernels.workers import Block, Workers

SUM_TOLERANCE = 0.02  # above float16's rounding
RINGING = 0.25  # how far bicubic resizing takes probabilities out of 0..1
_EXACT = 1e-4  # sums this close to 1 are left as they are
_NEARLY_ZERO = 1e-4
_ILLEGAL, _INEXACT = range(2)


def rounding_slack(values: np.ndarray) -> float:
    """How far from 1 the sum of a pixel's probabilities may be by rounding alone."""
    steps = values.shape[2] / 255 if values.dtype == np.uint8 else 0
    return min(max(steps, SUM_TOLERANCE), 0.5)


def from_logits(values: np.ndarray, workers: Workers) -> Evidence:
    logits = _float32(values)
    if logits.shape[2] == 1:  # a sigmoid is the softmax against 0
        logits = np.dstack([np.zeros_like(logits), logits])
    probabilities, labels = workers.empty(logits.shape), workers.empty(logits.shape[:2], np.uint16)
    if _findings(workers, _softmax, logits, probabilities, labels)[_ILLEGAL]:
        return _repaired(np.asarray(probabilities), workers)
    return Evidence(probabilities, labels, 1 / logits.shape[2])


def from_probabilities(values: np.ndarray, workers: Workers) -> Evidence:
    """Sums under 1 are kept, unless rounding explains every one of them."""
    whole = 255 if values.dtype == np.uint8 else 1
    values = values if whole == 255 else _float32(values)
    if values.shape[2] == 1:
        values = np.dstack([whole - values, values])
    placed, even = workers.placed(read_only(values)), 1 / values.shape[2]
    labels = workers.empty(values.shape[:2], np.uint16)

    if whole == 1:
        illegal, inexact = _findings(workers, _survey, placed, labels)
        if illegal:
            return _repaired(values, workers)
        if not inexact:  # as most streams are, which saves a copy
            return Evidence(placed, labels, even)
        if values.max() > 1 + RINGING:
            raise _out_of_range(values.max())

    probabilities, enough = workers.empty(values.shape), (1 - rounding_slack(values)) * whole
    rescale = partial(_findings, workers, _rescale, placed, probabilities, labels, enough)
    if not rescale(_NEARLY_ZERO)[_INEXACT]:  # so each pixel is divided by its own sum
        return Evidence(probabilities, labels, even)
    rescale(float(whole))
    return Evidence(probabilities, labels, 0.0)


def labels_of(probabilities: np.ndarray, workers: Workers) -> np.ndarray:
    labels = workers.empty(probabilities.shape[:2], np.uint16)
    _findings(workers, _survey, probabilities, labels)
    return labels


def _findings(workers: Workers, kernel: Any, values: np.ndarray, *arguments: Any) -> np.ndarray:
    """Whether the kernel found any pixel illegal, and any inexact."""
    findings = workers.placed(np.zeros(2, np.uint8))
    workers.cover(kernel, values.shape, read_only(values), *arguments, findings)
    return np.asarray(findings)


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
    labels = np.where(known, evidence.labels, np.uint16(NO_EVIDENCE))
    return replace(evidence, labels=labels, has_gaps=not known.all())


def _out_of_range(value: float) -> InputError:
    return InputError(
        f"This stream's scores are read as probabilities, but one is {value:g}: "
        "scale them to 0..1, or set score_kind to logits."
    )


def _float32(values: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):  # too large a value becomes infinite: no evidence
        return values.astype(np.float32, copy=False)


@lean_kernel
def _survey(block: Block, values: np.ndarray, labels: np.ndarray, findings: np.ndarray) -> None:
    """Fill `labels`. Negative values, NaN and infinity are illegal."""
    _, columns, classes = values.shape
    tile, flat = scratch(WIDTH * padded(classes)), flattened(values)
    lowest = errors = everything = filled(0)
    for y in range(block.top, block.bottom):
        for x in range(block.left, block.right, WIDTH):
            fetch_ahead(flat, y * columns + x, classes)
            read_tile(flat, y * columns + x, classes, tile)
            sums = label_tile(tile, classes, labels[y], x)[1]
            gaps = where(first(columns - x), sums - 1, filled(0))
            errors, everything = larger(larger(gaps, gaps * -1), errors), everything + gaps
            for k in range(classes):
                lowest = smaller(plane(tile, k), lowest)
    if least(lowest) < 0 or not isfinite(total(everything)):
        findings[_ILLEGAL] = True
    if largest(errors) >= _EXACT:
        findings[_INEXACT] = True


@lean_kernel
def _rescale(
    block: Block,
    values: np.ndarray,
    out: np.ndarray,
    labels: np.ndarray,
    enough: float,
    whole: float,
    findings: np.ndarray,
) -> None:
    """Divide each pixel by its sum, or by `whole` if that is more. Inexact is `enough` or less."""
    _, columns, classes = values.shape
    tile, flat, lowest = scratch(WIDTH * padded(classes)), flattened(values), filled(np.inf)
    for y in range(block.top, block.bottom):
        row = row_in(block, out, y)
        for x in range(block.left, block.right, WIDTH):
            read_tile(flat, y * columns + x, classes, tile)
            sums = label_tile(tile, classes, labels[y], x, whole)[1]
            lowest = smaller(where(first(columns - x), sums, lowest), lowest)
            _store_divided(tile, classes, larger(sums, filled(whole)), row, x)
    if least(lowest) <= enough:
        findings[_INEXACT] = True


@lean_kernel
def _softmax(
    block: Block, logits: np.ndarray, out: np.ndarray, labels: np.ndarray, findings: np.ndarray
) -> None:
    """NaN, plus infinity or only minus infinity makes a pixel NaN, which is illegal."""
    _, columns, classes = logits.shape
    tile, flat, everything = scratch(WIDTH * padded(classes)), flattened(logits), filled(0)
    for y in range(block.top, block.bottom):
        row = row_in(block, out, y)
        for x in range(block.left, block.right, WIDTH):
            fetch_ahead(flat, y * columns + x, classes)
            read_tile(flat, y * columns + x, classes, tile)
            peaks, sums = label_tile(tile, classes, labels[y], x, -np.inf)[0], filled(0)
            for k in range(classes):
                powers = exp(plane(tile, k) - peaks)
                set_plane(tile, k, powers)
                sums = sums + powers
            everything = everything + sums
            _store_divided(tile, classes, sums, row, x)
    if not isfinite(total(everything)):
        findings[_ILLEGAL] = True


@inlined
def _store_divided(tile: Tile, classes: int, sums: Floats, row: np.ndarray, x: int) -> None:
    fetch_ahead(row, x, classes)
    scale_tile(tile, classes, filled(1) / sums)
    write_tile(tile, classes, row, x)
