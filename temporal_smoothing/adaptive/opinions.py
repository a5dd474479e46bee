"""New and old probabilities on the gate's grid, and where they need a decision."""

from typing import NamedTuple

import cv2
import numpy as np

from temporal_smoothing.kernels.compute import lean_kernel
from temporal_smoothing.kernels.distributions import (
    NO_CLASS,
    NO_EVIDENCE,
    likeliest,
    probability_of,
)
from temporal_smoothing.kernels.resample import read_only

SURE = 0.6  # the probability from which an opinion counts as settled

_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


class Opinions(NamedTuple):
    new: np.ndarray
    old: np.ndarray  # the history, warped
    proposed: np.ndarray  # the label of `new`
    held: np.ndarray  # the label of `old`
    areas: np.ndarray  # each class's share of `new`, and last that of "none of these"
    contested: np.ndarray  # flat indices

    @classmethod
    def of(cls, new: np.ndarray, old: np.ndarray) -> "Opinions":
        """Cells are contested unless both are sure of one label, there and in the four beside.

        That leaves about a quarter of them, and only those cost a decision.
        """
        new, old = read_only(new), read_only(old)
        proposed, held, agreed = np.empty((3, *new.shape[:2]), np.uint16)
        areas = np.zeros(new.shape[2] + 1, np.float32)
        _compare(new, old, proposed, held, agreed, areas)
        contested = (cv2.morphologyEx(agreed, cv2.MORPH_GRADIENT, _CROSS) > 0) | (
            agreed == NO_EVIDENCE
        )
        return cls(new, old, proposed, held, areas, np.flatnonzero(contested))


@lean_kernel
def _compare(
    new: np.ndarray,
    old: np.ndarray,
    proposed: np.ndarray,
    held: np.ndarray,
    agreed: np.ndarray,
    areas: np.ndarray,
) -> None:
    rows, columns, classes = new.shape
    label, sampled = 0, 0
    for y in range(rows):
        new_row, old_row = new[y].reshape(-1), old[y].reshape(-1)
        for x in range(columns):
            start = x * classes
            label = proposed[y, x] = likeliest(new_row, start, classes, label)
            held[y, x] = likeliest(old_row, start, classes, label)
            least = min(
                probability_of(new_row, start, classes, label),
                probability_of(old_row, start, classes, label),
            )
            agreed[y, x] = label if least > SURE else NO_EVIDENCE
            if x % 4 == y % 2 == 0:
                sampled += 1
                for k in range(classes):
                    areas[k] += new_row[start + k]
    for k in range(classes):
        areas[k] /= sampled
    areas[classes] = max(probability_of(areas, 0, classes, NO_CLASS), 0)
