"""Steadier, more accurate labels at camera rate behind any per-pixel classifier."""

from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

from temporal_smoothing.errors import InputError

if TYPE_CHECKING:
    from temporal_smoothing.result import Result
    from temporal_smoothing.scores.reader import Scores
    from temporal_smoothing.smoother import Smoother

__all__ = ["InputError", "Result", "Scores", "Smoother"]
_MODULES = {"Result": "result", "Scores": "scores.reader", "Smoother": "smoother"}

# colcon generates `temporal_smoothing.msg` into a second folder of this name.
__path__ = extend_path(__path__, __name__)


def __getattr__(name: str) -> Any:
    """Import numba only once it is needed, so that `--help` answers at once."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
