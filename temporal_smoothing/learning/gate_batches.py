"""Clips cut down to what one step of fitting can afford: small crops with few classes."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from temporal_smoothing.learning.gate_clips import SIZE, STRIDE, Clip
from temporal_smoothing.learning.gate_twin import Sight, extended_streaks, sources, top

_CELLS = 36  # a side of the crop
_CLASSES = 7  # the last stands for all that are rare in the crop


@dataclass(frozen=True)
class Batch:
    """Each tensor is frames x batch x what `Clip` or `Sight` says."""

    logits: Tensor
    truth: Tensor
    tracks: Tensor
    urgent: Tensor
    sight: Sight

    @classmethod
    def of(cls, clips: list["WholeClip"], rng: np.random.Generator) -> "Batch":
        crops = zip(*(clip.crop(rng) for clip in clips), strict=True)
        logits, truth, tracks, urgent, *sight = (torch.stack(each, 1) for each in crops)
        return cls(logits, truth, tracks, urgent, Sight(*sight))


class WholeClip:
    """A clip, with the cues that only its whole frames can give."""

    def __init__(self, clip: Clip) -> None:
        self._clip = clip
        scores = torch.from_numpy(clip.logits).float().softmax(1)
        flow = torch.from_numpy(clip.motion[:, :2]) / torch.tensor(SIZE).view(2, 1, 1)
        said, at = top(scores).float(), sources(flow, scores.shape[2:])
        lasted = extended_streaks(said.roll(1, 0), 0 * said, said, at, torch.ones(()))
        self._areas = scores.mean((2, 3), keepdim=True)
        self._unsteadiness = 1 - lasted.mean((2, 3), keepdim=True)

    def crop(self, rng: np.random.Generator) -> tuple[Tensor, ...]:
        """`Batch`'s tensors, of the busier of two random places."""
        clip, side = self._clip, STRIDE * _CELLS
        rows, columns = clip.logits.shape[2:]
        places = 2 * rng.integers(
            [(rows - _CELLS) // 2 + 1, (columns - _CELLS) // 2 + 1], size=(2, 2)
        )

        def window(array: np.ndarray, place: np.ndarray) -> Tensor:
            (y, x), size = place * array.shape[-1] // columns, _CELLS * array.shape[-1] // columns
            return torch.from_numpy(array[..., y : y + size, x : x + size])

        place = max(places, key=lambda place: window(clip.truth[0], place).diff().count_nonzero())
        logits, truth = window(clip.logits, place).float(), window(clip.truth, place)
        present = truth[:, ::STRIDE, ::STRIDE].flatten().bincount(minlength=logits.shape[1])
        order = (present + logits.softmax(1).sum((0, 2, 3))).argsort(descending=True)
        rare = logits[:, order[_CLASSES - 1 :]].logsumexp(1, keepdim=True)

        tracks, motion = window(clip.tracks, place), window(clip.motion, place)
        y, x = tracks // SIZE[0] - STRIDE * place[0], tracks % SIZE[0] - STRIDE * place[1]
        inside = (y >= 0) & (y < side) & (x >= 0) & (x < side)
        return (
            torch.cat([logits[:, order[: _CLASSES - 1]], rare], 1),
            order.argsort().clamp(max=_CLASSES - 1).byte()[truth.int()],
            torch.where(inside, y * side + x, -1),
            window(clip.urgent, place),
            torch.from_numpy(clip.period).view(-1, 1, 1, 1),
            window(clip.cues, place),
            window(clip.colours, place),
            motion[:, :2] / side,
            motion[:, 2:],
            self._areas[:, order[:_CLASSES]],
            self._unsteadiness,
        )
