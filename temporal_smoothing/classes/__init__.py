"""Class names and colours, from a count, a list of names or a class file."""

from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

import numpy as np

from temporal_smoothing.classes.colours import Colour, default_colours
from temporal_smoothing.classes.files import read_class_file
from temporal_smoothing.errors import InputError
from temporal_smoothing.limits import MAX_CLASSES


@dataclass(frozen=True)
class Classes:
    """The classifier's classes, by id. It is empty if the user named none."""

    names: tuple[str, ...] = ()
    own_colours: tuple[Colour, ...] = ()  # a class file's, if it has any

    def __len__(self) -> int:
        return len(self.names)

    def name(self, label: int) -> str:
        return self.names[label] if label < len(self) else f"class {label}"

    def id_of(self, text: str) -> int:
        """The id that the user means by a name in any letter case, or by a number."""
        names = [name.lower() for name in self.names]
        if text.lower() in names:
            return names.index(text.lower())
        if text.isdecimal():
            return int(text)
        nearest = "".join(f", such as {name!r}" for name in get_close_matches(text, names, 1, 0))
        raise InputError(f"There is no class {text!r}: give an id, or a name in classes{nearest}.")

    @property
    def colours(self) -> tuple[Colour, ...]:
        return tuple((red, green, blue) for blue, green, red in self.palette(len(self)).tolist())

    def palette(self, count: int) -> np.ndarray:
        """BGR rows for the ids below `count`. An id's colour does not depend on the count."""
        colours = default_colours(self.names, count)
        if self.own_colours:
            colours[: len(self)] = np.array(self.own_colours)[:count]
        return np.ascontiguousarray(colours[:, ::-1])


def load_classes(given: int | str | tuple[str, ...]) -> Classes:
    """Read the `classes` setting."""
    if isinstance(given, str) and given:
        return _from_file(Path(given))
    count = len(given) if isinstance(given, str | tuple) else given
    if not 0 <= count <= MAX_CLASSES:
        raise InputError(f"There cannot be {count} classes: give up to {MAX_CLASSES}.")
    return Classes(given if isinstance(given, tuple) else tuple(map(Classes().name, range(count))))


def _from_file(path: Path) -> Classes:
    """Ids that the file skips keep a default name and colour."""
    entries = read_class_file(path)
    default = load_classes(max(entries) + 1)
    names, colours = list(default.names), list(default.colours)
    for label, entry in entries.items():
        names[label], colours[label] = entry.name, entry.colour or colours[label]
    has_colours = any(entry.colour for entry in entries.values())
    return Classes(tuple(names), tuple(colours) if has_colours else ())
