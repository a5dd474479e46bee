"""Fit the adaptive filter's gate on synthetic clips. Needs PyTorch.

The classifiers are those that `python -m temporal_smoothing.learning.classifiers` makes.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from joblib import Parallel, delayed
from rich.progress import track

from temporal_smoothing.learning.gate_batches import Batch, WholeClip
from temporal_smoothing.learning.gate_clips import make_clip
from temporal_smoothing.learning.gate_loss import measure
from temporal_smoothing.learning.gate_twin import Twin

_BATCH = 4
_LEARNING_RATE = 0.01
_WARM_UP = 10  # steps
_FINE_SHARE = 0.3  # of batches, with scores finer than the gate's grid
_FINER = 3
_LABELS_SHARE = 0.12  # of batches, with labels for scores


def fit(clips: list[WholeClip], steps: int) -> Twin:
    torch.manual_seed(0)
    twin, rng = Twin(), np.random.default_rng(0)
    optimiser = torch.optim.AdamW(twin.parameters(), _LEARNING_RATE, (0.9, 0.98), weight_decay=0.01)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / _WARM_UP, 1, 1.5 * (1 - step / steps))
    )
    for _ in track(range(steps), "Fitting"):
        batch = Batch.of([clips[i] for i in rng.choice(len(clips), _BATCH, replace=False)], rng)
        finer, labels_only = (
            _FINER if rng.random() < _FINE_SHARE else 1,
            rng.random() < _LABELS_SHARE,
        )
        optimiser.zero_grad()
        measure(twin, batch, finer, labels_only).loss.backward()
        torch.nn.utils.clip_grad_norm_(twin.parameters(), 1, error_if_nonfinite=True)
        optimiser.step()
        schedule.step()
    return twin


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="+", help="the .onnx classifiers")
    parser.add_argument("--out", type=Path, required=True, help="a new .json file")
    parser.add_argument("--clips", type=int, default=120)
    parser.add_argument("--steps", type=int, default=1000)
    arguments = parser.parse_args()
    if arguments.out.exists():
        parser.error(f"{arguments.out} exists: choose another file")

    seeds = range(1, arguments.clips + 1)
    clips = Parallel(n_jobs=-1)(delayed(make_clip)(seed, arguments.models) for seed in seeds)
    torch.set_num_threads(1)  # the tensors are small, and so the fit repeats exactly
    fit([WholeClip(clip) for clip in clips], arguments.steps).gate().save(arguments.out)


if __name__ == "__main__":
    main()
