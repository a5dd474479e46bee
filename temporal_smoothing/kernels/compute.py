"""How kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit, types
from numba.extending import intrinsic

from temporal_smoothing.kernels.cache import enable_caching

Function = TypeVar("Function", bound=Callable[..., Any])

# Not "nnan" or "ninf": NaN marks scores that carry no evidence.
_FAST_MATH = {"arcp", "contract", "nsz", "reassoc"}
_OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy"}
_LEAN: dict[str, Any] = {"_nrt": False}
_primitive: Any = intrinsic  # called without its first argument, which types cannot say


def kernel(function: Function, **options: Any) -> Function:
    """Compile a function that Python calls. It does not check bounds: its caller must."""
    compiled = njit(**_OPTIONS, **options)(function)
    enable_caching(compiled)
    return cast(Function, compiled)


def lean_kernel(function: Function) -> Function:
    """A kernel that makes and returns no arrays, and so need not count references to them.

    numba counts them atomically at each slice and inlined call, which can triple a pixel's cost.
    """
    return kernel(function, forceinline=False, **_LEAN)


@_primitive
def rarely_called(_: Any) -> Any:
    """Keeps the kernel that calls this out of its callers, whose loops it would slow."""

    def emit(context: Any, builder: Any, *_: Any) -> Any:
        builder.function.attributes.add("noinline")
        builder.function.attributes.add("cold")

    return types.none(), emit


def inlined(function: Function) -> Function:
    """Compile a function into each kernel that calls it. It too must be lean.

    Use it for all shared sums of floats: a kernel that another one calls is optimised twice, and
    the copy that runs after compiling may round otherwise than the one loaded from the cache.
    """
    # By LLVM, since numba 0.56 takes minutes over its own inline="always".
    return cast(Function, njit(forceinline=True, **_OPTIONS, **_LEAN)(function))
