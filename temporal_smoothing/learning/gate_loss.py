"""What the gate is fitted for, in points of mIoU: accuracy, steadiness, and no missed surprise."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from temporal_smoothing.learning.gate_batches import Batch
from temporal_smoothing.learning.gate_twin import Sight, State, Twin, resize, sample, top

FLICKER_WEIGHT = 10  # points of mIoU that all of the classifier's flicker is worth

_HARM_WEIGHT = 1
_INVENTION_WEIGHT = 0.08
_SURPRISE_WEIGHT = 30
_SURPRISE_MARGIN = 0.15
_CONFIDENCE_WEIGHT = 2
_SETTLING = 3  # frames that are not scored
_DECISIVENESS = 16  # softens the choice of a label just enough to give a gradient
_SCORED = 1 / 16  # of the pixels
_SLIVER = 0.002  # of the pixels: a class or a flicker much smaller than this hardly counts


class Terms(NamedTuple):
    gain: Tensor  # in mIoU, of each clip
    harm: Tensor  # the part of it from classes that lose
    invention: Tensor  # pixels that a class wrongly gains, in percent of its size
    flicker: Tensor  # as a ratio to the classifier's, of each clip
    surprise: Tensor
    confidence: Tensor

    @property
    def loss(self) -> Tensor:
        """A clip that gains much cannot pay for the rest."""
        accuracy = (
            3 * torch.asinh(self.gain / 3)
            - _HARM_WEIGHT * self.harm
            - _INVENTION_WEIGHT * self.invention
        )
        others = _SURPRISE_WEIGHT * self.surprise + _CONFIDENCE_WEIGHT * self.confidence
        return (FLICKER_WEIGHT * self.flicker - accuracy).mean() + others


def measure(twin: Twin, batch: Batch, finer: int, labels_only: bool) -> Terms:
    """Run the twin on scores `finer` times as fine as the gate's grid, or on their labels alone."""
    frames, clips, classes, *grid = batch.logits.shape
    scores = resize(batch.logits.flatten(0, 1), (finer * side for side in grid)).softmax(1)
    if labels_only:
        scores = torch.zeros_like(scores).scatter_(1, top(scores), 1)
    scores = scores.unflatten(0, (frames, clips))
    states = [State.fresh(scores[0])]
    for t in range(1, frames):
        states.append(twin(states[-1], scores[t], Sight(*(each[t] for each in batch.sight))))
    fused = torch.stack([state.probabilities for state in states])
    trust = torch.stack([state.trust for state in states[_SETTLING:]])

    side = batch.truth.shape[-1]
    pixels = torch.randint(side**2, (frames - _SETTLING, clips, 1, int(side**2 * _SCORED)))
    truth, tracks, urgent = (
        each[_SETTLING:].flatten(2)[:, :, None].gather(3, pixels)
        for each in (batch.truth, batch.tracks, batch.urgent)
    )
    tracked = tracks >= 0
    truth = truth == torch.arange(classes)[:, None]
    area = (truth * ~urgent).sum((0, 3))
    sliver = _SLIVER * area.sum(1, keepdim=True)

    def at(maps: Tensor, index: Tensor) -> Tensor:
        places = 2 * (torch.stack([index % side, index // side], -1) + 0.5) / side - 1
        return sample(maps.flatten(0, 1), places.flatten(0, 1)).view(*maps.shape[:3], -1)

    def judged(maps: Tensor) -> tuple[Tensor, ...]:
        """The probabilities at the pixels; each class's right and wrong pixels; the flicker."""
        probabilities = at(maps[_SETTLING:], pixels)
        now = (_DECISIVENESS * probabilities).softmax(2)
        before = (_DECISIVENESS * at(maps[_SETTLING - 1 : -1], tracks.clamp(min=0))).softmax(2)
        right, wrong = ((now * x * ~urgent).sum((0, 3)) for x in (truth, ~truth))
        return probabilities, right, wrong, ((now - before).abs() * tracked).sum((0, 2, 3))

    probabilities, right, wrong, flicker = judged(fused)
    _, own_right, own_wrong, own_flicker = judged(scores)
    gains = 100 * (right / (area + wrong + 1) - own_right / (area + own_wrong + 1))
    weights = functional.normalize(area / (area + sliver), p=1)
    margin = (probabilities * truth).sum(2, True) - (probabilities * ~truth).amax(2, True)
    confidence = at(trust, pixels) * probabilities.detach().amax(2, True)
    return Terms(
        gain=(gains * weights).sum(1),
        harm=(gains.clamp(max=0) * -weights).sum(1),
        invention=100 * ((wrong - own_wrong).relu() / (area + own_wrong + sliver)).mean(1),
        flicker=flicker / (own_flicker + sliver[:, 0]),
        surprise=((_SURPRISE_MARGIN - margin).relu() * urgent).sum() / (urgent.sum() + 200),
        confidence=functional.binary_cross_entropy(
            confidence.clamp(1e-4, 1 - 1e-4), (margin > 0).float()
        ),
    )
