"""Class names and colours."""

from dataclasses import dataclass

from temporal_smoothing.errors import InputError
from temporal_smoothing.limits import MAX_CLASSES


@dataclass(frozen=True)
class Classes:
    """The classifier's classes, by id. There are none where the user named none."""

    names: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.names)


def load_classes(given: int | str | tuple[str, ...]) -> Classes:
    """Read the `classes` setting."""
    if isinstance(given, tuple):
        return Classes(given)
    if isinstance(given, str) or not 0 <= given <= MAX_CLASSES:
        raise InputError(f"classes cannot be {given!r}: give a count up to {MAX_CLASSES}.")
    return Classes(tuple(f"class {number}" for number in range(given)))
