"""Fit ONNX classifiers on synthetic drives. Needs PyTorch and onnx, and uses a GPU if there is one.

`classifier.onnx` is the one that the demo ships. The others are material for fitting the default
filter: each has seen only some worlds, and errs in its own way on the rest.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from joblib import Parallel, delayed
from torch.nn import functional

from temporal_smoothing.learning.segmenter import Segmenter, enlarge
from temporal_smoothing.synthetic import CLASSES, Drive

WORLDS = {"street": Drive.varied, "indoor": Drive.indoor, "off_road": Drive.off_road}
FIRST_SEED = 1000  # lower seeds stay unseen
_FRAMES_A_WORLD = 6
_BATCH = 12
_LABEL_STRIDE = 4


@dataclass(frozen=True)
class Recipe:
    widths: tuple[int, ...]
    dilations: tuple[int, ...]
    stride: int
    kinds: tuple[str, ...]  # of world
    worlds: int  # of each kind: few, so that it errs on new ones as a real network does
    steps: int = 3000
    crop: tuple[int, int] = (256, 320)


_SMALL, _MEDIUM, _DEEP = (12, 16, 24, 40), (16, 24, 48, 64), (16, 32, 48, 64, 96)
RECIPES = {
    "classifier": Recipe(_SMALL, (1, 2), 4, ("street",), 64, steps=2500, crop=(128, 160)),
    "street_deep": Recipe(_DEEP, (1, 2), 4, ("street",), 128),
    "street_narrow": Recipe(_DEEP, (1, 2), 4, ("street",), 12),
    "street_coarse": Recipe(_DEEP, (1, 2), 8, ("street",), 48),
    "indoor_medium": Recipe(_MEDIUM, (1, 2, 4), 4, ("indoor",), 48),
    "indoor_coarse": Recipe(_DEEP, (1, 2), 8, ("indoor",), 96),
    "off_road_medium": Recipe(_MEDIUM, (1, 2, 4), 4, ("off_road",), 48),
    "outdoor_deep": Recipe(_DEEP, (1, 2), 4, ("street", "off_road"), 32),
    "everywhere_deep": Recipe(_DEEP, (1, 2), 4, tuple(WORLDS), 96),
    "everywhere_small": Recipe(_SMALL, (2, 4), 4, tuple(WORLDS), 16),
}


def fit_classifiers(recipes: dict[str, Recipe], folder: Path) -> None:
    """Writes NAME.onnx for each."""
    seeds = {
        (kind, FIRST_SEED + number)
        for recipe in recipes.values()
        for kind in recipe.kinds
        for number in range(recipe.worlds)
    }
    rendered = Parallel(n_jobs=-1)(delayed(_photograph)(*world) for world in seeds)
    photographs = dict(zip(seeds, rendered, strict=True))

    def training_set(recipe: Recipe) -> list[np.ndarray]:
        numbers = range(FIRST_SEED, FIRST_SEED + recipe.worlds)
        chosen = [photographs[kind, seed] for kind in recipe.kinds for seed in numbers]
        return [np.concatenate(arrays) for arrays in zip(*chosen, strict=True)]

    Parallel(n_jobs=-1)(
        delayed(_fit)(recipe, *training_set(recipe), folder / f"{name}.onnx")
        for name, recipe in recipes.items()
    )


def _photograph(kind: str, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """RGB images and their labels, far enough apart in one world to differ."""
    frames = list(WORLDS[kind](seed, frames=_FRAMES_A_WORLD, rate=0.4))
    images = np.stack([frame.left[..., ::-1] for frame in frames])
    return images, np.stack([frame.labels for frame in frames])


def _fit(recipe: Recipe, images: np.ndarray, labels: np.ndarray, path: Path) -> None:
    torch.manual_seed(0)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    pictures, truths = (torch.tensor(array, device=device) for array in (images, labels))
    network = Segmenter(len(CLASSES), recipe.widths, recipe.dilations, recipe.stride).to(device)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.03, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-2, recipe.steps, pct_start=0.1)
    # Rare classes count for more, or a small network would never name them.
    rarity = 1 / (truths[:, ::8, ::8].flatten().bincount(minlength=len(CLASSES)) + 1)
    for batch, truth in _crops(pictures, truths, rarity**0.7, recipe):
        logits = enlarge(network(_recoloured(batch)), truth)
        optimiser.zero_grad()
        functional.cross_entropy(logits, truth, rarity**0.2).backward()
        optimiser.step()
        schedule.step()
    network.cpu().export(path)


def _crops(
    images: torch.Tensor, labels: torch.Tensor, odds: torch.Tensor, recipe: Recipe
) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
    """Batches of crops, each around a pixel that is drawn by the `odds` of its class."""
    spacing, crop = 8, torch.tensor(recipe.crop)
    candidates = odds[labels[:, ::spacing, ::spacing].long()]
    drawn = candidates.flatten().multinomial(recipe.steps * _BATCH, replacement=True).cpu()
    places = torch.stack(torch.unravel_index(drawn, candidates.shape), 1)
    corners = places[:, 1:] * spacing - (torch.rand(len(places), 2) * crop).long()
    places[:, 1:] = corners.clamp(min=0).minimum(torch.tensor(labels.shape[1:]) - crop)
    centres = slice(_LABEL_STRIDE // 2, None, _LABEL_STRIDE)
    for chosen in places.split(_BATCH):
        windows = [
            (frame, slice(top, top + recipe.crop[0]), slice(left, left + recipe.crop[1]))
            for frame, top, left in chosen.tolist()
        ]
        batch, truth = (torch.stack([each[at] for at in windows]) for each in (images, labels))
        if torch.rand(()) < 0.5:
            batch, truth = batch.flip(2), truth.flip(2)
        yield batch.permute(0, 3, 1, 2) / 255, truth[:, centres, centres].long()


def _recoloured(batch: torch.Tensor) -> torch.Tensor:
    draws = torch.randn(len(batch), 5, 1, 1, device=batch.device)
    gain, offset = (0.12 * draws[:, :1] + 0.03 * draws[:, 1:4]).exp(), 0.02 * draws[:, 4:]
    return (batch * gain + offset).clamp(0, 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="the folder for the .onnx files")
    parser.add_argument("--only", nargs="+", choices=RECIPES, default=list(RECIPES))
    arguments = parser.parse_args()
    if any((arguments.out / f"{name}.onnx").exists() for name in arguments.only):
        parser.error(f"{arguments.out} already holds classifiers: choose another folder")
    arguments.out.mkdir(parents=True, exist_ok=True)
    fit_classifiers({name: RECIPES[name] for name in arguments.only}, arguments.out)


if __name__ == "__main__":
    main()
