"""What the scores say, cell by cell. No cue names a class, so one gate serves any classifier."""

import numpy as np

from temporal_smoothing.compute import inlined, lean_kernel
from temporal_smoothing.distributions import NO_CLASS, classes_at, likeliest
from temporal_smoothing.lane_math import WIDTH, filled, floats_at, total

# The classifier proposes a label and history holds one. Each cue comes for both, in that order.
_PAIRED_CUES = (
    "new_probability",
    "old_probability",
    "new_support_near",
    "old_support_near",
    "new_support_far",
    "old_support_far",
)
SCORE_CUES = (
    *(f"{cue}_of_{label}" for cue in _PAIRED_CUES for label in ("proposed", "held")),
    "overlap",
    "disagreement",
    "area_of_proposed",
    "area_of_held",
)

FAR = 3  # cells


def areas_of(probabilities: np.ndarray) -> np.ndarray:
    """Each class's share of the frame as a cue, and last that of "none of these"."""
    sample = probabilities[::2, ::2].reshape(-1, probabilities.shape[2])
    shares = np.einsum("ij->j", sample) / np.float32(len(sample))
    shares = np.append(shares, max(1 - shares.sum(), 0))
    return (np.log(shares + 1e-3) / 3 + 1).astype(np.float32)


@lean_kernel
def fill_score_cues(new: np.ndarray, old: np.ndarray, areas: np.ndarray, cues: np.ndarray) -> None:
    """Fill the first planes of `cues` from the new probabilities and the warped history."""
    rows, columns, classes = new.shape
    proposed = held = 0
    for y in range(rows):
        new_row, old_row = new[y].reshape(-1), old[y].reshape(-1)
        for x in range(columns):
            proposed = likeliest(new_row, x * classes, classes, proposed)
            held = likeliest(old_row, x * classes, classes, held)
            of_proposed = _of_label(new, old, y, x, proposed)
            of_held = of_proposed if held == proposed else _of_label(new, old, y, x, held)
            for cue in range(len(of_held)):
                cues[2 * cue, y, x], cues[2 * cue + 1, y, x] = of_proposed[cue], of_held[cue]
            cues[12, y, x] = _overlap(new_row, old_row, x * classes, classes)
            cues[13, y, x] = proposed != held
            cues[14, y, x] = areas[min(proposed, classes)]
            cues[15, y, x] = areas[min(held, classes)]


@lean_kernel
def _of_label(new: np.ndarray, old: np.ndarray, y: int, x: int, label: int) -> tuple[float, ...]:
    return (
        _probability(new, y, x, label),
        _probability(old, y, x, label),
        _support(new, y, x, label, 1),
        _support(old, y, x, label, 1),
        _support(new, y, x, label, FAR),
        _support(old, y, x, label, FAR),
    )


@inlined
def _probability(probabilities: np.ndarray, y: int, x: int, label: int) -> float:
    if label != NO_CLASS:
        return probabilities[y, x, label]
    rest = np.float32(1)
    for k in range(probabilities.shape[2]):
        rest -= probabilities[y, x, k]
    return rest


@inlined
def _support(probabilities: np.ndarray, y: int, x: int, label: int, reach: int) -> float:
    """The label's mean probability in the four cells at this distance."""
    rows, columns = probabilities.shape[:2]
    return np.float32(0.25) * (
        _probability(probabilities, max(y - reach, 0), x, label)
        + _probability(probabilities, min(y + reach, rows - 1), x, label)
        + _probability(probabilities, y, max(x - reach, 0), label)
        + _probability(probabilities, y, min(x + reach, columns - 1), label)
    )


@inlined
def _overlap(new_row: np.ndarray, old_row: np.ndarray, start: int, classes: int) -> float:
    """The chance that labels drawn from the two agree."""
    products = new_sums = old_sums = filled(0)
    for k in range(0, classes, WIDTH):
        new, old = classes_at(new_row, start, k, classes), classes_at(old_row, start, k, classes)
        products, new_sums, old_sums = products + new * old, new_sums + new, old_sums + old
    return total(products) + (np.float32(1) - total(new_sums)) * (np.float32(1) - total(old_sums))
