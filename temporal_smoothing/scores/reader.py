"""Every form of classifier output, turned into one."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from temporal_smoothing.errors import InputError
from temporal_smoothing.history.belief import Evidence
from temporal_smoothing.kernels.distributions import NO_EVIDENCE
from temporal_smoothing.kernels.workers import Workers
from temporal_smoothing.limits import check_scores_size
from temporal_smoothing.motion.frame import Shape
from temporal_smoothing.scores.kinds import check_not_graded, kind_of
from temporal_smoothing.scores.label_images import from_labels
from temporal_smoothing.scores.layout import Placement, Region, classes_last, covered_shape
from temporal_smoothing.scores.probabilities import from_logits, from_probabilities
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

    source: tuple[int, str]  # the channels and the kind of number that came
    kind: str
    settled: bool
    placement: Placement
    classes: int
    ids: tuple[int, ...]  # of the evidence's channels; a label stream has only those seen so far
    blank: float  # each class's probability where nothing is known

    @classmethod
    def before_scores(cls, image: Shape, classes: int) -> "Form":
        placement = Placement(image, image, (0, 0))
        return cls((0, ""), "auto", False, placement, classes, tuple(range(classes)), 0.0)

    def afresh(self) -> "Form":
        """For a new scene, which has shown no ids yet."""
        return replace(self, ids=())

    def continues(self, earlier: "Form") -> bool:
        """Whether history made from the earlier scores can be fused with these."""
        alike = (self.kind, self.placement) == (earlier.kind, earlier.placement)
        only_grew = self.kind == "labels" and self.ids[: len(earlier.ids)] == earlier.ids
        return alike and (self.ids == earlier.ids or only_grew)


@dataclass(frozen=True)
class ScoreReader:
    settings: Settings
    classes: int  # 0 where the user named none
    workers: Workers

    def read(self, scores: Any, image: Shape, earlier: Form | None) -> tuple[Evidence, Form]:
        scores = scores if isinstance(scores, Scores) else Scores(scores)
        covered = covered_shape(scores.region, image)
        values = classes_last(_checked_array(scores.values), covered, self.classes)
        rows, columns, channels = values.shape
        check_scores_size((rows, columns), channels)
        placement = Placement.of((rows, columns), image, self.settings.fit, scores.region)
        source = channels, values.dtype.kind
        earlier = earlier if earlier and earlier.source == source else None
        kind, settled = self._kind(scores.kind, values, earlier)

        if kind == "labels":
            seen = earlier.ids if earlier and earlier.kind == kind else ()
            unlabelled = self.settings.unlabelled_id
            evidence, ids = from_labels(values, self.classes, unlabelled, seen, self.workers)
            if (
                len(ids) >= 32
                and self.settings.score_kind == scores.kind == "auto"
                and not self.classes
            ):
                check_not_graded(values[..., 0])
        else:
            self._check_count(channels)
            evidence = (from_logits if kind == "logits" else from_probabilities)(
                values, self.workers
            )
            ids = tuple(range(evidence.probabilities.shape[2]))
        check_scores_size(placement.covering, len(ids))
        classes = max(
            self.classes, max(ids) + 1, earlier.classes if earlier and kind == "labels" else 0
        )
        form = Form(source, kind, settled, placement, classes, ids, evidence.blank)
        return _covering(evidence, placement), form

    def _kind(self, stated: str, values: np.ndarray, earlier: Form | None) -> tuple[str, bool]:
        kind = self.settings.score_kind
        if stated != "auto":
            kind = self.settings.changed(score_kind=stated).score_kind
        if kind != "auto":
            return kind, True
        if earlier and earlier.settled:
            return earlier.kind, True
        return kind_of(values, self.classes)

    def _check_count(self, channels: int) -> None:
        if self.classes not in (0, channels, max(channels, 2)):
            raise InputError(
                f"The scores have {channels} channels but classes names {self.classes}: "
                "correct classes, or leave it empty."
            )


def _covering(evidence: Evidence, placement: Placement) -> Evidence:
    labels = placement.to_covering(evidence.labels, NO_EVIDENCE)
    if labels is evidence.labels:
        return evidence
    probabilities = placement.to_covering(evidence.probabilities, evidence.blank)
    return Evidence(probabilities, labels, evidence.blank, NO_EVIDENCE in labels)


def _checked_array(values: Any) -> np.ndarray:
    if not isinstance(values, np.ndarray) or values.dtype.kind not in "biuf":
        found = values.dtype if isinstance(values, np.ndarray) else type(values).__name__
        raise InputError(f"The scores are {found}: pass a NumPy array of numbers.")
    return np.asarray(values)
