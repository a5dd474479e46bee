"""Makes glibc reuse the memory of one frame for the next."""

import ctypes
import os
import platform

# For each of mallopt's parameters: the environment variable that outranks us, and our value.
_THRESHOLDS = {
    -1: ("MALLOC_TRIM_THRESHOLD_", 64 * 2**20),
    -3: ("MALLOC_MMAP_THRESHOLD_", 32 * 2**20),
}


def keep_freed_memory() -> None:
    """By default each large message is mapped afresh, and its page faults cost more than a copy."""
    if platform.libc_ver()[0] == "glibc":
        for parameter, (variable, size) in _THRESHOLDS.items():
            if variable not in os.environ:
                ctypes.CDLL(None).mallopt(parameter, size)
