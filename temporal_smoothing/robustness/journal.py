"""Each result as a line of JSON, written as it comes, so that an interrupted study loses none."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple


class Key(NamedTuple):
    task: str
    scene: str
    algorithm: str
    corruption: str
    frame: int
    origin: str  # identifies the data and the code, so that stale results are not reused

    @property
    def place(self) -> tuple[str, str, str, str, int]:
        return self[:5]


@dataclass(frozen=True)
class Outcome:
    errors: dict[str, float]  # by metric; empty if the frame has no pixel to score
    seconds: float
    picture: str = ""  # a data URL, for the frame that the report shows


@cache
def package_version() -> str:
    """Changes with any of our code or weights, so that an upgrade never resumes old results."""
    files = sorted(Path(__file__).parents[1].rglob("*"))
    contents = (
        file.read_bytes() for file in files if file.suffix in (".py", ".json", ".npz", ".onnx")
    )
    return sha256(b"".join(contents)).hexdigest()[:16]


def read_journal(file: Path) -> dict[Key, Outcome]:
    return dict(_entries(file)) if file.is_file() else {}


def append(file: Path, entries: Iterable[tuple[Key, Outcome]]) -> None:
    with file.open("a", encoding="ascii") as journal:
        # The line break comes first, in case a power loss left the last line unfinished.
        journal.writelines("\n" + json.dumps([key, vars(outcome)]) for key, outcome in entries)


def _entries(file: Path) -> Iterator[tuple[Key, Outcome]]:
    for line in file.read_bytes().splitlines():
        try:
            key, outcome = json.loads(line)
            yield Key(*key), Outcome(**outcome)
        except (ValueError, TypeError):
            continue  # an unfinished line, whose result is computed again
