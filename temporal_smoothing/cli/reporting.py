"""Errors and warnings, one line each on standard error."""

import logging
import sys

from temporal_smoothing.errors import InputError

PROGRAM = "temporal-smoothing"
USER_ERRORS = (InputError, OSError, ModuleNotFoundError)


def report(message: str) -> None:
    print(f"{PROGRAM}: {' '.join(message.splitlines())}", file=sys.stderr)


def describe(error: Exception) -> str:
    if isinstance(error, ModuleNotFoundError):
        missing = (error.name or str(error)).partition(".")[0]
        return f"This needs the module {missing}: pip install 'temporal_smoothing[all]'."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return str(error)


def report_warnings() -> None:
    logging.getLogger("temporal_smoothing").handlers = [_Reporter()]


class _Reporter(logging.Handler):
    """Says each warning once, however many passes meet its cause."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self._said:
            self._said.add(message)
            report(f"Warning: {message}")
