"""The Mahalanobis metric of Eq. 3, and its file."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from temporal_smoothing.errors import InputError
from temporal_smoothing.paper.features import FEATURES

SHIPPED = Path(__file__).with_name("default_metric.json")

_FORMAT = "temporal_smoothing metric"
_VERSION = 1  # names the features too: weights mean nothing once those change
_MOST_BYTES = 2**21  # four times a full metric
_LARGEST_WEIGHT = 1e6  # keeps every distance finite in float32
_LEAST_WEIGHT = 1e-20
_ROUNDING = 1e-5  # of a matrix's norm


@dataclass(frozen=True, eq=False)
class Metric:
    weights: np.ndarray  # the 140 on M's diagonal, or all of a positive-semidefinite M

    @classmethod
    def load(cls, path: str | Path = SHIPPED) -> "Metric":
        try:
            return cls(_checked(_weights_in(Path(path))))
        except (OSError, ValueError, OverflowError, RecursionError) as error:
            raise InputError(
                f"The metric file {str(path)!r} cannot be used ({error}): "
                "write one with learn-metric, or leave the metric setting empty."
            ) from error

    def to_json(self, **notes: object) -> str:
        """The file's text. Notes are for people, and are not read back."""
        content = {"format": _FORMAT, "version": _VERSION, **notes}
        return json.dumps(content | {"weights": self.weights.tolist()}, indent=1) + "\n"

    def distances(self, gaps: np.ndarray) -> np.ndarray:
        """Eq. 3 for differences of features, pairs x 140."""
        weights = self.weights.astype(gaps.dtype)
        weighted = gaps * weights if weights.ndim == 1 else gaps @ weights
        return np.einsum("ij,ij->i", weighted, gaps)


EUCLIDEAN = Metric(np.ones(FEATURES))  # Eq. 2


def _weights_in(path: Path) -> np.ndarray:
    if not path.is_file():  # opening a pipe would block
        raise ValueError("there is no such file")
    if path.stat().st_size > _MOST_BYTES:
        raise ValueError(f"it is over {_MOST_BYTES} bytes")
    content = json.loads(path.read_bytes())
    if not isinstance(content, dict) or content.get("format") != _FORMAT:
        raise ValueError("it holds no metric")
    if content.get("version") != _VERSION:
        raise ValueError(f"its version is not {_VERSION}")
    weights = np.array(content.get("weights"), dtype=object)
    if weights.shape not in ((FEATURES,), (FEATURES, FEATURES)):
        raise ValueError(f"its weights are neither {FEATURES} nor {FEATURES} x {FEATURES} numbers")
    if any(type(weight) not in (int, float) for weight in weights.flat):
        raise ValueError("a weight is not a number")
    return weights.astype(float)


def _checked(weights: np.ndarray) -> np.ndarray:
    if not (abs(weights) <= _LARGEST_WEIGHT).all():
        raise ValueError(f"a weight is NaN or beyond {_LARGEST_WEIGHT:g}")
    if abs(weights).max() < _LEAST_WEIGHT:
        raise ValueError("every weight is zero")
    if weights.ndim == 1:
        if weights.min() < 0:
            raise ValueError("a weight is negative")
        return weights
    slack = _ROUNDING * np.linalg.norm(weights)
    if abs(weights - weights.T).max() > slack or np.linalg.eigvalsh(weights)[0] < -slack:
        raise ValueError("its matrix is not symmetric and positive-semidefinite")
    return weights
