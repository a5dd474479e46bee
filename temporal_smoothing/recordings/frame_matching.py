"""Which file of scores or truth belongs to which frame."""

import re
from collections.abc import Sequence

from temporal_smoothing.recordings.recording import Recording, frame_name

Numbers = tuple[int, ...]


def matched(stems: Sequence[str], recording: Recording) -> dict[int, str]:
    """Each frame's stem, by the frame's index. It is empty if the match is in doubt.

    `stems` are in natural order. Names decide first, then the numbers in them, and only then order.
    """
    names = recording.file_stems or [frame_name(at) for at in range(recording.frame_count)]
    one_each = len(stems) == len(names)
    if not recording.file_stems and _count_from_one(stems):
        # As ffmpeg numbers a video's frames. With some missing, they could also count from 0.
        return dict(enumerate(stems)) if one_each else {}

    known = set(stems)
    if by_name := {at: name for at, name in enumerate(names) if name in known}:
        return by_name
    if by_number := _by_number(stems, names):
        # A number that only one side has suggests that the two sides count differently.
        certain = len(by_number) == len(stems) or len(by_number) == len(names)
        return by_number if certain else {}
    # Names of one form that do not overlap are those of other frames.
    return dict(enumerate(stems)) if one_each and _form(stems[0]) != _form(names[0]) else {}


def _by_number(stems: Sequence[str], names: Sequence[str]) -> dict[int, str]:
    """Such as mask_12 for frame_0012, and then also 0012_unet2 for cam1_0012."""
    for keys_of in (_numbers, _changing_numbers):
        files = dict(zip(keys_of(stems), stems, strict=True))
        frames = {key: at for at, key in enumerate(keys_of(names))}
        unique = len(files) == len(stems) and len(frames) == len(names)
        found = {at: files[key] for key, at in frames.items() if key and key in files}
        if unique and found:
            return found
    return {}


def _numbers(stems: Sequence[str]) -> list[Numbers]:
    return [tuple(map(int, re.findall(r"\d+", stem))) for stem in stems]


def _changing_numbers(stems: Sequence[str]) -> list[Numbers]:
    """Without those that all the stems share."""
    numbers = _numbers(stems)
    places = [at for at, column in enumerate(zip(*numbers, strict=False)) if len(set(column)) > 1]
    return [tuple(each[at] for at in places) for each in numbers]


def _count_from_one(stems: Sequence[str]) -> bool:
    return _changing_numbers(stems) == [(number,) for number in range(1, len(stems) + 1)]


def _form(stem: str) -> str:
    return re.sub(r"\d", "0", stem)
