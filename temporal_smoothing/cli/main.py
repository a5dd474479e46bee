"""The `temporal-smoothing` command.

Each command is a module of this folder with a docstring, an `EXAMPLE`, `add_arguments(parser)` and
`run(arguments)`. It imports NumPy and the like inside `run`, so that `--help` answers at once.
"""

import argparse
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from types import FrameType, ModuleType
from typing import NoReturn

from temporal_smoothing.cli.reporting import PROGRAM, describe, report, report_warnings
from temporal_smoothing.limits import MAX_PIXELS

COMMANDS = ("demo", "node", "smooth", "evaluate", "tune", "learn-metric", "robustness", "benchmark")

# OpenCV reads these when it is imported. They keep it from adding to our one line on a bad file.
_OPENCV_ENVIRONMENT = {
    "OPENCV_LOG_LEVEL": "OFF",
    "OPENCV_IO_MAX_IMAGE_PIXELS": str(MAX_PIXELS),
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    previous_handler = signal.signal(signal.SIGTERM, _interrupt)
    arguments = argparse.Namespace()
    try:
        words = list(sys.argv[1:] if argv is None else argv) or ["--help"]
        arguments = _parser(words[:1] if words[0] in COMMANDS else COMMANDS).parse_args(words)
        report_warnings()
        if isinstance(sys.stdout, io.TextIOWrapper):  # a class name may not fit its encoding
            sys.stdout.reconfigure(errors="backslashreplace")
        for name, value in _OPENCV_ENVIRONMENT.items():
            os.environ.setdefault(name, value)
        return _module(arguments.command).run(arguments) or 0
    except Exception as error:
        if not (message := describe(error, getattr(arguments, "input", None))):
            raise
        report(message)
        return 1
    except KeyboardInterrupt as interrupt:
        report("Interrupted.")
        return 128 + (interrupt.args[0] if interrupt.args else signal.SIGINT)
    finally:
        signal.signal(signal.SIGTERM, previous_handler)


def _interrupt(number: int, _frame: FrameType | None) -> NoReturn:
    """Unwind as Ctrl-C does, so that unfinished output is removed."""
    raise KeyboardInterrupt(number)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See {self.prog} --help.\n")


def _parser(commands: Sequence[str]) -> argparse.ArgumentParser:
    modules = {command: _module(command) for command in commands}
    parser = _Parser(
        prog=PROGRAM,
        description="Steadier, more accurate labels behind any per-pixel classifier.",
        epilog=_examples(*modules.values()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for command, module in modules.items():
        description = module.__doc__ or ""
        subparser = subparsers.add_parser(
            command,
            help=description.partition("\n")[0],
            description=description,
            epilog=_examples(module),
            formatter_class=parser.formatter_class,
            allow_abbrev=False,  # or --c would be a prefix of --classes and --config
        )
        module.add_arguments(subparser)
    return parser


def _module(command: str) -> ModuleType:
    return import_module(f"{__package__}.{command.replace('-', '_')}")


def _examples(*modules: ModuleType) -> str:
    lines = [line for module in modules for line in module.EXAMPLE.strip().splitlines()]
    return "\n  ".join(["examples:", *lines])
