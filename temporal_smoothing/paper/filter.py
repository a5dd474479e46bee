"""Algorithm 1, from the flow onwards."""

import numpy as np

from temporal_smoothing.errors import InputError
from temporal_smoothing.history.belief import Belief, Evidence, Past
from temporal_smoothing.kernels.resample import read_only, resized
from temporal_smoothing.kernels.workers import Workers
from temporal_smoothing.limits import MAX_SCORES
from temporal_smoothing.motion.frame import Frame, Shape
from temporal_smoothing.paper.embedding import Embedding
from temporal_smoothing.paper.fusion import fuse_rows
from temporal_smoothing.paper.metric import SHIPPED, Metric
from temporal_smoothing.paper.scale_space import ScaleSpace
from temporal_smoothing.paper.warp import Warped
from temporal_smoothing.settings import Settings

_LEAST_TRUST = 1e-3  # below this, history that no evidence renews is dropped


class PaperFilter:
    """Its beliefs are on the image's grid."""

    def __init__(self, settings: Settings, workers: Workers) -> None:
        self._settings, self._workers = settings, workers
        self._embedding = Embedding.of(Metric.load(settings.metric or SHIPPED), settings.sigma)
        self._allocate((1, 1, 1))

    def fuse(self, frame: Frame, evidence: Evidence, past: Past | None) -> Belief:
        _check_size(frame.shape, evidence.probabilities.shape[2])
        scores, known = _on_grid(evidence, frame.shape, self._workers)
        if past is None:
            return Belief(scores.copy(), known.astype(np.float32))
        assert past.belief.probabilities.shape == scores.shape  # the kernels check no bounds
        if scores.shape != self._shape:
            self._allocate(scores.shape)
        workers, settings = self._workers, self._settings

        self._warped.fill(frame.image, past, settings.kappa, workers)
        now, before = workers.together(
            lambda: self._now.fill(frame.image), lambda: self._before.fill(self._warped.image)
        )
        fused, trust = np.empty(scores.shape, np.float32), np.empty(frame.shape, np.float32)
        inputs = self._embedding, now, before, self._warped, settings.c, scores, known
        workers.in_bands(fuse_rows, len(fused), *inputs, fused, trust)
        if not known.all():
            lost = trust < _LEAST_TRUST
            fused[lost], trust[lost] = evidence.blank, 0
        return Belief(fused, trust)

    def _allocate(self, shape: tuple[int, ...]) -> None:
        """Buffers are kept between frames: fresh memory costs more than filling it."""
        rows, columns, classes = self._shape = shape
        self._warped = Warped.blank(rows, columns, classes)
        self._now, self._before = (ScaleSpace.blank((rows, columns)) for _ in range(2))


def _check_size(shape: Shape, classes: int) -> None:
    if shape[0] * shape[1] * classes > MAX_SCORES:
        raise InputError(
            f"The paper method keeps {classes} classes for each of {shape[1]}x{shape[0]} pixels, "
            f"past the limit of {MAX_SCORES} scores: scale the image down, or use adaptive."
        )


def _on_grid(evidence: Evidence, shape: Shape, workers: Workers) -> tuple[np.ndarray, np.ndarray]:
    """Probabilities and where they are known, interpolated from the known cells alone."""
    scores, known = evidence.probabilities, evidence.known
    if known.shape != shape and known.all():
        scores, known = resized(scores, shape, workers), np.ones(shape, bool)
    elif known.shape != shape:
        share = resized(known.astype(np.float32), shape, workers)
        scores = resized(scores * known[..., None], shape, workers)
        known = share > 0.5
        scores /= np.maximum(share, 0.5)[..., None]
        scores[~known] = evidence.blank
    return read_only(scores), read_only(known)
