"""The drive and its frames. Nothing is rendered until it is read."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from temporal_smoothing.errors import InputError
from temporal_smoothing.limits import MAX_PIXELS, MAX_SIDE
from temporal_smoothing.synthetic.parts import SHARE_AHEAD, poses_at
from temporal_smoothing.synthetic.sensor import smear
from temporal_smoothing.synthetic.shading import render
from temporal_smoothing.synthetic.truth import View
from temporal_smoothing.synthetic.worlds import (
    World,
    calm_world,
    indoor_world,
    off_road_world,
    varied_world,
)

BASELINE = 0.3  # metres from the left camera to the right one


class Drive:
    """Frames of a world, by default a sunny street. `size` is (width, height); `rate` is Hz."""

    def __init__(
        self,
        seed: int = 0,
        size: tuple[int, int] = (480, 360),
        frames: int = 100,
        rate: float = 15.0,
        *,
        make_world: Callable[[np.random.Generator], World] = calm_world,
    ) -> None:
        width, height = size
        if min(size) < 1 or max(size) > MAX_SIDE or width * height > MAX_PIXELS:
            raise InputError(
                f"Cannot render {width}x{height}: use sides of 1 to {MAX_SIDE} "
                f"and at most {MAX_PIXELS} pixels."
            )
        if seed < 0 or frames < 1 or not 0 < rate < math.inf:
            raise InputError(
                f"Cannot render seed {seed} for {frames} frames at {rate} Hz: "
                "use a seed of 0 or more, and a positive count and rate."
            )
        self.seed, self.size, self.frames, self.rate = seed, (width, height), frames, rate
        self.world = make_world(np.random.default_rng(seed))

    @classmethod
    def varied(
        cls, seed: int, size: tuple[int, int] = (480, 360), frames: int = 100, rate: float = 15.0
    ) -> "Drive":
        """A drive whose street, light, motion and camera all differ from seed to seed."""
        return cls(seed, size, frames, rate, make_world=varied_world)

    @classmethod
    def indoor(
        cls, seed: int, size: tuple[int, int] = (480, 360), frames: int = 100, rate: float = 15.0
    ) -> "Drive":
        """A small robot's drive through corridors, offices or a warehouse."""
        return cls(seed, size, frames, rate, make_world=indoor_world)

    @classmethod
    def off_road(
        cls, seed: int, size: tuple[int, int] = (480, 360), frames: int = 100, rate: float = 15.0
    ) -> "Drive":
        """A bumpy drive along a trail through meadow, scrub or forest."""
        return cls(seed, size, frames, rate, make_world=off_road_world)

    def __len__(self) -> int:
        return self.frames

    def __getitem__(self, index: int) -> "Frame":
        return Frame(self, range(self.frames)[index])

    def __iter__(self) -> Iterator["Frame"]:
        return (self[index] for index in range(self.frames))

    def image(self, index: int) -> np.ndarray:
        return self[index].left

    def labels(self, index: int) -> np.ndarray:
        return self[index].labels


class Frame:
    """One stereo pair, with the truth at the centres of the left image's pixels."""

    def __init__(self, drive: Drive, index: int) -> None:
        self.index, self.stamp = index, index / drive.rate
        self._drive, self._world = drive, drive.world

    @cached_property
    def left(self) -> np.ndarray:
        """BGR uint8."""
        return self._photograph(eye=0)

    @cached_property
    def right(self) -> np.ndarray:
        return self._photograph(eye=1)

    @cached_property
    def labels(self) -> np.ndarray:
        """uint8 indices into `CLASSES`."""
        return self._here.labels

    @cached_property
    def objects(self) -> np.ndarray:
        """uint16 ids of cars, pedestrians and cyclists, the same in every frame; 0 elsewhere."""
        return self._here.objects

    @cached_property
    def depth(self) -> np.ndarray:
        """Metres along the optical axis; infinite in the open sky."""
        return self._here.depth

    @property
    def intrinsics(self) -> np.ndarray:
        """The 3x3 camera matrix of both cameras."""
        return self._here.camera.intrinsics

    @property
    def pose(self) -> np.ndarray:
        """4x4, from the left camera's optical frame to the world."""
        return self._here.camera.optical_pose

    @cached_property
    def flow(self) -> np.ndarray:
        """(x, y) in pixels, to the next frame."""
        return self._forward[..., :2].copy()

    @cached_property
    def flow_valid(self) -> np.ndarray:
        """Where the next frame shows the same point: in view and not occluded."""
        return self._next.shows(self._forward)

    @cached_property
    def backward_flow(self) -> np.ndarray:
        """(x, y) in pixels, to the previous frame."""
        return self._here.motion_to(self._view(-1 / self._drive.rate))[..., :2].copy()

    @cached_property
    def disparity(self) -> np.ndarray:
        """How many pixels further left the right image shows each point; 0 in the sky."""
        return self._here.inverse_depth * np.float32(self._here.camera.focal * BASELINE)

    @cached_property
    def disparity_valid(self) -> np.ndarray:
        """Where the right image shows the same point."""
        motion = [-self.disparity, np.zeros_like(self.disparity), self._here.inverse_depth]
        return self._view(eye=1).shows(np.dstack(motion))

    @cached_property
    def _here(self) -> View:
        return self._view()

    @cached_property
    def _next(self) -> View:
        return self._view(1 / self._drive.rate)

    @cached_property
    def _forward(self) -> np.ndarray:
        return self._here.motion_to(self._next)

    def _view(self, delay: float = 0.0, eye: int = 0) -> View:
        """What the left (0) or right (1) camera sees `delay` seconds after this frame."""
        parts, route, time = self._world.parts, self._world.route, self.stamp + delay
        camera = route.camera(time, self._drive.size).moved((eye * BASELINE, 0, 0))
        return View(parts, poses_at(parts, route.places(parts, time, self.stamp), time), camera)

    def _photograph(self, eye: int) -> np.ndarray:
        world, view = self._world, self._view(eye=eye) if eye else self._here
        sight = SHARE_AHEAD * world.route.length
        light = render(view.parts, view.poses, world.textures, world.light, view.camera, sight)
        if world.sensor.shutter:
            light = smear(light, view.motion_to(self._view(world.sensor.shutter, eye)))
        rng = np.random.default_rng((self._drive.seed, self.index, eye))
        return world.sensor.record(light, self.stamp, rng)
