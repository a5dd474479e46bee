"""Whole worlds: a scene with its light, the camera's route and its sensor.

The order of the random draws is part of a world. Changing it changes what every seed renders.
"""

from dataclasses import dataclass, replace

import numpy as np

from temporal_smoothing.synthetic import indoor, off_road, traffic
from temporal_smoothing.synthetic.chance import jitter, log_uniform
from temporal_smoothing.synthetic.course import Course
from temporal_smoothing.synthetic.parts import Body, parts_of
from temporal_smoothing.synthetic.routes import Route, Tour
from temporal_smoothing.synthetic.sensor import Sensor
from temporal_smoothing.synthetic.shading import Light
from temporal_smoothing.synthetic.street import CYCLE_LANE, LANE, Street
from temporal_smoothing.synthetic.textures import make_textures

_DAY = Light(
    azimuth=-2.3,
    elevation=0.85,
    sun=(0.44, 0.54, 0.6),
    ambient=(0.76, 0.69, 0.66),
    zenith=(0.9, 0.62, 0.36),
    horizon=(0.94, 0.87, 0.8),
    visibility=700.0,
)
_HARD_SUN = _DAY._replace(sun=(0.85, 0.95, 1.0), ambient=(0.45, 0.37, 0.33))
_OVERCAST = _DAY._replace(
    sun=(0.06, 0.06, 0.06), ambient=(0.9, 0.9, 0.9), zenith=(0.85, 0.82, 0.8), horizon=(1.0,) * 3
)
_HAZE = _OVERCAST._replace(sun=(0.2, 0.22, 0.24), horizon=(0.8, 0.8, 0.8), visibility=70.0)
_DUSK = _DAY._replace(
    elevation=0.25,
    sun=(0.1, 0.3, 0.55),
    ambient=(0.42, 0.33, 0.3),
    zenith=(0.45, 0.28, 0.2),
    horizon=(0.42, 0.5, 0.68),
)


@dataclass(frozen=True)
class World:
    parts: np.ndarray
    textures: np.ndarray
    light: Light
    route: Route | Tour
    sensor: Sensor


def calm_world(rng: np.random.Generator) -> World:
    """A sunny street at 20 km/h, with one pedestrian who crosses ahead."""
    route = Route(x=LANE, height=1.5, speed=5.5, zoom=0.9, turn=0.03, pitch=0.03, shake=0.001)
    bodies = [*Street().bodies(rng, route.speed, headway=27.0)]
    bodies.append(traffic.pedestrian(rng, -0.2, 19.0, np.pi / 2, 1.3))
    return World(parts_of(bodies), make_textures(rng, 1.0), _DAY, route, Sensor())


def varied_world(rng: np.random.Generator) -> World:
    street = _any_street(rng)
    route, subjects = _following(rng, street) if rng.random() < 0.4 else (_driving(rng), [])
    lane_speed = route.speed if not subjects or subjects[0].label == "car" else rng.uniform(4, 10)
    headway = rng.uniform(7, 30) + route.surge
    parts = parts_of([*subjects, *street.bodies(rng, lane_speed, headway)])
    sensor, textures = _any_sensor(rng), _any_textures(rng)
    return World(parts, textures, _any_light(rng), route, sensor)


def indoor_world(rng: np.random.Generator) -> World:
    building = indoor.any_building(rng)
    tour = _any_tour(rng, building.course, (0.3, 1.1), (0.3, 1.5), shake=0.002)
    parts = parts_of([*building.bodies(rng)])
    textures = make_textures(rng, grain=log_uniform(rng, 0.1, 0.9))
    return World(parts, textures, _any_lamps(rng), tour, _any_sensor(rng))


def off_road_world(rng: np.random.Generator) -> World:
    trail = off_road.any_trail(rng)
    tour = _any_tour(rng, trail.course, (0.5, 1.7), (0.8, 5.0), shake=0.02)
    parts = parts_of([*trail.bodies(rng)])
    return World(parts, _any_textures(rng), _any_light(rng), tour, _any_sensor(rng))


def _any_sensor(rng: np.random.Generator) -> Sensor:
    return Sensor(
        noise=log_uniform(rng, 0.7, 7),
        softness=log_uniform(rng, 0.35, 1.0),
        shutter=rng.choice([0, 0, rng.uniform(0.004, 0.025)]),
        drift=rng.choice([0, 0.04, 0.2]) * rng.uniform(-1, 1),
        gamma=log_uniform(rng, 0.8, 1.5),
    )


def _any_textures(rng: np.random.Generator) -> np.ndarray:
    return make_textures(rng, grain=log_uniform(rng, 0.3, 1.8))


def _any_street(rng: np.random.Generator) -> Street:
    usual = Street()
    return Street(
        asphalt=jitter(rng, usual.asphalt, 0.22, 0.03),
        paving=jitter(rng, usual.paving, 0.18, 0.05),
        leaves=jitter(rng, usual.leaves, 0.2, 0.14),
        tint=rng.uniform(0, 0.7),
        sidewalk=rng.uniform(2.4, 5),
        parking=(rng.random() < 0.6, rng.random() < 0.4),
        built=rng.uniform(0.1, 1),
        floors=int(rng.integers(1, 6)),
        trees=log_uniform(rng, 0.3, 3),
        people=log_uniform(rng, 0.5, 2.2),
        cars=log_uniform(rng, 0.4, 2.5),
        crossing=rng.uniform(0, 2),
        first_junction=rng.uniform(5, 80),
    )


def _any_light(rng: np.random.Generator) -> Light:
    light = (_DAY, _DAY, _HARD_SUN, _OVERCAST, _HAZE, _DUSK)[rng.integers(6)]
    return Light(
        azimuth=rng.uniform(-np.pi, np.pi),
        elevation=light.elevation * rng.uniform(0.6, 1.4),
        sun=jitter(rng, light.sun, 0.15, 0.04),
        ambient=jitter(rng, light.ambient, 0.15, 0.04),
        zenith=jitter(rng, light.zenith, 0.1, 0.05),
        horizon=jitter(rng, light.horizon, 0.08, 0.03),
        visibility=light.visibility * log_uniform(rng, 0.5, 2),
    )


def _any_lamps(rng: np.random.Generator) -> Light:
    """Indoor light: warm or cold, bright or dim, and mostly from overhead."""
    colour = np.array(jitter(rng, (0.92, 0.97, 1.0), 0.15, 0.05))
    direct = rng.uniform(0.15, 0.5)
    return _OVERCAST._replace(
        azimuth=rng.uniform(-np.pi, np.pi),
        elevation=rng.uniform(1.1, 1.45),
        sun=tuple((colour * direct).tolist()),
        ambient=tuple((colour * (1.1 - 0.6 * direct)).tolist()),
    )


def _any_tour(
    rng: np.random.Generator,
    course: Course,
    heights: tuple[float, float],
    speeds: tuple[float, float],
    shake: float,
) -> Tour:
    """A robot with a random camera height and speed. `shake` is the most that it may shake."""
    zoom = log_uniform(rng, 0.55, 1.1)
    return Tour(
        course,
        height=rng.uniform(*heights),
        speed=log_uniform(rng, *speeds),
        zoom=zoom,
        pitch=rng.normal(-0.02, 0.05) / zoom,
        shake=shake * rng.uniform(0.25, 1),
        leg=rng.uniform(4, 14),
        stop=rng.uniform(1.5, 4),
        look=rng.uniform(-1.3, 1.3),
        start=rng.uniform(0, 1000),
    )


def _driving(rng: np.random.Generator) -> Route:
    """From standing still to 80 km/h, looking ahead or turning."""
    speed = float(rng.choice([0, rng.uniform(1, 5), rng.uniform(4, 10), rng.uniform(8, 22)]))
    zoom, pace = log_uniform(rng, 0.55, 1.7), rng.uniform(0.3, 0.9)
    return Route(
        x=LANE + rng.uniform(-0.8, 0.8),
        height=rng.uniform(0.9, 2.0),
        speed=speed,
        zoom=zoom,
        surge=min(speed / pace, 5) * rng.random(),
        turn=rng.choice([0, 0.08, 0.6]) * rng.uniform(-1, 1),
        pace=pace,
        phase=rng.uniform(0, 2 * np.pi),
        yaw=rng.normal(0, 0.12),
        pitch=rng.normal(0.02, 0.05) / zoom,
        shake=rng.choice([0, 0.002, 0.012]) * rng.random() / zoom,
    )


def _following(rng: np.random.Generator, street: Street) -> tuple[Route, list[Body]]:
    """A hand-held camera that follows a near car or person, often past poles and trees."""
    sidewalk = street.kerb(1) + street.sidewalk - 0.9
    # For each subject: its builder, x, range of speeds and size, and the camera's choices of x.
    build, x, speeds, extent, viewpoints = (
        (traffic.car, LANE, (4, 14), 3.5, (sidewalk + 0.6, -street.kerb(-1) - 1.0)),
        (traffic.cyclist, CYCLE_LANE, (3, 8), 2.4, (sidewalk + 0.6, 0.0)),
        (traffic.pedestrian, sidewalk, (1, 3.5), 2.2, (CYCLE_LANE - 0.7, 0.0)),
    )[rng.integers(3)]
    speed, viewpoint, surge = rng.uniform(*speeds), rng.choice(viewpoints), rng.uniform(2, 6)
    lead = rng.uniform(-3, 5)
    distance = np.hypot(viewpoint - x, abs(lead) + surge / 2)
    zoom = np.clip(distance / extent * rng.uniform(0.3, 0.7), 0.6, 2.5)
    route = replace(
        _driving(rng),
        x=viewpoint,
        speed=speed,
        zoom=zoom,
        surge=surge,
        turn=rng.uniform(-0.2, 0.2) / zoom,
        pace=min(speed / surge, 1.2),
        yaw=0.0,
        pitch=0.0,
        shake=rng.uniform(0.002, 0.015) / zoom,
        subject=(x, 1.0, lead),
    )
    return route, [build(rng, x, lead, 0.0, speed)]
