"""Errors and warnings, one line each on standard error."""

import logging
import sys

from temporal_smoothing.errors import InputError
from temporal_smoothing.missing_module import describe_missing

PROGRAM = "temporal-smoothing"

_OPENCV_OUT_OF_MEMORY = -4  # cv2.Error.StsNoMem


def report(message: str) -> None:
    print(f"{PROGRAM}: {' '.join(message.splitlines())}", file=sys.stderr)


def describe(error: Exception, source: object = None) -> str | None:
    """One line for the user, or None if the error is a fault of ours and needs its traceback.

    `source` is the input that was being worked on.
    """
    if isinstance(error, MemoryError) or _is_opencv_out_of_memory(error):
        detail = getattr(error, "err", None) or str(error).rstrip(".")
        return (
            f"The memory ran out{f' on {source}' if source else ''}{detail and f' ({detail})'}: "
            "free some, or use smaller images or scores."
        )
    if isinstance(error, ModuleNotFoundError):
        return describe_missing(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return str(error) if isinstance(error, InputError | OSError) else None


def _is_opencv_out_of_memory(error: Exception) -> bool:
    from_opencv = type(error).__module__ == "cv2"  # without importing it, which takes time
    return from_opencv and getattr(error, "code", None) == _OPENCV_OUT_OF_MEMORY


def report_warnings() -> None:
    logging.getLogger("temporal_smoothing").handlers = [_Reporter()]


class _Reporter(logging.Handler):
    """Prints each warning once, even if a recording is read several times."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._printed: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self._printed:
            self._printed.add(message)
            report(f"Warning: {message}")
