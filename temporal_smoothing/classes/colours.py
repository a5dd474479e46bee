"""Colours for classes that have none of their own: by name if it is a known one, or else by id."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

Colour = tuple[int, int, int]  # red, green, blue

# The palette of Cityscapes (Cordts et al.). Its own name comes first, then other data sets' names.
_CITYSCAPES = {
    (128, 64, 128): "road, street, drivable, drivable area",
    (244, 35, 232): "sidewalk, pavement, footpath",
    (70, 70, 70): "building, house",
    (102, 102, 156): "wall",
    (190, 153, 153): "fence",
    (153, 153, 153): "pole, column pole",
    (250, 170, 30): "traffic light",
    (220, 220, 0): "traffic sign, sign, sign symbol, signboard",
    (107, 142, 35): "vegetation, tree, plant, bush",
    (152, 251, 152): "terrain, grass",
    (70, 130, 180): "sky",
    (220, 20, 60): "person, pedestrian, people, human",
    (255, 0, 0): "rider, cyclist, bicyclist",
    (0, 0, 142): "car, vehicle",
    (0, 0, 70): "truck, lorry",
    (0, 60, 100): "bus",
    (0, 80, 100): "train",
    (0, 0, 230): "motorcycle, motorbike",
    (119, 11, 32): "bicycle, bike",
    (81, 0, 81): "ground",
    (250, 170, 160): "parking",
    (230, 150, 140): "rail track",
    (180, 165, 180): "guard rail",
    (150, 100, 100): "bridge",
    (150, 120, 90): "tunnel",
    (0, 0, 90): "caravan",
    (0, 0, 110): "trailer",
}
_FIRST_BY_ID = (
    "4aa8ff e8590c ffe119 7b3fc4 ff8fc7 2f9e44 19e3d2 9c6b30 1c3fd9 e6123c "
    "a9e82c f21fe0 0b7a85 ffc78a 8a1040 c4b5fd 6b7a00 b2f2bb 868e96 ffffff"
)
_CONFUSABLE = 45  # the distance in RGB below which two colours look alike in an overlay
_SPARE_COLOURS = 64


def default_colours(names: Sequence[str], count: int) -> np.ndarray:
    """RGB rows for the ids below `count`."""
    known = _known_colours(names)
    by_id = _colours_by_id(max(count, len(names) + _SPARE_COLOURS))
    colours = by_id.copy()
    if known:
        taken = np.array(list(known.values()))
        confusable = np.linalg.norm(by_id[:, None] - taken, axis=2).min(axis=1) < _CONFUSABLE
        spares = np.s_[len(names) : len(names) + _SPARE_COLOURS]
        clashing = [at for at in range(len(names)) if confusable[at] and at not in known]
        for label, spare in zip(clashing, by_id[spares][~confusable[spares]], strict=False):
            colours[label] = spare
        colours[list(known)] = taken
    return colours[:count]


def _known_colours(names: Sequence[str]) -> dict[int, Colour]:
    """By id. Of two classes that mean the same, only the one with the more usual name gets it."""
    ids = {_normalised(name): label for label, name in reversed(list(enumerate(names)))}
    known = {}
    for colour, synonyms in _CITYSCAPES.items():
        if found := [name for name in map(_normalised, synonyms.split(",")) if name in ids]:
            known[ids[found[0]]] = colour
    return known


def _normalised(name: str) -> str:
    """Without letter case, separators or a plural s."""
    return re.sub(r"[\W_]|s$", "", name.lower())


@lru_cache(8)
def _colours_by_id(count: int) -> np.ndarray:
    """RGB rows: a chosen few, and then always the colour that is farthest from all before it."""
    colours = [tuple(bytes.fromhex(colour)) for colour in _FIRST_BY_ID.split()]
    lattice = np.mgrid[15:256:15, 15:256:15, 15:256:15].reshape(3, -1).T
    lattice = lattice[lattice.max(axis=1) > 100]  # a darker tint would look like a shadow
    nearest = np.full(len(lattice), np.inf)
    for index in range(count):
        if index == len(colours):
            colours.append(tuple(lattice[nearest.argmax()]))
        nearest = np.minimum(nearest, (lattice - colours[index]) ** 2 @ (3, 4, 2))
    return np.array(colours[:count], np.uint8).reshape(count, 3)
