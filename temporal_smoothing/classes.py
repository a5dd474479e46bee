"""Class names and colours, from a count, a list of names or a class file."""

import csv
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from temporal_smoothing.errors import InputError
from temporal_smoothing.limits import MAX_CLASSES

Colour = tuple[int, int, int]  # red, green, blue

_MAX_FILE_BYTES = 4 * 2**20
_COLUMNS = {
    "name": ("name", "classname", "labelname", "class", "label", "category"),
    "id": ("trainid", "id", "classid", "labelid"),
    "row": ("idx", "index"),
    "red": ("r", "red"),
    "green": ("g", "green"),
    "blue": ("b", "blue"),
}
_FIRST_COLOURS = (
    "4aa8ff e8590c ffe119 7b3fc4 ff8fc7 2f9e44 19e3d2 9c6b30 1c3fd9 e6123c "
    "a9e82c f21fe0 0b7a85 ffc78a 8a1040 c4b5fd 6b7a00 b2f2bb 868e96 ffffff"
)


@dataclass(frozen=True)
class Classes:
    """The classifier's classes, by id. There are none where the user named none."""

    names: tuple[str, ...] = ()
    own_colours: tuple[Colour, ...] = ()  # a class file's, where it has any

    def __len__(self) -> int:
        return len(self.names)

    def name(self, label: int) -> str:
        return self.names[label] if label < len(self) else f"class {label}"

    @property
    def colours(self) -> tuple[Colour, ...]:
        return tuple((red, green, blue) for blue, green, red in self.palette(len(self)).tolist())

    def palette(self, count: int) -> np.ndarray:
        """BGR rows for the ids below `count`. An id's colour does not depend on the count."""
        colours = _distinct_colours(count).copy()
        if self.own_colours:
            colours[: len(self)] = np.array(self.own_colours)[:count]
        return np.ascontiguousarray(colours[:, ::-1])


def load_classes(given: int | str | tuple[str, ...]) -> Classes:
    """Read the `classes` setting."""
    if isinstance(given, str) and given:
        return _read_file(Path(given))
    count = len(given) if isinstance(given, str | tuple) else given
    if not 0 <= count <= MAX_CLASSES:
        raise InputError(f"There cannot be {count} classes: give up to {MAX_CLASSES}.")
    return Classes(given if isinstance(given, tuple) else tuple(map(Classes().name, range(count))))


@dataclass(frozen=True)
class _Entry:
    place: str  # in the file, for messages
    label: int
    name: str
    colour: Colour | None = None


def _read_file(path: Path) -> Classes:
    try:
        path, suffix = path.expanduser(), path.suffix.lower()
        if not path.is_file():
            raise InputError("no such file; give a count, a list of names or a file's path")
        if path.stat().st_size > _MAX_FILE_BYTES or suffix in (".yaml", ".yml"):
            raise InputError("this is no class list; give a .txt, .csv or config.json under 4 MB")
        text = path.read_text(encoding="utf-8-sig")
        if "\0" in text:  # UTF-16 without a byte order mark
            raise UnicodeError
        is_json = suffix == ".json" or text.lstrip().startswith("{")
        entries = _json_entries(text) if is_json else _text_entries(text, suffix == ".csv")
        return _assembled(list(entries))
    except UnicodeError:
        problem = "it is not UTF-8 text; save it as UTF-8"
    except (json.JSONDecodeError, csv.Error, RecursionError) as error:
        problem = f"{error}; correct its syntax"
    except (OSError, RuntimeError, ValueError) as error:
        problem = str(error)
    raise InputError(f"Class file {str(path)!r}: {problem}.")


def _json_entries(text: str) -> Iterator[_Entry]:
    names = json.loads(text, object_pairs_hook=tuple)  # as pairs, so that a repeated id shows
    if isinstance(names, tuple):
        names = next((value for key, value in names if key.lower() == "id2label"), None)
    if isinstance(names, list):
        names = tuple(enumerate(names))
    if not isinstance(names, tuple) or not all(isinstance(name, str) for _, name in names):
        raise InputError('it names no classes; give "id2label": {"0": "road", ...} or a list')
    for key, name in names:
        yield _Entry(f"id {key!r}", _whole_number(str(key), "id2label"), name)


def _text_entries(text: str, is_csv: bool) -> Iterator[_Entry]:
    # Excel's hint at its delimiter, and labelme's entry for "unlabelled", are no classes.
    lines = [
        (f"line {number}", line)
        for number, line in enumerate(text.split("\n"), 1)
        if re.search(r'[^\s,;"]', line) and not re.fullmatch("sep=.|__ignore__", line)
    ]
    for position, (place, line) in enumerate(lines[:20]):  # a title may stand above the header
        for delimiter in ",;\t":
            columns = _columns(_cells(line, delimiter))
            if "name" in columns and (delimiter in line or is_csv):
                if delimiter not in line and _uncommented(lines[:position]):
                    raise InputError(
                        f"{place} could be a header or a class; remove the lines above it, "
                        "or save a plain list as .txt"
                    )
                return _table_entries(_uncommented(lines[position + 1 :]), delimiter, columns)
    return _list_entries(_uncommented(lines))


def _uncommented(lines: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    return [(place, line) for place, line in lines if not line.startswith("# ")]


def _list_entries(lines: Sequence[tuple[str, str]]) -> Iterator[_Entry]:
    for label, (place, line) in enumerate(lines):
        if re.search(r"^\s*\d+\.?\s+\S|[,;:\t|][\s\"]*[#\d]|\d[\s\"]*[,;:\t|]|( +\d+){3}", line):
            raise InputError(
                f"{place} looks like a row of a table; add a header such as id,name,r,g,b, "
                "or keep only one name a line"
            )
        yield _Entry(place, label, line)


def _table_entries(
    lines: Sequence[tuple[str, str]], delimiter: str, columns: dict[str, int]
) -> Iterator[_Entry]:
    channels = [channel for channel in ("red", "green", "blue") if channel in columns]
    if len(channels) in (1, 2):
        raise InputError("a colour column is missing; name all three r, g and b")
    rows = []
    for place, line in lines:
        cells = dict(enumerate(_cells(line, delimiter)))
        rows.append((place, {column: cells.get(at, "") for column, at in columns.items()}))

    key = "id" if "id" in columns else "row"
    labels = [_whole_number(row.get(key, str(at)), place) for at, (place, row) in enumerate(rows)]
    # ADE20K's Idx counts from 1, while its networks count from 0; its names list synonyms.
    first = 1 if key == "row" and min(labels, default=0) == 1 else 0
    for label, (place, row) in zip(labels, rows, strict=True):
        colour = None
        if channels:
            red, green, blue = colour = tuple(_whole_number(row[part], place) for part in channels)
            if not 0 <= min(colour) <= max(colour) <= 255:
                raise InputError(f"{place} has the colour {colour}; keep each part in 0..255")
        name = row["name"].split(";")[0] if "row" in columns else row["name"]
        yield _Entry(place, label - first, name, (red, green, blue) if colour else None)


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))


def _columns(header: Sequence[str]) -> dict[str, int]:
    titles = [re.sub(r"[\W_]", "", cell.lower()) for cell in header]
    return {
        column: titles.index(spelling)
        for column, spellings in _COLUMNS.items()
        for spelling in reversed(spellings)  # the first spelling wins
        if spelling in titles
    }


def _whole_number(cell: str, place: str) -> int:
    with suppress(ValueError):
        if float(cell).is_integer():
            return int(float(cell))
    raise InputError(f"{place} has {cell[:40]!r} for an id or a colour; make it a whole number")


def _assembled(entries: Sequence[_Entry]) -> Classes:
    """The classes by id. Ids that the file skips keep a default name and colour."""
    unlabelled = (65535,) if any(entry.label == 254 for entry in entries) else (255, 65535)
    by_label: dict[int, _Entry] = {}
    for entry in entries:
        if entry.label < 0 or entry.label in unlabelled:
            continue
        name = " ".join(entry.name.split())
        if entry.label >= MAX_CLASSES:
            raise InputError(f"{entry.place} is past the limit; keep ids below {MAX_CLASSES}")
        if entry.label in by_label:
            earlier = by_label[entry.label].place
            raise InputError(f"{entry.place} repeats the id of {earlier}; keep one of them")
        if not name or re.search(r"[\0-\x1f\x7f-\x9f\ud800-\udfff]", name):
            raise InputError(f"{entry.place} has no printable name; give one, in UTF-8")
        by_label[entry.label] = _Entry(entry.place, entry.label, name, entry.colour)
    if not by_label:
        raise InputError("it names no classes; give one name a line")

    default = load_classes(max(by_label) + 1)
    names, colours = list(default.names), list(default.colours)
    for label, entry in by_label.items():
        names[label], colours[label] = entry.name, entry.colour or colours[label]
    return Classes(tuple(names), tuple(colours) if entries[0].colour else ())


@lru_cache(8)
def _distinct_colours(count: int) -> np.ndarray:
    """RGB rows: a chosen few, then always the colour that is farthest from all before it."""
    colours = [tuple(bytes.fromhex(colour)) for colour in _FIRST_COLOURS.split()]
    lattice = np.mgrid[15:256:15, 15:256:15, 15:256:15].reshape(3, -1).T
    lattice = lattice[lattice.max(axis=1) > 100]  # a darker tint would read as a shadow
    nearest = np.full(len(lattice), np.inf)
    for index in range(count):
        if index == len(colours):
            colours.append(tuple(lattice[nearest.argmax()]))
        nearest = np.minimum(nearest, (lattice - colours[index]) ** 2 @ (3, 4, 2))
    return np.array(colours[:count], np.uint8).reshape(count, 3)
