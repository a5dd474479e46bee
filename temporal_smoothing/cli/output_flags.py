"""`--out` and `--overwrite`."""

import argparse
from contextlib import AbstractContextManager
from pathlib import Path

from temporal_smoothing.cli.settings_flags import files_named
from temporal_smoothing.recordings.safe_output import safe_output


def add_output_flags(
    parser: argparse.ArgumentParser, metavar: str, meaning: str, default: Path | None = None
) -> None:
    parser.add_argument(
        "--out", type=Path, metavar=metavar, required=default is None, default=default, help=meaning
    )
    parser.add_argument("--overwrite", action="store_true", help="Replace an earlier output.")


def output_from(arguments: argparse.Namespace, *, folder: bool) -> AbstractContextManager[Path]:
    """A temporary path to write to, which becomes `--out` once it is complete."""
    inputs = inputs_of(arguments)
    return safe_output(arguments.out, folder=folder, overwrite=arguments.overwrite, inputs=inputs)


def inputs_of(arguments: argparse.Namespace) -> list[Path]:
    """The files that no output may replace: every path in the flags or settings but `--out`."""
    given = [value for name, value in vars(arguments).items() if name != "out"]
    paths = [
        value
        for values in given
        for value in (values if isinstance(values, list) else [values])
        if isinstance(value, Path)
    ]
    return paths + files_named(arguments)
