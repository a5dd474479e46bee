"""The paper's error measures. Lower is better in all of them."""

from dataclasses import dataclass

import numpy as np


def flow_errors(flow: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    """The arrays are pixels x 2. The angle is Barron's, between the vectors (x, y, 1)."""
    (u, v), (true_u, true_v) = flow.T.astype(float), truth.T.astype(float)
    distance = np.hypot(u - true_u, v - true_v)
    # Unlike the arc cosine, this stays exact for small angles.
    angle = np.arctan2(np.hypot(distance, u * true_v - v * true_u), u * true_u + v * true_v + 1)
    return {"epe": float(distance.mean()), "aae": float(np.degrees(angle.mean()))}


def stereo_errors(disparity: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    error = abs(disparity.astype(float) - truth)
    return {
        "rms": float(np.sqrt(np.mean(error**2))),
        "bpp1": 100 * float(np.mean(error > 1)),
        "bpp2": 100 * float(np.mean(error > 2)),
    }


@dataclass(frozen=True)
class Statistics:
    """One error measure, summarised over frames."""

    mean: float
    deviation: float  # about zero, not about the mean: the root of the mean square
    minimum: float
    maximum: float

    @classmethod
    def of(cls, errors: list[float]) -> "Statistics":
        deviation = float(np.sqrt(np.mean(np.square(errors))))
        return cls(float(np.mean(errors)), deviation, min(errors), max(errors))
