"""The small network that turns each cell's cues into a decision."""

import json
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from temporal_smoothing.adaptive.image_cues import IMAGE_CUES, LEVELS
from temporal_smoothing.adaptive.score_cues import SCORE_CUES
from temporal_smoothing.kernels.compute import inlined
from temporal_smoothing.kernels.lanes import load, store, where, zeros

SHIPPED = Path(__file__).with_name("gate.json")
CUES = (*IMAGE_CUES, *SCORE_CUES, "streak", "unsteadiness_of_frame")
OUTPUTS = 5
CELLS = 32  # at a time: four vectors, whose sums do not wait for each other

_WARY_FORGETTING = 2.2  # per second, which leaves history over half for one result at 5 Hz
_DISAGREEMENT, _SURENESS, _STREAK = map(
    CUES.index, ("disagreement", "new_probability_of_proposed", "streak")
)


class Decision(NamedTuple):
    weight: Any  # turns the squared change of colour into Eq. 1's distance
    forgetting: Any  # per second, which is all that counts where the image did not change
    pull: Any  # towards all neighbours; below 0 it sharpens
    pull_of_alike: Any  # towards those of like colour
    trust: Any  # times the top probability, the chance that the label is right


@register_jitable
def decided(outputs: Any, cues: Any) -> Decision:
    """From the network's outputs: of one cell, or as PyTorch's planes, so that fitting shares it.

    Whatever the network says, a sure new label that has only just appeared is met warily. That is
    a glitch unless the image changed too, and then `weight` lets it through.
    """
    abrupt = cues[_DISAGREEMENT] * (cues[_SURENESS] > 0.85) * (cues[_STREAK] < 0.5)
    forgetting = 4 * _positive(outputs[1])
    excess = (forgetting - _WARY_FORGETTING) * (forgetting > _WARY_FORGETTING)
    return Decision(
        0.04 / LEVELS**2 * (_positive(outputs[0]) + 0.1),
        forgetting - abrupt * excess,
        2 * _bounded(outputs[2]) * (1 - abrupt),
        2 * _bounded(outputs[3]) * (1 - abrupt),
        _bounded(outputs[4]) / 2 + 0.5,
    )


@register_jitable
def _positive(output: Any) -> Any:
    return (output + (output * output + 1) ** 0.5) ** 2


@register_jitable
def _bounded(output: Any) -> Any:
    return output / (1 + abs(output))


@dataclass(frozen=True)
class Gate:
    layers: tuple[np.ndarray, ...]  # three, each outputs x (inputs, then the bias)
    resting: np.ndarray  # the outputs for every cell that is not contested

    @cached_property
    def resting_decision(self) -> Decision:
        return decided(self.resting, np.zeros(len(CUES)))

    @property
    def units(self) -> int:
        return len(CUES) + sum(map(len, self.layers))

    def save(self, path: Path) -> None:
        *layers, resting = (x.astype(float).round(5).tolist() for x in (*self.layers, self.resting))
        path.write_text(json.dumps({"cues": CUES, "layers": layers, "resting": resting}) + "\n")


@cache
def shipped_gate() -> Gate:
    stored = json.loads(SHIPPED.read_text())
    *layers, resting = (np.array(x, np.float32) for x in (*stored["layers"], stored["resting"]))
    return Gate(tuple(layers), resting)


@inlined
def evaluate(layers: tuple[np.ndarray, ...], units: np.ndarray) -> None:
    """`units` has CELLS columns, and a row for each cue and then each layer's outputs, to fill."""
    start = 0
    for depth, layer in enumerate(layers):
        stop, floor = start + layer.shape[1] - 1, 0.0 if depth < len(layers) - 1 else -np.inf
        _apply_layer(layer, units[start:stop], floor, units[stop:])
        start = stop


@inlined
def _apply_layer(weights: np.ndarray, inputs: np.ndarray, floor: float, out: np.ndarray) -> None:
    zero = zeros(np.float32, CELLS)
    for unit in range(len(weights)):
        summed = zero + weights[unit, len(inputs)]
        for i in range(len(inputs)):
            summed = summed + load(inputs, (i, 0), CELLS) * weights[unit, i]
        store(out, (unit, 0), where(summed > floor, summed, zero))
