"""Which files make up a bag. It needs none of the libraries that read them."""

import re
from pathlib import Path

from temporal_smoothing.errors import InputError
from temporal_smoothing.recordings.folder import IMAGE_SUFFIXES, files_in

_SUFFIXES = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd", ".bag", ".bag.active")


def is_bag(path: Path) -> bool:
    if not path.is_dir():
        return path.name.lower().endswith(_SUFFIXES)
    if not files_in(path, _SUFFIXES):
        return False
    return (path / "metadata.yaml").exists() or not files_in(path, IMAGE_SUFFIXES)


def parts_of(bag: Path) -> list[Path]:
    """The files in the order of recording. `bag` is one file, or a folder of them."""
    import yaml

    if not bag.is_dir():
        return [bag]
    try:
        metadata = yaml.safe_load((bag / "metadata.yaml").read_bytes())
        listed = metadata["rosbag2_bagfile_information"]["relative_file_paths"]
        parts = [bag / Path(name).name for name in listed]  # old bags list the folder too
    except (FileNotFoundError, yaml.YAMLError, KeyError, TypeError):
        return _unlisted_parts(bag)  # the recorder writes the list only when it stops cleanly
    for part in parts:
        if not part.exists():
            raise InputError(
                f"{part} is missing: restore it, or remove metadata.yaml to read the other parts."
            )
    return parts


def _unlisted_parts(folder: Path) -> list[Path]:
    files = files_in(folder, _SUFFIXES)
    # A recorder that stops while compressing leaves both the part and half of its .zstd.
    parts = [file for file in files if file.with_name(file.stem) not in files]
    numbers = [re.search(r"_(\d+)\.[^_]+$", part.name) for part in parts]
    if len(parts) > 1 and len({int(number[1]) for number in numbers if number}) < len(parts):
        names = ", ".join(part.name for part in parts[:5])
        raise InputError(f"{folder} holds several recordings ({names}): name one of them.")
    return parts
