"""Plans the study, resumes it and writes it up."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import closing
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from joblib import cpu_count

from temporal_smoothing.errors import InputError
from temporal_smoothing.recordings.safe_output import safe_output
from temporal_smoothing.robustness import journal
from temporal_smoothing.robustness.algorithms import Algorithm, Function, built_in, own, smoothers
from temporal_smoothing.robustness.experiment import Experiment
from temporal_smoothing.robustness.folders import find_scenes
from temporal_smoothing.robustness.names import CORRUPTIONS, TASKS, UNSMOOTHED
from temporal_smoothing.robustness.report import write_report
from temporal_smoothing.robustness.results import Results
from temporal_smoothing.robustness.scene import Scene, drive_scenes
from temporal_smoothing.synthetic import Drive

_JOURNAL = "journal.jsonl"
_UNFINISHED_JOURNAL = f"unfinished-{_JOURNAL}"  # `safe_output` ignores names that begin so
_ILLUSTRATED_SCENES = 3  # of each task

Progress = Callable[[Iterable[Any], str, int], Iterable[Any]]


def run_study(
    out: Path | str,
    data: Path | str | Drive | None = None,
    *,
    algorithms: Collection[str] | None = None,
    corruptions: Collection[str] = CORRUPTIONS,
    tasks: Collection[str] = TASKS,
    frames: range | None = None,
    flow: Mapping[str, Function] | None = None,
    stereo: Mapping[str, Function] | None = None,
    threads: int = 0,
    overwrite: bool = False,
    progress: Progress = lambda items, *_: items,
) -> Results:
    """Write the study to the folder `out`. `flow` and `stereo` are functions of your own, by name.

    Frames are counted from 1. What an interrupted run left in `out` is reused. So is a finished
    study, if this one only adds to it.
    """
    out, data = Path(out), Path(data) if isinstance(data, str) else data or Drive()
    chosen = _chosen_algorithms(algorithms, own("flow", flow or {}) + own("stereo", stereo or {}))
    corruptions = _among("corruption", corruptions, CORRUPTIONS)
    tasks = _among("task", tasks, TASKS)
    scenes = drive_scenes(data) if isinstance(data, Drive) else find_scenes(data)
    experiments = _plan(
        [scene for scene in scenes if scene.task in tasks], chosen, corruptions, frames
    )

    finished = {} if overwrite else journal.read_journal(out / _JOURNAL)
    may_replace = overwrite or _only_adds(experiments, finished)
    if not out.exists():
        out.mkdir(parents=True)
    inputs, unfinished = [data] if isinstance(data, Path) else [], out / _UNFINISHED_JOURNAL
    with safe_output(out, folder=True, overwrite=may_replace, inputs=inputs) as folder:
        done = finished | journal.read_journal(unfinished)
        for experiment in experiments:
            missing, title = (
                experiment.missing(done),
                f"{experiment.scene.name}: {experiment.scene.task}",
            )
            with closing(experiment.run(missing, threads or cpu_count())) as entries:
                for key, outcome in progress(entries, title, len(missing)):
                    journal.append(unfinished, [(key, outcome)])
                    done[key] = outcome
        results = Results(
            {key: done[key] for experiment in experiments for key in experiment.planned}
        )
        journal.append(folder / _JOURNAL, results.outcomes.items())
        results.write_tables(folder)
        write_report(folder / "report.html", results, experiments)

    unfinished.unlink(missing_ok=True)
    written = {key.place for key in results.outcomes}
    if rest := [entry for entry in done.items() if entry[0].place not in written]:
        journal.append(unfinished, rest)  # keep what a wider, interrupted study computed
    return results


def _only_adds(experiments: list[Experiment], finished: Collection[journal.Key]) -> bool:
    """Whether every finished result would be kept."""
    planned = {key for experiment in experiments for key in experiment.planned}
    # A user's function may have changed in ways that its file does not show, such as its weights.
    own_names = {
        each.name for experiment in experiments for each in experiment.algorithms if each.source
    }
    kept = (key in planned and key.algorithm not in own_names for key in finished)
    return bool(finished) and all(kept)


def _chosen_algorithms(names: Collection[str] | None, added: list[Algorithm]) -> list[Algorithm]:
    ours = built_in()
    taken = [UNSMOOTHED, *(algorithm.name for algorithm in ours + added)]
    if twice := [algorithm.name for algorithm in added if taken.count(algorithm.name) > 1]:
        raise InputError(f"Two algorithms are called {twice[0]}: give yours another name.")
    wanted = taken if names is None else _among("algorithm", names, taken[1:])
    chosen = [algorithm for algorithm in ours if algorithm.name in wanted] + added
    flows = [algorithm for algorithm in chosen if algorithm.task == "flow"]
    return chosen + (smoothers(flows) if flows else [])


def _among(what: str, names: Collection[str], known: Sequence[str]) -> list[str]:
    """The names, once each and in the known order."""
    names = [names] if isinstance(names, str) else names
    for name in names:
        if name not in known:
            hint = get_close_matches(name, known, 1) or known
            raise InputError(f"There is no {what} {name!r}: try {', '.join(hint)}.")
    return [name for name in known if name in names]


def _plan(
    scenes: list[Scene], algorithms: list[Algorithm], corruptions: list[str], frames: range | None
) -> list[Experiment]:
    if frames is not None and (frames.step != 1 or frames.start < 1):
        raise InputError(f"The frames are {frames}: pass consecutive ones, counted from 1.")
    experiments: list[Experiment] = []
    for scene in scenes:
        numbers = [
            n
            for n in range(1, max(scene.with_truth, default=0) + 1)
            if frames is None or n in frames
        ]
        fitting = [algorithm for algorithm in algorithms if algorithm.task == scene.task]
        illustrated = (
            sum(experiment.scene.task == scene.task for experiment in experiments)
            < _ILLUSTRATED_SCENES
        )
        experiment = Experiment(scene, numbers, fitting, corruptions, illustrated)
        if experiment.planned:
            experiments.append(experiment)
    if not experiments:
        raise InputError(
            "Nothing is left to run: choose tasks, algorithms and frames that have truth."
        )
    return experiments
