"""Scenes from disk: a user's own sequences, and Middlebury's pairs."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from hashlib import sha256
from itertools import pairwise
from pathlib import Path

import numpy as np

from temporal_smoothing.errors import InputError
from temporal_smoothing.recordings.folder import IMAGE_SUFFIXES, files_by_stem, read_image
from temporal_smoothing.robustness import truth_files
from temporal_smoothing.robustness.pairs import size_of
from temporal_smoothing.robustness.scene import Sample, Scene, search_range

_DEPTH = 3  # of folders searched below the one given

ByFrame = Mapping[int, Path]


def find_scenes(root: Path) -> list[Scene]:
    """Every scene in or below the folder, named by its path from there."""
    if not root.is_dir():
        raise InputError(f"{root} is no folder: name one with a sequence or Middlebury pairs.")
    found = {folder: list(_scenes_in(folder)) for folder in _folders(root, _DEPTH)}
    found = {folder: makers for folder, makers in found.items() if makers}
    if not found:
        raise InputError(
            f"{root} has no scene: give left/ with flow/, or with right/ and disparity/, or "
            "Middlebury folders with flow10.flo, groundtruth.png or disp0GT.pfm."
        )
    names = [Path(os.path.abspath(folder)).name for folder in found]  # noqa: PTH100 - keeps links
    if len(set(names)) < len(names):
        names = [folder.relative_to(root).as_posix() for folder in found]
    return [
        make(name) for name, makers in zip(names, found.values(), strict=True) for make in makers
    ]


def _folders(folder: Path, depth: int) -> Iterator[Path]:
    yield folder
    for entry in sorted(folder.iterdir()) if depth else ():
        if entry.is_dir() and not entry.name.startswith("."):
            yield from _folders(entry, depth - 1)


def _scenes_in(folder: Path) -> Iterator[Callable[[str], Scene]]:
    def pair(task: str, first: str, second: str, truth: str, mask: str) -> partial[Scene]:
        masks = {1: folder / mask} if mask and (folder / mask).exists() else {}
        images = [(folder / first, folder / second)]
        return partial(_scene, task, images, {1: folder / truth}, masks)

    if (folder / "flow10.flo").exists():
        yield pair("flow", "frame10.png", "frame11.png", "flow10.flo", "")
    if (folder / "groundtruth.png").exists():
        scale, largest = _scale_and_range(folder / "info.txt")
        scene = pair("stereo", "imL.png", "imR.png", "groundtruth.png", "nonocc.png")
        yield partial(scene, png_scale=scale, max_disparity=largest)
    if (folder / "disp0GT.pfm").exists():
        yield pair("stereo", "im0.png", "im1.png", "disp0GT.pfm", "mask0nocc.png")
    if (folder / "left").is_dir():
        yield from _sequences_in(folder)


def _sequences_in(folder: Path) -> Iterator[Callable[[str], Scene]]:
    left = files_by_stem(folder / "left", IMAGE_SUFFIXES)
    numbers = {stem: number for number, stem in enumerate(left, 1)}

    def by_frame(name: str, suffixes: Sequence[str]) -> ByFrame:
        files = files_by_stem(folder / name, suffixes) if (folder / name).is_dir() else {}
        if strays := [file for stem, file in files.items() if stem not in numbers]:
            raise InputError(f"{strays[0]} has no image of that name in left/: rename it.")
        return {numbers[stem]: file for stem, file in files.items()}

    images = list(left.values())
    if flows := by_frame("flow", truth_files.FLOW_SUFFIXES):
        pairs = list(pairwise(images))
        yield partial(_scene, "flow", pairs, flows, by_frame("flow_valid", (".png",)))
    if disparities := by_frame("disparity", truth_files.DISPARITY_SUFFIXES):
        right = by_frame("right", IMAGE_SUFFIXES)
        if lone := [file for number, file in enumerate(images, 1) if number not in right]:
            raise InputError(f"{lone[0]} has no image of that name in right/: add it.")
        pairs = [(file, right[number]) for number, file in enumerate(images, 1)]
        yield partial(_scene, "stereo", pairs, disparities, by_frame("disparity_valid", (".png",)))


def _scale_and_range(info: Path) -> tuple[float, int]:
    words = info.read_text(errors="replace").split()
    if len(words) != 2 or not all(word.isdecimal() and int(word) for word in words):
        raise InputError(
            f"{info} must hold two whole numbers: the scale and the largest disparity."
        )
    return int(words[0]), int(words[1])


def _scene(
    task: str,
    pairs: Sequence[tuple[Path, Path]],
    truths: ByFrame,
    masks: ByFrame,
    name: str,
    png_scale: float | None = None,
    max_disparity: int = 0,
) -> Scene:
    def truth_of(number: int) -> np.ndarray:
        if task == "flow":
            return truth_files.read_flow(truths[number])
        return truth_files.read_disparity(truths[number], png_scale)

    def sized(file: Path, array: np.ndarray) -> np.ndarray:
        if array.shape[:2] != first.shape[:2]:
            raise InputError(
                f"{file} is {size_of(array)} and {pairs[0][0]} is {size_of(first)}: "
                "give a scene's files one size."
            )
        return array

    def sample(number: int) -> Sample:
        images = tuple(sized(file, read_image(file)) for file in pairs[number - 1])
        if number not in truths:
            return Sample(images)
        truth = sized(truths[number], truth_of(number))
        scored = np.isfinite(np.atleast_3d(truth)).all(axis=2)
        if number in masks:
            scored &= sized(masks[number], truth_files.read_mask(masks[number]))
        elif task == "stereo":
            scored &= truth_files.visible(truth)
        return Sample(images, truth, scored)

    with_truth = {number for number in truths if number <= len(pairs)}
    if not with_truth:
        raise InputError(f"{min(truths.values())} leads to no later image: add the next frame.")
    first = read_image(pairs[0][0])
    if task == "stereo" and not max_disparity:
        largest = max(np.fmax.reduce(truth_of(number), None, initial=1) for number in with_truth)
        max_disparity = search_range(largest)
    files = [*(file for pair in pairs for file in pair), *truths.values(), *masks.values()]
    marks = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return Scene(
        task,
        name,
        len(pairs) + (task == "flow"),
        with_truth,
        lambda numbers: (sample(number) for number in numbers),
        sha256(repr((marks, png_scale, max_disparity)).encode()).hexdigest()[:16],
        first.shape[0] * first.shape[1],
        max_disparity,
    )
