"""A finished study's errors, their statistics and the CSV files."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, fields
from pathlib import Path
from statistics import median_low
from typing import Any, NamedTuple

from temporal_smoothing.errors import InputError
from temporal_smoothing.robustness.journal import Key, Outcome
from temporal_smoothing.robustness.metrics import Statistics

ALL = "all"  # corruptions together


class Row(NamedTuple):
    task: str
    scene: str
    algorithm: str
    corruption: str
    frame: int
    metric: str
    value: float


class Results:
    def __init__(self, outcomes: Mapping[Key, Outcome]) -> None:
        self.outcomes = outcomes
        self.rows = [
            Row(*key.place, *error)
            for key, done in outcomes.items()
            for error in done.errors.items()
        ]
        if not self.rows:
            raise InputError("No pixel has known, unoccluded truth: check the truth and its masks.")
        self._errors: dict[tuple[str, ...], dict[str, list[float]]] = defaultdict(dict)
        for row in self.rows:
            for corruption in (row.corruption, ALL):
                by_algorithm = self._errors[row.task, row.metric, corruption]
                by_algorithm.setdefault(row.algorithm, []).append(row.value)

    def select(self, **columns: Any) -> list[Row]:
        """The rows with these values, such as `task="flow"`."""
        return [r for r in self.rows if all(getattr(r, at) == v for at, v in columns.items())]

    def distinct(self, column: str, **columns: Any) -> list[Any]:
        return list(dict.fromkeys(getattr(row, column) for row in self.select(**columns)))

    def ranking(self, task: str, metric: str, corruption: str = ALL) -> dict[str, Statistics]:
        """The algorithms over every scene and frame, with the least mean error first."""
        errors = self._errors.get((task, metric, corruption), {})
        statistics = {algorithm: Statistics.of(values) for algorithm, values in errors.items()}
        return dict(sorted(statistics.items(), key=lambda entry: entry[1].mean))

    def seconds(self, task: str, algorithm: str) -> float | None:
        """The median time for a frame. The slowest is left out, as it may include compiling."""
        times = sorted(
            outcome.seconds
            for key, outcome in self.outcomes.items()
            if (key.task, key.algorithm) == (task, algorithm)
        )
        return median_low(times[:-1]) if len(times) > 1 else None

    def write_tables(self, folder: Path) -> None:
        _write(folder / "results.csv", Row._fields, (r for r in self.rows if r.task != "labels"))
        _write(folder / "labels.csv", Row._fields, self.select(task="labels"))
        sequences = defaultdict(list)
        for row in self.rows:
            for corruption in (row.corruption, ALL):
                sequences[(*row[:3], corruption, row.metric)].append(row.value)
        _write(
            folder / "summary.csv",
            [*Row._fields[:4], "metric", *(field.name for field in fields(Statistics))],
            ((*names, *astuple(Statistics.of(values))) for names, values in sequences.items()),
        )


def _write(file: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    with file.open("w", newline="", encoding="utf-8", errors="replace") as stream:
        csv.writer(stream).writerows(map(_cell, row) for row in (header, *rows))


def _cell(value: Any) -> Any:
    if isinstance(value, str):  # a spreadsheet must not take a scene's name for a formula
        return f"'{value}" if value.startswith(tuple("=+-@\t\r")) else value
    return f"{value:.6g}" if isinstance(value, float) else value
