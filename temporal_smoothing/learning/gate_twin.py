"""The adaptive filter once more, in PyTorch, so that a loss can reach the gate through time.

Tensors are batch x channels x rows x columns. It leaves out what fitting never meets: subsets of
classes, missing evidence, and settings other than the defaults.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from temporal_smoothing.adaptive.decisions import FULL_PULL_RATE, RELIABLE_FLOW
from temporal_smoothing.adaptive.gate import CUES, OUTPUTS, Decision, Gate, decided
from temporal_smoothing.adaptive.image_cues import LEVELS
from temporal_smoothing.adaptive.neighbours import COLOUR_SCALE, RING
from temporal_smoothing.adaptive.opinions import SURE
from temporal_smoothing.adaptive.score_cues import FAR
from temporal_smoothing.adaptive.streaks import PATIENCE
from temporal_smoothing.settings import Settings

_HIDDEN = 16
_CROSS = RING[:4]


class State(NamedTuple):
    probabilities: Tensor
    said: Tensor
    streaks: Tensor
    trust: Tensor

    @classmethod
    def fresh(cls, scores: Tensor) -> "State":
        said = top(scores).float()
        return cls(scores, said, torch.zeros_like(said), torch.ones_like(said))


class Sight(NamedTuple):
    """What the filter knows of a frame besides its scores."""

    elapsed: Tensor
    cues: Tensor
    colours: Tensor
    flow: Tensor  # in widths and heights of the picture
    round_trip: Tensor
    areas: Tensor  # of each class, in the whole frame
    unsteadiness: Tensor  # likewise


class Twin(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        sizes = (len(CUES), _HIDDEN), (_HIDDEN, _HIDDEN), (_HIDDEN, OUTPUTS)
        self.layers = nn.ModuleList(nn.Linear(*size) for size in sizes)
        self.layers[-1].weight.data *= 0.1  # so that it starts as a plain moving average
        self.layers[-1].bias.data = torch.tensor([0.0] * (OUTPUTS - 1) + [3.0])
        self.resting = nn.Parameter(self.layers[-1].bias.data.clone())

    def gate(self) -> Gate:
        layers = [torch.column_stack([x.weight, x.bias]).detach() for x in self.layers]
        weights, bias = layers[0][:, :-1], layers[0][:, -1]
        layers[0] = torch.column_stack([2 * weights, bias - weights.sum(1)])  # see `_decide`
        return Gate(tuple(np.asarray(layer) for layer in layers), self.resting.detach().numpy())

    def forward(self, state: State, scores: Tensor, sight: Sight) -> State:
        grid, shape, elapsed = sight.cues.shape[2:], scores.shape[2:], sight.elapsed
        coarse, at, cells_at = shape == grid, sources(sight.flow, shape), sources(sight.flow, grid)
        history = _legal(sample(state.probabilities, at, "bicubic" if coarse else "bilinear"))
        said = top(scores).float()
        streaks = extended_streaks(state.said, state.streaks, said, at, elapsed)

        new, old = resize(scores, grid), resize(history, grid)
        streak = functional.interpolate(streaks, grid, mode="nearest-exact") / PATIENCE
        cues = (
            sight.cues,
            *_score_cues(new, old.detach(), sight.areas),
            streak.clamp(max=1),
            2 * sight.unsteadiness.sqrt().expand_as(streak),
        )
        contested = _contested(new, old.detach())
        decision = self._decide(torch.cat(cues, 1), contested)
        forgotten = decision.forgetting * (elapsed + 2 * (elapsed - RELIABLE_FLOW).relu())
        keep = torch.exp(
            -decision.weight * (LEVELS * sight.cues[:, :1] ** 2) ** 2 / Settings.sigma**2
            - forgotten
        )
        round_trip = resize(sight.round_trip.clamp(max=2 * Settings.kappa), grid)
        keep = keep * (round_trip < Settings.kappa) * (cells_at.abs().amax(3) < 1.01)[:, None]

        blend = torch.lerp(new, old, keep)
        gaps = torch.stack(_shifted(sight.colours, RING)).sub(sight.colours).abs().sum(2, True)
        likeness = 1 / (1 + (gaps / COLOUR_SCALE) ** 2)
        shift = decision.pull * _Pull.apply(blend, torch.ones_like(likeness))
        shift = shift + decision.pull_of_alike * _Pull.apply(blend, likeness)
        shift = (
            shift
            * contested
            * (keep + 1e-6).sqrt()
            * (elapsed * FULL_PULL_RATE).clamp(max=1)
            / len(RING)
        )
        fused = _legal(torch.lerp(scores, history, resize(keep, shape)) + resize(shift, shape))
        due = (streaks > 0) & (streaks + elapsed / 2 > PATIENCE - 1e-4)
        spared = _is_rim_of_rarer(top(fused), top(scores), sight.areas, shape[0] // grid[0])
        fused = torch.where(due & (top(fused) != said) & ~spared, scores, fused)
        return State(fused, said, streaks, decision.trust)

    def _decide(self, cues: Tensor, contested: Tensor) -> Decision:
        cells = contested[:, 0]
        values = 2 * cues.movedim(1, 3)[cells] - 1  # centred cues are fitted sooner
        for layer in self.layers[:-1]:
            values = layer(values).relu()
        outputs = self.resting.repeat(*cells.shape, 1).index_put((cells,), self.layers[-1](values))
        decision = decided(outputs.movedim(3, 0).contiguous(), cues.movedim(1, 0))
        return Decision(*(planes[:, None] for planes in decision))


class _Pull(torch.autograd.Function):
    """Weighted differences to the eight neighbours. Mutual weights make it its own adjoint."""

    @staticmethod
    def forward(context: Any, values: Tensor, weights: Tensor) -> Tensor:
        context.weights = weights
        pulled = values * -weights.sum(0)
        for neighbour, weight in zip(_shifted(values, RING), weights, strict=True):
            pulled.addcmul_(neighbour, weight)
        return pulled

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return _Pull.forward(context, gradient, context.weights), None


def top(probabilities: Tensor) -> Tensor:
    return probabilities.detach().max(1, keepdim=True).indices


def resize(maps: Tensor, shape: Iterable[int]) -> Tensor:
    shape = tuple(shape)
    return maps if maps.shape[2:] == shape else functional.interpolate(maps, shape, mode="bilinear")


def sample(maps: Tensor, at: Tensor, mode: str = "bilinear") -> Tensor:
    return functional.grid_sample(maps, at, mode, padding_mode="border", align_corners=False)


def sources(flow: Tensor, shape: torch.Size) -> Tensor:
    """Where each cell came from, as `sample` takes it: from -1 to 1 across the picture."""
    centres = [(torch.arange(side) + 0.5) / side for side in reversed(shape)]
    own = torch.stack(torch.meshgrid(centres, indexing="xy"))
    return (
        2 * (own + functional.interpolate(flow, tuple(shape), mode="bicubic")).permute(0, 2, 3, 1)
        - 1
    )


def extended_streaks(
    before: Tensor, streaks: Tensor, said: Tensor, at: Tensor, elapsed: Tensor
) -> Tensor:
    moved = (sample(before, at, "nearest") == said) * (sample(streaks, at, "nearest") + elapsed)
    return torch.maximum(moved, (before == said) * (streaks + elapsed))


def _contested(new: Tensor, old: Tensor) -> Tensor:
    sure, labels = torch.minimum(new, old).max(1, keepdim=True)
    agreed = torch.where(sure > SURE, labels.float(), -1)
    return (torch.stack(_shifted(agreed, _CROSS)) != agreed).any(0) | (agreed < 0)


def _is_rim_of_rarer(labels: Tensor, said: Tensor, areas: Tensor, cell: int) -> Tensor:
    ring = dict(zip(RING, _shifted(said.byte(), RING, cell), strict=True))
    rim = torch.zeros_like(said, dtype=torch.bool)
    for (y, x), far in zip(_CROSS, _shifted(said.byte(), _CROSS, 2 * cell), strict=True):
        ahead = torch.stack([ring[aside * x - y, aside * y - x] for aside in (0, 1, -1)])
        rim |= (ring[y, x] == said) & (far == said) & (ahead == labels).any(0)
    areas = areas.expand(-1, -1, *said.shape[2:])
    return rim & (areas.gather(1, labels) < areas.gather(1, said))


def _score_cues(new: Tensor, old: Tensor, areas: Tensor) -> list[Tensor]:
    labels = torch.cat([top(new), top(old)], 1)
    supports = [
        torch.stack(_shifted(x, _CROSS, reach)).mean(0) for reach in (1, FAR) for x in (new, old)
    ]
    return [
        *(probabilities.gather(1, labels) for probabilities in (new, old, *supports)),
        ((areas + 1e-3).log() / 3 + 1).expand_as(new).gather(1, labels),
        (new * old).sum(1, keepdim=True),
        (labels[:, :1] != labels[:, 1:]).float(),
    ]


def _shifted(maps: Tensor, steps: Iterable[tuple[int, int]], reach: int = 1) -> list[Tensor]:
    padded, (rows, columns) = functional.pad(maps, (reach,) * 4, "replicate"), maps.shape[2:]
    corners = ((reach * (1 + down), reach * (1 + across)) for down, across in steps)
    return [padded[..., y : y + rows, x : x + columns] for y, x in corners]


def _legal(probabilities: Tensor) -> Tensor:
    return functional.normalize(probabilities.relu(), p=1, dim=1)
