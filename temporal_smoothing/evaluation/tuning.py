"""The search for settings that suit one recording."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, fields
from math import inf

import numpy as np

from temporal_smoothing.evaluation.accuracy import Accuracy
from temporal_smoothing.evaluation.delay import Delay
from temporal_smoothing.evaluation.excerpt import Excerpt
from temporal_smoothing.evaluation.flicker import Flicker
from temporal_smoothing.evaluation.regions import Phantoms
from temporal_smoothing.evaluation.tracks import measuring_grid
from temporal_smoothing.evaluation.truth import UNLABELLED
from temporal_smoothing.settings import Settings
from temporal_smoothing.smoother import Smoother

STEPS = {"c": 2.0, "sigma": 2.0, "kappa": 3.0}  # the settings searched, each by this factor

_MOST_STEPS = 3  # each way
_STRETCHES = 4
_CLEAR_GAIN = 0.1  # points of mIoU against the truth
_CLEAR_CONSENSUS_GAIN = 1.0  # against the consensus, which is less exact
_RAREST_CLASS = 1e-3  # of the consensus; rarer classes are mostly the classifier's own mistakes
_MOST_FLICKER_WITHOUT_TRUTH = 1.1  # times that of the defaults
_MOST_PHANTOMS_IN_A_CLASS = 1.05  # times; one class varies more by chance than all together


@dataclass(frozen=True)
class Trial:
    settings: Settings
    miou: float  # against the truth, or else the consensus
    stretches: tuple[float, ...]  # the mIoU of equal parts of the excerpt
    flicker: float
    delay: float  # ms
    phantoms: Phantoms


class Tuning:
    """Starts from the given settings, and changes one at a time while that is clearly better."""

    def __init__(self, excerpt: Excerpt, start: Settings, max_delay: float | None) -> None:
        self.trials: dict[Settings, Trial] = {}
        self.excerpt = excerpt
        self.start = self.best = self._tried(start)
        self._defaults = self._tried(start.changed(**{n: getattr(Settings, n) for n in STEPS}))
        self.max_delay = self.max_flicker = inf
        if not excerpt.has_truth:
            # Only truth can show that more delay or more flicker is worth it, because the
            # consensus agrees with any mistake that the classifier makes for a few frames.
            self.max_delay = max(self.start.delay, self._defaults.delay)
            self.max_flicker = _MOST_FLICKER_WITHOUT_TRUTH * self._defaults.flicker
        if max_delay is not None:
            self.max_delay = max_delay

    def search(self) -> Iterator[Trial]:
        """Yield each trial as it ends. Afterwards `best` is the choice."""
        self._keep_best([self._defaults])
        for name, factor in STEPS.items():
            origin, tried = self.best, []
            for step in (factor, 1 / factor):
                last = origin
                for taken in range(1, _MOST_STEPS + 1):
                    trial = self._tried(_scaled(origin.settings, name, step**taken))
                    tried.append(trial)
                    yield trial
                    if not self._is_progress(trial, last):
                        break
                    last = trial
            self._keep_best(tried)

    def is_late(self, trial: Trial) -> bool:
        return trial.delay > self.max_delay

    def is_unsteady(self, trial: Trial) -> bool:
        return trial.flicker > self.max_flicker

    def adds_phantoms(self, trial: Trial) -> bool:
        """Against the settings that the search started from."""
        return _has_more(trial.phantoms, self.start.phantoms)

    def exceeds_classifier(self, trial: Trial) -> bool:
        """In phantoms. The consensus cannot tell, since it is made of the classifier's labels."""
        excerpt = self.excerpt
        return excerpt.has_truth and _has_more(trial.phantoms, excerpt.classifier_phantoms)

    def _is_progress(self, trial: Trial, last: Trial) -> bool:
        """Whether another step in this direction is worth trying."""
        if self.is_late(last) and trial.delay < last.delay:
            return True
        if self.exceeds_classifier(last) and not _has_more(trial.phantoms, last.phantoms):
            return True
        return trial.miou > last.miou and not (self.is_late(trial) or self.is_unsteady(trial))

    def _keep_best(self, trials: Iterable[Trial]) -> None:
        for trial in sorted(trials, key=lambda trial: -trial.miou):
            if self._beats_best(trial):
                self.best = trial

    def _beats_best(self, trial: Trial) -> bool:
        """The limits on phantoms, delay and flicker count first, and then mIoU."""
        if self.adds_phantoms(trial):
            return False
        if self.is_late(self.best) or self.is_late(trial):
            return trial.delay < self.best.delay
        if self.is_unsteady(trial):
            return False
        if self.exceeds_classifier(trial) != self.exceeds_classifier(self.best):
            return self.exceeds_classifier(self.best)
        clear = _CLEAR_GAIN if self.excerpt.has_truth else _CLEAR_CONSENSUS_GAIN
        wins = np.greater(trial.stretches, self.best.stretches)
        return bool(trial.miou - self.best.miou >= clear and wins.mean() > 0.5)

    def _tried(self, settings: Settings) -> Trial:
        if settings not in self.trials:
            self.trials[settings] = _trial(self.excerpt, settings)
        return self.trials[settings]


def _has_more(phantoms: Phantoms, limit: Phantoms) -> bool:
    ratios = phantoms.over(limit)
    return ratios.pixels > 1 or ratios.regions > 1 or ratios.worst_class > _MOST_PHANTOMS_IN_A_CLASS


def _scaled(settings: Settings, name: str, factor: float) -> Settings:
    limits = next(each.metadata["between"] for each in fields(Settings) if each.name == name)
    value = float(f"{getattr(settings, name) * factor:.3g}")
    return settings.changed(**{name: float(np.clip(value, *limits))})


def _trial(excerpt: Excerpt, settings: Settings) -> Trial:
    smoother, flicker, delay = Smoother(**asdict(settings)), Flicker(), Delay(excerpt.rate)
    whole, parts = Accuracy(), [Accuracy() for _ in range(min(_STRETCHES, excerpt.targets))]
    phantoms, judged = Phantoms(), 0
    for stored in excerpt:
        if stored.starts_run:
            smoother.reset()
        frame, target = stored.frame, stored.target
        labels = smoother.update(frame.image, frame.scores, frame.stamp).labels
        small_labels = measuring_grid(labels)
        flicker.add(small_labels, stored.tracks)
        delay.add(small_labels, stored.changes)
        if target is not None:
            labels, known = labels if excerpt.has_truth else small_labels, target != UNLABELLED
            phantoms.add(labels, target)
            for accuracy in (whole, parts[judged * len(parts) // excerpt.targets]):
                accuracy.add(target[known], labels[known])
            judged += 1

    rarest = 0 if excerpt.has_truth else _RAREST_CLASS
    miou, stretches = whole.common_miou(rarest), tuple(part.common_miou(rarest) for part in parts)
    return Trial(settings, miou, stretches, flicker.percent, delay.milliseconds, phantoms)
