"""A disk that fills up."""

import resource
from contextlib import contextmanager


@contextmanager
def full_disk(after):
    """Writing past this many bytes of any file fails."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (after, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
