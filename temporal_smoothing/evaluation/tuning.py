"""The search for settings that suit one recording."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, fields
from math import inf

import numpy as np

from temporal_smoothing.evaluation.accuracy import Accuracy
from temporal_smoothing.evaluation.delay import Delay
from temporal_smoothing.evaluation.excerpt import Excerpt
from temporal_smoothing.evaluation.flicker import Flicker
from temporal_smoothing.evaluation.tracks import measuring_grid
from temporal_smoothing.evaluation.truth import UNLABELLED
from temporal_smoothing.settings import Settings
from temporal_smoothing.smoother import Smoother

STEPS = {"c": 2.0, "sigma": 2.0, "kappa": 3.0}  # the settings searched, each by this factor

_MOST_STEPS = 3  # each way
_STRETCHES = 4
# Points of mIoU that make a gain clear. The consensus is a rougher judge than the truth.
_CLEAR_GAIN, _CLEAR_BLIND_GAIN = 0.1, 1.0
_RAREST_CLASS = 1e-3  # of the consensus; rarer ones are mostly the classifier's own mistakes
_MOST_BLIND_FLICKER = 1.1  # times that of the defaults


@dataclass(frozen=True)
class Trial:
    settings: Settings
    miou: float  # against the truth, or else the consensus
    stretches: tuple[float, ...]  # the same, in equal parts of the excerpt
    flicker: float
    delay: float  # ms


class Tuning:
    """Walks from the given settings, one setting at a time, while that is clearly better."""

    def __init__(self, excerpt: Excerpt, start: Settings, max_delay: float | None) -> None:
        self.trials: dict[Settings, Trial] = {}
        self.excerpt = excerpt
        self.start = self.best = self._tried(start)
        self._defaults = self._tried(start.changed(**{n: getattr(Settings, n) for n in STEPS}))
        self.max_delay = self.max_flicker = inf
        if not excerpt.has_truth:
            # Only the truth can show that a slower output is worth its delay. Or a less steady one
            # its flicker: the consensus sides with any mistake that lasts a few frames.
            self.max_delay = max(self.start.delay, self._defaults.delay)
            self.max_flicker = _MOST_BLIND_FLICKER * self._defaults.flicker
        if max_delay is not None:
            self.max_delay = max_delay

    def search(self) -> Iterator[Trial]:
        """Yield each trial as it ends. Afterwards `best` is the choice."""
        self._keep_best([self._defaults])
        for name, factor in STEPS.items():
            origin, line = self.best, []
            for step in (factor, 1 / factor):
                last = origin
                for taken in range(1, _MOST_STEPS + 1):
                    trial = self._tried(_scaled(origin.settings, name, step**taken))
                    line.append(trial)
                    yield trial
                    nearer_limit = trial.delay < last.delay > self.max_delay
                    past_limit = self.is_late(trial) or self.is_unsteady(trial)
                    if not nearer_limit and (trial.miou <= last.miou or past_limit):
                        break
                    last = trial
            self._keep_best(line)

    def is_late(self, trial: Trial) -> bool:
        return trial.delay > self.max_delay

    def is_unsteady(self, trial: Trial) -> bool:
        return trial.flicker > self.max_flicker

    def _keep_best(self, trials: Iterable[Trial]) -> None:
        for trial in sorted(trials, key=lambda trial: -trial.miou):
            if self._beats_best(trial):
                self.best = trial

    def _beats_best(self, trial: Trial) -> bool:
        if self.is_late(self.best) or self.is_late(trial):
            return trial.delay < self.best.delay
        if self.is_unsteady(trial):
            return False
        clear = _CLEAR_GAIN if self.excerpt.has_truth else _CLEAR_BLIND_GAIN
        wins = np.greater(trial.stretches, self.best.stretches)
        return bool(trial.miou - self.best.miou >= clear and wins.mean() > 0.5)

    def _tried(self, settings: Settings) -> Trial:
        if settings not in self.trials:
            self.trials[settings] = _trial(self.excerpt, settings)
        return self.trials[settings]


def _scaled(settings: Settings, name: str, factor: float) -> Settings:
    limits = next(each.metadata["between"] for each in fields(Settings) if each.name == name)
    value = float(f"{getattr(settings, name) * factor:.3g}")
    return settings.changed(**{name: float(np.clip(value, *limits))})


def _trial(excerpt: Excerpt, settings: Settings) -> Trial:
    smoother, flicker, delay = Smoother(**asdict(settings)), Flicker(), Delay(excerpt.rate)
    whole, parts = Accuracy(), [Accuracy() for _ in range(min(_STRETCHES, excerpt.targets))]
    judged = 0
    for scene in excerpt:
        if scene.fresh:
            smoother.reset()
        labels = smoother.update(scene.shot.image, scene.shot.scores, scene.shot.stamp).labels
        cells = measuring_grid(labels)
        flicker.add(cells, scene.tracks)
        delay.add(cells, scene.changes)
        if scene.target is not None:
            known = scene.target != UNLABELLED
            pixels = scene.target[known], (labels if excerpt.has_truth else cells)[known]
            whole.add(*pixels)
            parts[judged * len(parts) // excerpt.targets].add(*pixels)
            judged += 1

    rarest = 0 if excerpt.has_truth else _RAREST_CLASS
    stretches = tuple(part.common_miou(rarest) for part in parts)
    return Trial(
        settings, whole.common_miou(rarest), stretches, flicker.percent, delay.milliseconds
    )
