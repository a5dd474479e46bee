"""Fit ONNX classifiers on varied synthetic drives. Needs PyTorch and onnx.

`classifier.onnx` is the one that the demo ships. The others err in different ways, as material
for fitting a filter that has to work behind any classifier.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from joblib import Parallel, delayed
from torch.nn import functional

from temporal_smoothing.learning.segmenter import Segmenter, enlarge
from temporal_smoothing.synthetic import CLASSES, Drive

FIRST_SEED = 1000  # lower seeds stay unseen
_FRAMES_A_WORLD = 6
_TEST_WORLDS = 32
_BATCH = 12
_CROP = (128, 160)
_LABEL_STRIDE = 4


@dataclass(frozen=True)
class Recipe:
    widths: tuple[int, ...]
    dilations: tuple[int, ...]
    stride: int
    worlds: int  # few, so that it errs on new ones as a real network does
    steps: int
    sharpness: float = 1.0  # a factor on the fitted logits


RECIPES = {
    "classifier": Recipe((12, 16, 24, 40), (1, 2), stride=4, worlds=64, steps=2500),
    "shallow": Recipe((12, 24), (), stride=4, worlds=64, steps=400),
    "middling": Recipe((12, 24, 40, 56), (1, 2), stride=4, worlds=40, steps=700),
    "deep": Recipe((12, 24, 48, 64, 64), (1, 2), stride=8, worlds=64, steps=700),
    "overconfident": Recipe((12, 24, 48), (2, 4), stride=4, worlds=24, steps=500, sharpness=3.0),
}


def photograph(seed: int) -> tuple[np.ndarray, np.ndarray]:
    """RGB images and their labels, far enough apart in one world to differ."""
    frames = list(Drive.varied(seed, frames=_FRAMES_A_WORLD, rate=0.7))
    images = np.stack([frame.left[..., ::-1] for frame in frames])
    return images, np.stack([frame.labels for frame in frames])


def fit(recipe: Recipe, images: torch.Tensor, labels: torch.Tensor) -> Segmenter:
    torch.manual_seed(0)
    network = Segmenter(len(CLASSES), recipe.widths, recipe.dilations, recipe.stride)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.03, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-2, recipe.steps, pct_start=0.1)
    # Rare classes count for more, or a small network would never name them.
    rarity = 1 / (labels.flatten().bincount(minlength=len(CLASSES)) + 1)
    for batch, truth in _crops(images, labels, rarity**0.7, recipe.steps):
        logits = enlarge(network(_recoloured(batch)), truth)
        optimiser.zero_grad()
        functional.cross_entropy(logits, truth, rarity**0.2).backward()
        optimiser.step()
        schedule.step()
    for parameter in network.head.parameters():
        parameter.data *= recipe.sharpness
    return network.eval()


def _crops(
    images: torch.Tensor, labels: torch.Tensor, odds: torch.Tensor, batches: int
) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
    """Batches of crops, each around a pixel that is drawn by the `odds` of its class."""
    spacing, crop = 8, torch.tensor(_CROP)
    candidates = odds[labels[:, ::spacing, ::spacing].long()]
    drawn = candidates.flatten().multinomial(batches * _BATCH, replacement=True)
    places = torch.stack(torch.unravel_index(drawn, candidates.shape), 1)
    corners = places[:, 1:] * spacing - (torch.rand(len(places), 2) * crop).long()
    places[:, 1:] = corners.clamp(min=0).minimum(torch.tensor(labels.shape[1:]) - crop)
    centres = slice(_LABEL_STRIDE // 2, None, _LABEL_STRIDE)
    for chosen in places.split(_BATCH):
        windows = [
            (frame, slice(top, top + _CROP[0]), slice(left, left + _CROP[1]))
            for frame, top, left in chosen.tolist()
        ]
        batch, truth = (torch.stack([each[at] for at in windows]) for each in (images, labels))
        if torch.rand(()) < 0.5:
            batch, truth = batch.flip(2), truth.flip(2)
        yield _as_input(batch), truth[:, centres, centres].long()


def _as_input(images: torch.Tensor) -> torch.Tensor:
    return images.permute(0, 3, 1, 2) / 255


def _recoloured(batch: torch.Tensor) -> torch.Tensor:
    draws = torch.randn(len(batch), 5, 1, 1)
    gain, offset = (0.12 * draws[:, :1] + 0.03 * draws[:, 1:4]).exp(), 0.02 * draws[:, 4:]
    return (batch * gain + offset).clamp(0, 1)


@torch.no_grad()
def mean_iou(network: Segmenter, images: torch.Tensor, labels: torch.Tensor) -> float:
    classes = len(CLASSES)
    confusion = torch.zeros(classes, classes)
    for batch, truth in zip(images.split(_BATCH), labels.split(_BATCH), strict=True):
        pairs = enlarge(network(_as_input(batch)), truth).argmax(1) * classes + truth
        confusion += pairs.flatten().bincount(minlength=classes**2).view_as(confusion)
    right = confusion.diag()
    return 100 * float((right / (confusion.sum(0) + confusion.sum(1) - right)).nanmean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="the folder for the .onnx files")
    parser.add_argument("--only", nargs="+", choices=RECIPES, default=list(RECIPES))
    parser.add_argument("--longer", type=int, default=1, help="train this many times as long")
    arguments = parser.parse_args()
    paths = {name: arguments.out / f"{name}.onnx" for name in arguments.only}
    if any(path.exists() for path in paths.values()):
        parser.error(f"{arguments.out} already holds classifiers: choose another folder")
    arguments.out.mkdir(parents=True, exist_ok=True)

    worlds = _TEST_WORLDS + max(RECIPES[name].worlds for name in paths)
    rendered = Parallel(n_jobs=-1)(delayed(photograph)(FIRST_SEED + n) for n in range(worlds))
    images, labels = (
        torch.from_numpy(np.concatenate(arrays)) for arrays in zip(*rendered, strict=True)
    )
    test = slice(_TEST_WORLDS * _FRAMES_A_WORLD)
    for name, path in paths.items():
        train = slice(test.stop, test.stop + RECIPES[name].worlds * _FRAMES_A_WORLD)
        recipe = replace(RECIPES[name], steps=RECIPES[name].steps * arguments.longer)
        network = fit(recipe, images[train], labels[train])
        accuracy = mean_iou(network, images[test], labels[test])
        network.export(path)
        print(f"{path}: {accuracy:.1f} mIoU on {_TEST_WORLDS} unseen worlds", flush=True)


if __name__ == "__main__":
    main()
