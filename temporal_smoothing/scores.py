"""Every form of classifier output, turned into one."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from temporal_smoothing.belief import Evidence
from temporal_smoothing.compute import Workers
from temporal_smoothing.errors import InputError
from temporal_smoothing.frame import Shape, check_size
from temporal_smoothing.layout import Placement, Region, classes_last
from temporal_smoothing.limits import MAX_CLASSES, MAX_SCORES
from temporal_smoothing.score_kinds import guess_kind, rounding_slack
from temporal_smoothing.settings import Settings


@dataclass(frozen=True)
class Scores:
    """Scores with what their sender knows of them, which then outranks the settings."""

    values: np.ndarray
    kind: str = "auto"
    region: Region | None = None  # the part of the image that the grid covers


@dataclass(frozen=True)
class Form:
    """How a stream's scores are read. It is remembered, so that each frame is read alike."""

    kind: str
    settled: bool
    channels: int
    dtype: np.dtype
    classes: int
    placement: Placement

    def continues(self, earlier: "Form") -> bool:
        """Whether history made from the earlier scores can be fused with these."""
        same_classes = self.classes == earlier.classes or self.kind == "labels"
        return same_classes and (self.kind, self.placement) == (earlier.kind, earlier.placement)


@dataclass(frozen=True)
class ScoreReader:
    settings: Settings
    classes: int  # 0 where the user named none
    workers: Workers

    def read(self, scores: Any, image: Shape, earlier: Form | None) -> tuple[Evidence, Form]:
        scores = scores if isinstance(scores, Scores) else Scores(scores)
        covered = (scores.region[3], scores.region[2]) if scores.region else image
        values = classes_last(_checked_array(scores.values), covered, self.classes)
        rows, columns, channels = values.shape
        _check_size((rows, columns), channels)
        placement = Placement.of((rows, columns), image, self.settings.fit, scores.region)
        if earlier and (earlier.channels, earlier.dtype.kind) != (channels, values.dtype.kind):
            earlier = None
        kind, settled = self._kind(scores.kind, values, earlier)

        if kind == "labels":
            seen = earlier.classes if earlier and earlier.kind == kind else 0
            probabilities, known = self._from_labels(values, seen)
        else:
            self._check_count(channels)
            probabilities, known = _from_numbers(values, kind)
        classes = probabilities.shape[2]
        _check_size(placement.covering, classes)
        evidence = Evidence(
            placement.to_covering(probabilities, 1 / classes), placement.to_covering(known, False)
        )
        return evidence, Form(kind, settled, channels, values.dtype, classes, placement)

    def _kind(self, stated: str, values: np.ndarray, earlier: Form | None) -> tuple[str, bool]:
        kind = self.settings.score_kind
        if stated != "auto":
            kind = self.settings.changed(score_kind=stated).score_kind
        if kind != "auto":
            return kind, True
        if earlier and earlier.settled:
            return earlier.kind, True
        return guess_kind(values, self.classes, self.settings.unlabelled_id)

    def _check_count(self, channels: int) -> None:
        if self.classes not in (0, channels, max(channels, 2)):
            raise InputError(
                f"The scores have {channels} channels but classes names {self.classes}: "
                "correct classes, or leave it empty."
            )

    def _from_labels(self, values: np.ndarray, seen: int) -> tuple[np.ndarray, np.ndarray]:
        ids = values[..., 0].astype(np.int64)
        labelled = (ids >= 0) & (ids != self.settings.unlabelled_id)
        classes = self.classes or max(int(ids[labelled].max(initial=1)) + 1, seen)
        _check_size(ids.shape, classes)
        return ((ids[..., None] == np.arange(classes)) & labelled[..., None]).astype(np.float32), np.ones(ids.shape, bool)


def _from_numbers(values, kind):
    values = values.astype(np.float32) / (255 if values.dtype == np.uint8 and kind != "logits" else 1)
    if values.shape[2] == 1:
        values = np.dstack([-values * 0 if kind == "logits" else 1 - values, values])
    if kind == "logits":
        values = np.exp(values - values.max(axis=2, keepdims=True))
        values /= values.sum(axis=2, keepdims=True)
    known = np.isfinite(values).all(axis=2)
    values[~known] = 1 / values.shape[2]
    return np.ascontiguousarray(values), known


def _checked_array(values: Any) -> np.ndarray:
    if not isinstance(values, np.ndarray) or values.dtype.kind not in "biuf":
        found = values.dtype if isinstance(values, np.ndarray) else type(values).__name__
        raise InputError(f"The scores are {found}: pass a NumPy array of numbers.")
    return values


def _check_size(grid: Shape, classes: int) -> None:
    check_size("grid of scores", *grid)
    if classes > MAX_CLASSES or grid[0] * grid[1] * classes > MAX_SCORES:
        raise InputError(
            f"The scores are {grid[1]}x{grid[0]} with {classes} classes, past the limit of "
            f"{MAX_CLASSES} classes and {MAX_SCORES} values: send them on the network's own grid."
        )
