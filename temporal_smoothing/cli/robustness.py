"""Rank optical flow and stereo algorithms under brightness jumps, noise and blur.

Runs on our synthetic drive, or on --data, and writes results.csv and report.html.
After an interruption, the same command resumes.
"""

import argparse
import pkgutil
import re
import sys
from collections.abc import Callable
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import TYPE_CHECKING, Any

from temporal_smoothing.cli.output_flags import add_output_flags
from temporal_smoothing.cli.progress import track
from temporal_smoothing.errors import InputError
from temporal_smoothing.robustness import names

if TYPE_CHECKING:
    from temporal_smoothing.robustness.results import Results

EXAMPLE = """
temporal-smoothing robustness --out study
temporal-smoothing robustness --frames 36-45 --algorithms bbpw dis --flow mine.py:flow --out mine
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data",
        type=Path,
        metavar="DIR",
        help="A sequence (left/ with flow/, or with right/ and disparity/) or Middlebury folders.",
    )
    add_output_flags(parser, "DIR", "The folder for the tables and the report.")
    for flag, choices, default in (
        ("--corruptions", names.CORRUPTIONS, names.CORRUPTIONS),
        ("--algorithms", names.FLOW_ALGORITHMS + names.STEREO_ALGORITHMS, None),
        ("--tasks", names.TASKS, names.TASKS),
    ):
        meaning = f"Any of {', '.join(choices)}. Default: all."
        parser.add_argument(flag, nargs="+", metavar="NAME", default=default, help=meaning)
    parser.add_argument(
        "--frames", type=_frames, metavar="N|A-B", help="The first N, or A to B, counted from 1."
    )
    for flag, signature in (
        ("--flow", "(first, second)"),
        ("--stereo", "(left, right, max_disparity)"),
    ):
        parser.add_argument(
            flag,
            nargs="+",
            action="extend",
            default=[],
            metavar="FILE.py:FUNCTION",
            help=f"Also rank your own function{signature}. MODULE:FUNCTION works too.",
        )
    parser.add_argument(
        "--threads", type=_count, default=0, metavar="N", help="Default: one for each core."
    )


def run(arguments: argparse.Namespace) -> None:
    import cv2

    from temporal_smoothing.robustness.study import run_study

    cv2.setNumThreads(1)  # the study runs several algorithms at once instead
    results = run_study(
        arguments.out,
        arguments.data,
        algorithms=arguments.algorithms,
        corruptions=arguments.corruptions,
        tasks=arguments.tasks,
        frames=arguments.frames,
        flow=_functions(arguments.flow),
        stereo=_functions(arguments.stereo),
        threads=arguments.threads,
        overwrite=arguments.overwrite,
        progress=track,
    )
    _print_rankings(results)
    print(f"Report: {arguments.out / 'report.html'}")


def _print_rankings(results: "Results") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    console = Console(markup=False, highlight=False, emoji=False)
    for task in results.distinct("task"):
        corruptions = results.distinct("corruption", task=task)
        corruptions += ["all"] * (len(corruptions) > 1)
        for metric in results.distinct("metric", task=task):
            rankings = [results.ranking(task, metric, corruption) for corruption in corruptions]
            columns = (Column(corruption, justify="right") for corruption in corruptions)
            table = Table(f"{task}: mean {metric}", *columns, box=box.SIMPLE_HEAD, show_edge=False)
            for algorithm in rankings[-1]:
                table.add_row(algorithm, *(f"{each[algorithm].mean:.2f}" for each in rankings))
            console.print(table, "")


def _frames(text: str) -> range:
    numbers = re.fullmatch(r"(?:(\d+)-)?(\d+)", text)
    if not numbers or not 1 <= int(numbers[1] or 1) <= int(numbers[2]):
        raise argparse.ArgumentTypeError("give a count such as 10, or a range such as 36-45")
    return range(int(numbers[1] or 1), int(numbers[2]) + 1)


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError("give a whole number")
    return int(text)


def _functions(references: list[str]) -> dict[str, Callable[..., Any]]:
    """The user's functions by name. A name that is taken gets its file's name in front."""
    from temporal_smoothing.robustness.algorithms import explained

    functions: dict[str, Callable[..., Any]] = {}
    for reference in references:
        source, _, name = reference.rpartition(":")
        if not source or not name:
            raise InputError(f"{reference} names no function: write FILE.py:FUNCTION.")
        try:
            function = _from_file(Path(source), name) if source.endswith(".py") else None
            function = function or pkgutil.resolve_name(reference)
        except Exception as error:
            raise InputError(f"{reference} cannot be loaded: {explained(error)}") from error
        taken = name in (*functions, *names.FLOW_ALGORITHMS, *names.STEREO_ALGORITHMS)
        functions[f"{Path(source).name}:{name}" if taken else name] = function
    return functions


def _from_file(file: Path, name: str) -> Any:
    sys.path.append(str(file.resolve().parent))  # for the modules beside it
    specification: Any = spec_from_file_location(f"own_{file.stem}", file)
    module = sys.modules[specification.name] = module_from_spec(specification)
    specification.loader.exec_module(module)
    return getattr(module, name)
