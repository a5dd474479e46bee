"""Which flow and stereo to trust on a moving platform: the study of Morales et al."""

from importlib import import_module
from typing import Any

__all__ = ["bbpw", "bp", "clg", "dis", "dp", "hs", "run_study", "sgbm", "sgm_bt", "sgm_mi", "tvl1"]


def __getattr__(name: str) -> Any:
    """Import numba only once it is needed, so that `--help` answers at once."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = "study" if name == "run_study" else "algorithms"
    return getattr(import_module(f"{__name__}.{module}"), name)
