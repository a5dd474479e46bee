"""Which face of which part each pixel sees, and how far away.

Rays are scaled into each part's own coordinates, where it is a unit box, cylinder or ball. They are
cast row by row over the part's bounding box in the image. The inner loops use float32 and have no
branches, so that the compiler can vectorise them.
"""

import math

import cv2
import numpy as np

from temporal_smoothing.kernels.compute import inlined, kernel
from temporal_smoothing.synthetic.parts import BOX, CYLINDER, FOLIAGE
from temporal_smoothing.synthetic.vectors import Vector

SKY = -1
FACES = 8  # a surface is `part * FACES + face`
CURVED = 6  # the face of a round surface; faces 0 to 5 are flat: +x, -x, +y, -y, +z, -z

_NEAR, _FAR = np.float32(0.2), np.float32(np.inf)
_ZERO, _ONE = np.float32(0), np.float32(1)
_LANES = 8  # rows are padded to a multiple of this, to fill whole SIMD vectors
_LEAF_CELLS = 64
_LEAF_CELLS_A_METRE = np.float32(30)


def _leaves() -> np.ndarray:
    """A boolean volume, repeated through space, that says where foliage has leaves."""
    coarse: np.ndarray = np.random.default_rng(0).random((_LEAF_CELLS,) * 3, np.float32)
    for _ in range(3):
        coarse = cv2.blur(coarse, (3, 3)).transpose(1, 2, 0).copy()
    return coarse > np.quantile(coarse, 0.45)


_LEAVES = _leaves()


def rasterise(
    parts: np.ndarray,
    poses: np.ndarray,
    size: tuple[int, int],
    focal: float,
    perspective: bool = True,
) -> tuple[np.ndarray, np.ndarray]:
    """The depth and surface of each pixel, from poses in the camera's coordinates.

    Without perspective the rays are parallel, and `focal` is pixels a metre.
    """
    buffers = np.empty((2, *size[::-1]), np.float32)  # one block, for fewer page faults
    depth, surfaces = buffers[0], buffers[1].view(np.int32)
    depth[:], surfaces[:] = np.inf, SKY
    near_first = np.argsort(poses[:, 2, 3])  # so that hidden leaves need no look-up
    _cast(parts, poses, near_first, focal, perspective, _LEAVES, depth, surfaces)
    return depth, surfaces


@kernel
def _bounds(pose: np.ndarray, half: np.ndarray, perspective: bool) -> tuple[float, ...]:
    """A box's left, right, bottom and top in the image, for a focal length of 1.

    Whatever lies behind the near plane is cut off first.
    """
    left = bottom = 1e6
    right = top = -1e6
    for corner in range(8):
        x, y, z = _corner(pose, half, corner)
        if z < _NEAR:
            continue
        for edge in (0, 1, 2, 4):
            end_x, end_y, end_z = _corner(pose, half, corner ^ edge)
            if edge and end_z >= _NEAR:
                continue
            along = float(_NEAR - z) / (end_z - z) if edge else 0.0
            scale = 1 / (z + along * (end_z - z)) if perspective else 1.0
            u, v = (x + along * (end_x - x)) * scale, (y + along * (end_y - y)) * scale
            left, right, bottom, top = min(left, u), max(right, u), min(bottom, v), max(top, v)
    return left, right, bottom, top


@kernel
def _corner(pose: np.ndarray, half: np.ndarray, corner: int) -> Vector:
    x = half[0] if corner & 1 else -half[0]
    y = half[1] if corner & 2 else -half[1]
    z = half[2] if corner & 4 else -half[2]
    return (
        pose[0, 0] * x + pose[0, 1] * y + pose[0, 2] * z + pose[0, 3],
        pose[1, 0] * x + pose[1, 1] * y + pose[1, 2] * z + pose[1, 3],
        pose[2, 0] * x + pose[2, 1] * y + pose[2, 2] * z + pose[2, 3],
    )


@kernel
def _in_units(pose: np.ndarray, half: np.ndarray, x: float, y: float, z: float) -> tuple:
    """Convert a vector from the camera's coordinates to those of the unit shape."""
    return (
        np.float32((pose[0, 0] * x + pose[1, 0] * y + pose[2, 0] * z) / half[0]),
        np.float32((pose[0, 1] * x + pose[1, 1] * y + pose[2, 1] * z) / half[1]),
        np.float32((pose[0, 2] * x + pose[1, 2] * y + pose[2, 2] * z) / half[2]),
    )


@inlined
def _along(start: tuple, step: tuple, count: np.floating) -> tuple:
    return start[0] + count * step[0], start[1] + count * step[1], start[2] + count * step[2]


@kernel
def _clip(span: tuple, gap: np.floating, approach: np.floating, face: int) -> tuple:
    """Narrow the span (entry, exit, entry face) in which a ray is inside a shape, by one plane.

    The ray starts `gap` inside the plane, and moves towards it by `approach` per unit of depth.
    """
    entry, leave, entry_face = span
    depth = gap / abs(approach)  # abs, because a parallel ray's approach can be -0.0
    enters = (approach < _ZERO) & (-depth > entry)
    leaves = (approach >= _ZERO) & (depth < leave)
    return (
        -depth if enters else entry,
        depth if leaves else leave,
        np.int32(face) if enters else entry_face,
    )


@inlined
def _hit_box(origin: tuple, ray: tuple, lean_x: np.floating, lean_z: np.floating) -> tuple:
    half_x, half_z = _ONE - lean_x * (origin[1] + _ONE), _ONE - lean_z * (origin[1] + _ONE)
    span = _clip((-_FAR, _FAR, np.int32(0)), half_x - origin[0], lean_x * ray[1] + ray[0], 0)
    span = _clip(span, half_x + origin[0], lean_x * ray[1] - ray[0], 1)
    span = _clip(span, _ONE - origin[1], ray[1], 2)
    span = _clip(span, _ONE + origin[1], -ray[1], 3)
    span = _clip(span, half_z - origin[2], lean_z * ray[1] + ray[2], 4)
    return _clip(span, half_z + origin[2], lean_z * ray[1] - ray[2], 5)


@inlined
def _hit_round(origin: tuple, ray: tuple, ball: np.floating) -> tuple:
    """Intersect a ray with a ball if `ball` is 1, or with a cylinder along y if it is 0.

    This starts from the ray's closest point to the centre. The usual quadratic formula is too
    imprecise in float32 for a small shape that is far away.
    """
    inverse = _ONE / (ray[0] * ray[0] + ball * ray[1] * ray[1] + ray[2] * ray[2])
    nearest = -(origin[0] * ray[0] + ball * origin[1] * ray[1] + origin[2] * ray[2]) * inverse
    x, y, z = _along(origin, ray, nearest)
    inside = _ONE - x * x - ball * y * y - z * z
    reach = np.sqrt(abs(inside) * inverse) if inside > _ZERO else -_ONE
    span = _clip((nearest - reach, nearest + reach, np.int32(CURVED)), _ONE - origin[1], ray[1], 2)
    return _clip(span, _ONE + origin[1], -ray[1], 3)


@kernel
def _cast(
    parts: np.ndarray,
    poses: np.ndarray,
    order: np.ndarray,
    focal: float,
    perspective: bool,
    leaves: np.ndarray,
    depth: np.ndarray,
    surfaces: np.ndarray,
) -> None:
    rows, columns = depth.shape
    centre_x, centre_y = (columns - 1) / 2, (rows - 1) / 2
    spread, shift = (1 / focal, 0.0) if perspective else (0.0, 1 / focal)
    hits, faces = np.empty(columns + _LANES, np.float32), np.empty(columns + _LANES, np.int32)
    for index in order:
        part, pose = parts[index], poses[index]
        half = part.half
        left, right, bottom, top = _bounds(pose, half, perspective)
        first = max(math.ceil(centre_x + focal * left), 0)
        count = min(math.floor(centre_x + focal * right) + 1, columns) - first
        if count <= 0:
            continue
        padded = -(-count // _LANES) * _LANES
        ray_step = _in_units(pose, half, spread, 0.0, 0.0)
        origin_step = _in_units(pose, half, shift, 0.0, 0.0)
        lean_x, lean_z = np.float32(part.taper[0] / 2), np.float32(part.taper[1] / 2)
        ball = _ZERO if part.shape == CYLINDER else _ONE
        last_row = min(math.floor(centre_y - focal * bottom), rows - 1)
        for row in range(max(math.ceil(centre_y - focal * top), 0), last_row + 1):
            x, y = first - centre_x, centre_y - row
            ray = _in_units(pose, half, x * spread, y * spread, 1.0)
            origin = _in_units(
                pose, half, x * shift - pose[0, 3], y * shift - pose[1, 3], -pose[2, 3]
            )
            if part.shape == BOX:
                for step in range(padded):
                    at = np.float32(np.int32(step))
                    entry, leave, faces[step] = _hit_box(
                        _along(origin, origin_step, at), _along(ray, ray_step, at), lean_x, lean_z
                    )
                    hits[step] = entry if (entry > _NEAR) & (entry < leave) else _FAR
            else:
                for step in range(padded):
                    at = np.float32(np.int32(step))
                    entry, leave, faces[step] = _hit_round(
                        _along(origin, origin_step, at), _along(ray, ray_step, at), ball
                    )
                    hits[step] = entry if (entry > _NEAR) & (entry < leave) else _FAR

            nearest, seen = depth[row, first:], surfaces[row, first:]
            if part.shape == FOLIAGE:
                for step in range(count):
                    if hits[step] < nearest[step]:
                        at = np.float32(step)
                        point = _along(
                            _along(origin, origin_step, at), _along(ray, ray_step, at), hits[step]
                        )
                        if not leaves[
                            _cell(point[0] * half[0]),
                            _cell(point[1] * half[1]),
                            _cell(point[2] * half[2]),
                        ]:
                            hits[step] = _FAR
            for step in range(count):
                # Arithmetic, since a condition would compile to slow masked stores.
                change = index * FACES + faces[step] - seen[step]
                seen[step] += change * (hits[step] < nearest[step])
                nearest[step] = np.minimum(hits[step], nearest[step])


@kernel
def _cell(position: float) -> int:
    return math.floor(position * _LEAF_CELLS_A_METRE) & (_LEAF_CELLS - 1)
