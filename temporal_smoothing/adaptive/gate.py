"""The small network that turns each cell's cues into a decision."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from temporal_smoothing.adaptive.image_cues import IMAGE_CUES, LEVELS
from temporal_smoothing.adaptive.score_cues import SCORE_CUES
from temporal_smoothing.kernels.compute import kernel, lean_kernel
from temporal_smoothing.kernels.lanes import load, load_within, store, store_within, where, zeros

SHIPPED = Path(__file__).with_name("gate.json")
CUES = (*IMAGE_CUES, *SCORE_CUES, "streak", "unsteadiness_of_frame")
OUTPUTS = 5

_WARY_FORGETTING = 2.2  # per second, which leaves history over half for one result at 5 Hz
_CELLS = 32  # at a time: four vectors, whose sums do not wait for each other


class Decision(NamedTuple):
    """For some cells. It works on NumPy's arrays and PyTorch's alike, so that fitting shares it."""

    weight: Any  # turns the squared change of colour into Eq. 1's distance
    forgetting: Any  # per second, which is all that counts where the image did not change
    pulls: Any  # towards all neighbours, and towards those of like colour; below 0 they sharpen
    trust: Any  # times the top probability, the chance that the label is right

    @classmethod
    def of(cls, outputs: Any) -> "Decision":
        """From the network's outputs, along the first axis."""
        positive = (outputs[:2] + (outputs[:2] ** 2 + 1) ** 0.5) ** 2
        bounded = outputs[2:] / (1 + abs(outputs[2:]))
        return cls(
            0.04 / LEVELS**2 * (positive[0] + 0.1),
            4 * positive[1],
            2 * bounded[:2],
            bounded[2] / 2 + 0.5,
        )

    def wary(self, cues: Any) -> "Decision":
        """Limited, whatever the network says, where a sure new label has only just appeared.

        That is a glitch unless the image changed too, and then `weight` lets it through.
        """
        disagrees, sureness, streak = (
            cues[CUES.index(name)]
            for name in ("disagreement", "new_probability_of_proposed", "streak")
        )
        abrupt = disagrees * (sureness > 0.85) * (streak < 0.5)
        excess = (self.forgetting - _WARY_FORGETTING).clip(min=0)
        return self._replace(
            forgetting=self.forgetting - abrupt * excess, pulls=self.pulls * (1 - abrupt)
        )


@dataclass(frozen=True)
class Gate:
    layers: tuple[np.ndarray, ...]  # three, each outputs x (inputs, then the bias)
    resting: np.ndarray  # the outputs for every cell that is not contested

    def __call__(self, cues: np.ndarray) -> np.ndarray:
        """From cues x cells to outputs x cells."""
        outputs = np.empty((OUTPUTS, cues.shape[1]), np.float32)
        _evaluate(self.layers, cues, outputs)
        return outputs

    def save(self, path: Path) -> None:
        *layers, resting = (x.astype(float).round(5).tolist() for x in (*self.layers, self.resting))
        path.write_text(json.dumps({"cues": CUES, "layers": layers, "resting": resting}) + "\n")


@cache
def shipped_gate() -> Gate:
    stored = json.loads(SHIPPED.read_text())
    *layers, resting = (np.array(x, np.float32) for x in (*stored["layers"], stored["resting"]))
    return Gate(tuple(layers), resting)


@kernel
def _evaluate(
    layers: tuple[np.ndarray, ...],
    cues: np.ndarray,
    outputs: np.ndarray,
) -> None:
    first, second, third = layers
    inputs = np.empty((len(cues), _CELLS), np.float32)
    hidden = np.empty((len(first), _CELLS), np.float32)
    deeper = np.empty((len(second), _CELLS), np.float32)
    last = np.empty((len(third), _CELLS), np.float32)
    for cell in range(0, cues.shape[1], _CELLS):
        _copy_cells(cues, cell, inputs, 0)
        _apply_layer(first, inputs, 0.0, hidden)
        _apply_layer(second, hidden, 0.0, deeper)
        _apply_layer(third, deeper, -np.inf, last)
        _copy_cells(last, 0, outputs, cell)


@lean_kernel
def _copy_cells(source: np.ndarray, start: int, target: np.ndarray, place: int) -> None:
    for plane in range(len(source)):
        store_within(target[plane], place, load_within(source[plane], start, _CELLS))


@lean_kernel
def _apply_layer(weights: np.ndarray, inputs: np.ndarray, floor: float, out: np.ndarray) -> None:
    zero = zeros(np.float32, _CELLS)
    for unit in range(len(weights)):
        summed = zero + weights[unit, len(inputs)]
        for i in range(len(inputs)):
            summed = summed + load(inputs, (i, 0), _CELLS) * weights[unit, i]
        store(out, (unit, 0), where(summed > floor, summed, zero))
