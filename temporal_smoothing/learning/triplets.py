"""Training examples for the metric, from unlabelled video (Sec. III-B)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from temporal_smoothing.learning.correspondences import correspondences
from temporal_smoothing.paper.features import FEATURES, features_at

MOST_FRAME_PAIRS = 96
_NEAR = 3, 13  # pixels: from just outside Eq. 11's neighbourhood to the paper's κ


@dataclass(frozen=True)
class Triplets:
    """For each pixel i, its match j and a mismatch k in the next frame; in order of time."""

    matches: np.ndarray  # triplets x 140: f_i - f_j
    mismatches: np.ndarray  # triplets x 140: f_i - f_k

    @classmethod
    def joined(cls, parts: Sequence["Triplets"]) -> "Triplets":
        parts = [_NONE, *parts]
        return cls(
            np.vstack([part.matches for part in parts]),
            np.vstack([part.mismatches for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.matches)

    def __getitem__(self, chosen: np.ndarray) -> "Triplets":
        return Triplets(self.matches[chosen], self.mismatches[chosen])


_NONE = Triplets(*np.empty((2, 0, FEATURES), np.float32))


def collect_triplets(frame_pairs: Iterable[tuple[np.ndarray, np.ndarray]]) -> Triplets:
    """From pairs spread evenly over a stream of any length, in bounded memory."""
    rng = np.random.default_rng(0)
    kept: list[Triplets] = []
    stride, due = 1, 0
    for index, (first, second) in enumerate(frame_pairs):
        if index >= due and (found := _between(first, second, rng)):
            kept.append(found)
            if len(kept) > MOST_FRAME_PAIRS:
                kept, stride = kept[::2], 2 * stride
            due = index + stride
    return Triplets.joined(kept)


def _between(first: np.ndarray, second: np.ndarray, rng: np.random.Generator) -> Triplets:
    if first.shape != second.shape:
        return _NONE
    starts, ends = correspondences(first, second)
    if not len(starts):
        return _NONE
    last = np.array(first.shape[1::-1]) - 1
    if np.median(np.linalg.norm(ends - starts, axis=1)) < 0.25:
        # A still view would teach that matches are identical, and the first motion would then
        # break them all. So it gets the error that warping by whole pixels leaves.
        shift = np.column_stack([np.eye(2), rng.uniform(-0.5, 0.5, 2)])
        second = cv2.warpAffine(second, shift, (last + 1).tolist(), borderMode=cv2.BORDER_REFLECT)

    # Half the mismatches are other keypoints, as in the paper; half are where bad flow lands.
    angles = rng.uniform(0, 2 * np.pi, len(ends))
    steps = np.column_stack([np.cos(angles), np.sin(angles)]) * rng.uniform(*_NEAR, (len(ends), 1))
    near = ends + steps
    usable = ((near >= 0) & (near <= last)).all(axis=1) & (rng.random(len(ends)) < 0.5)
    wrong = np.where(usable[:, None], near, np.roll(ends, rng.integers(1, len(ends)), axis=0))

    here = features_at(first, np.rint(starts).astype(int))
    there = features_at(second, np.rint(np.vstack([ends, wrong])).astype(int))
    return Triplets(here - there[: len(here)], here - there[len(here) :])
