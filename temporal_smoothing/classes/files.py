"""Reads a class file: a list of names, a table or a Hugging Face config.json."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from temporal_smoothing.classes.colours import Colour
from temporal_smoothing.errors import InputError
from temporal_smoothing.limits import MAX_CLASSES

_MAX_FILE_BYTES = 4 * 2**20
_COLUMNS = {
    "name": ("name", "classname", "labelname", "class", "label", "category"),
    "id": ("trainid", "id", "classid", "labelid"),
    "row": ("idx", "index"),
    "red": ("r", "red"),
    "green": ("g", "green"),
    "blue": ("b", "blue"),
}


@dataclass(frozen=True)
class Entry:
    place: str  # in the file, for messages
    label: int
    name: str
    colour: Colour | None = None


def read_class_file(path: Path) -> dict[int, Entry]:
    """The classes by id."""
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
        return _by_id(entries)
    except UnicodeError:
        problem = "it is not UTF-8 text; save it as UTF-8"
    except (json.JSONDecodeError, csv.Error, RecursionError) as error:
        problem = f"{error}; correct its syntax"
    except (OSError, RuntimeError, ValueError) as error:
        problem = str(error)
    raise InputError(f"Class file {str(path)!r}: {problem}.")


def _json_entries(text: str) -> Iterator[Entry]:
    names = json.loads(text, object_pairs_hook=tuple)  # pairs, so that a repeated id is noticed
    if isinstance(names, tuple):
        names = next((value for key, value in names if key.lower() == "id2label"), None)
    if isinstance(names, list):
        names = tuple(enumerate(names))
    if not isinstance(names, tuple) or not all(isinstance(name, str) for _, name in names):
        raise InputError('it names no classes; give "id2label": {"0": "road", ...} or a list')
    for key, name in names:
        yield Entry(f"id {key!r}", _whole_number(str(key), "id2label"), name)


def _text_entries(text: str, is_csv: bool) -> Iterator[Entry]:
    # Left out: empty rows, Excel's `sep=` line, and labelme's entry for "unlabelled".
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


def _list_entries(lines: Sequence[tuple[str, str]]) -> Iterator[Entry]:
    for label, (place, line) in enumerate(lines):
        # A leading number, a number beside a delimiter, or three numbers in a row.
        if re.search(r"^\s*\d+\.?\s+\S|[,;:\t|][\s\"]*[#\d]|\d[\s\"]*[,;:\t|]|( +\d+){3}", line):
            raise InputError(
                f"{place} looks like a row of a table; add a header such as id,name,r,g,b, "
                "or keep only one name a line"
            )
        yield Entry(place, label, line)


def _table_entries(
    lines: Sequence[tuple[str, str]], delimiter: str, columns: dict[str, int]
) -> Iterator[Entry]:
    channels = [channel for channel in ("red", "green", "blue") if channel in columns]
    if len(channels) in (1, 2):
        raise InputError("a colour column is missing; name all three r, g and b")
    rows = []
    for place, line in lines:
        cells = dict(enumerate(_cells(line, delimiter)))
        rows.append((place, {column: cells.get(at, "") for column, at in columns.items()}))

    key = "id" if "id" in columns else "row"
    labels = [_whole_number(row.get(key, str(at)), place) for at, (place, row) in enumerate(rows)]
    # ADE20K's Idx counts from 1, but its networks count from 0. Its names are lists of synonyms.
    first = 1 if key == "row" and min(labels, default=0) == 1 else 0
    for label, (place, row) in zip(labels, rows, strict=True):
        colour = None
        if channels:
            red, green, blue = colour = tuple(_whole_number(row[part], place) for part in channels)
            if not 0 <= min(colour) <= max(colour) <= 255:
                raise InputError(f"{place} has the colour {colour}; keep each part in 0..255")
        name = row["name"].split(";")[0] if "row" in columns else row["name"]
        yield Entry(place, label - first, name, (red, green, blue) if colour else None)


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


def _by_id(found: Iterable[Entry]) -> dict[int, Entry]:
    entries = list(found)
    unlabelled = (65535,) if any(entry.label == 254 for entry in entries) else (255, 65535)
    by_label: dict[int, Entry] = {}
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
        by_label[entry.label] = replace(entry, name=name)
    if not by_label:
        raise InputError("it names no classes; give one name a line")
    return by_label
