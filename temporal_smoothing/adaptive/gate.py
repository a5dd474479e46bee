"""The small network that turns each cell's cues into a decision."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from temporal_smoothing.adaptive.image_cues import IMAGE_CUES
from temporal_smoothing.adaptive.score_cues import SCORE_CUES
from temporal_smoothing.compute import Workers, kernel, lean_kernel
from temporal_smoothing.lanes import load, load_within, store, store_within, where, zeros

SHIPPED = Path(__file__).with_name("gate.json")
CUES = (*IMAGE_CUES, *SCORE_CUES, "streak", "unsteadiness_of_frame", "coarse", "note_1", "note_2")
OUTPUTS = 7

_CELLS = 32  # at a time: four vectors, whose sums do not wait for each other


class Decision(NamedTuple):
    """For each cell. Written for NumPy and PyTorch alike, so that fitting shares it."""

    distance: Any  # Eq. 1's d: how unlike the cell looks to where it came from
    forgetting: Any  # per second, where the image did not change
    pull: Any  # towards all neighbours; below 0 it sharpens
    pull_of_alike: Any  # towards neighbours of the same colour
    trust: Any  # times the top probability, the chance that the label is right
    notes: Any  # two numbers that the gate leaves itself for the next frame

    @classmethod
    def of(cls, outputs: Any, cues: Any) -> "Decision":
        """From outputs and cues along the first axis."""
        positive = (outputs[:2] + (outputs[:2] ** 2 + 1) ** 0.5) ** 2
        bounded = outputs[2:] / (1 + abs(outputs[2:]))
        # An image that did not change has distance 0, so there memory is a matter of seconds.
        squared_change = (cues[0] ** 2) ** 2 + (cues[1] ** 2) ** 2
        return cls(
            distance=0.024 * positive[0] * squared_change,
            forgetting=4 * positive[1],
            pull=bounded[0],
            pull_of_alike=2 * bounded[1],
            trust=bounded[4] / 2 + 0.5,
            notes=bounded[2:4] / 2 + 0.5,
        )


@dataclass(frozen=True)
class Gate:
    layers: tuple[np.ndarray, ...]  # three, each outputs x (inputs, then the bias)

    def __call__(self, cues: np.ndarray, workers: Workers) -> Decision:
        outputs = np.empty((OUTPUTS, *cues.shape[1:]), np.float32)
        flat = cues.reshape(len(cues), -1), outputs.reshape(OUTPUTS, -1)
        workers.in_bands(_evaluate, -(-cues[0].size // _CELLS), *self.layers, *flat)
        return Decision.of(outputs, cues)

    def save(self, path: Path) -> None:
        layers = [layer.astype(float).round(5).tolist() for layer in self.layers]
        path.write_text(json.dumps({"cues": CUES, "layers": layers}) + "\n")


@cache
def shipped_gate() -> Gate:
    layers = json.loads(SHIPPED.read_text())["layers"]
    return Gate(tuple(np.array(layer, np.float32) for layer in layers))


@kernel
def _evaluate(
    first_group: int,
    last_group: int,
    first: np.ndarray,
    second: np.ndarray,
    third: np.ndarray,
    cues: np.ndarray,
    outputs: np.ndarray,
) -> None:
    inputs = np.empty((len(cues), _CELLS), np.float32)
    hidden = np.empty((len(first), _CELLS), np.float32)
    deeper = np.empty((len(second), _CELLS), np.float32)
    last = np.empty((len(third), _CELLS), np.float32)
    for cell in range(first_group * _CELLS, last_group * _CELLS, _CELLS):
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
