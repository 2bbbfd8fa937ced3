"""Obstacles, and the things that are mistaken for them, as `sim.members`."""

import numpy as np
from numpy.random import Generator

from thermobs_ros.sim import steelwork
from thermobs_ros.sim.chance import pick
from thermobs_ros.sim.draw import HEAT0, WIDTH0
from thermobs_ros.sim.members import Members, Shape, bar
from thermobs_ros.sim.plants import tree, wood


def pole(rng: Generator, height: float, width: float) -> Members:
    return [bar(0, 0, 0, height, width)]


def _fittings(rng: Generator, height: float, width: float) -> Members:
    """Signs, banners, transformers and a stouter foot, each with a heat of its own."""
    members: Members = []
    for _ in range(rng.choice([0, 0, 1, 1, 2])):
        y, tall, wide = (
            height * rng.uniform(0.2, 0.8),
            height * rng.uniform(0.04, 0.12),
            height * rng.uniform(0.04, 0.1),
        )
        x, heat = rng.choice([-1, 0, 0, 1]) * (wide + width) / 2, rng.normal(1, 1.2)
        members.append((x, y, x, y + tall, wide, wide * rng.choice([1, 1, 0.1]), heat, heat))
    if rng.random() < 0.3:
        members.append(bar(0, 0, 0, height * rng.uniform(0.03, 0.3), width * rng.uniform(1.2, 2), rng.normal(1, 0.8)))
    return members


def mast(rng: Generator, height: float, width: float) -> Members:
    """A shaft in sections of differing heat, perhaps with aerials and guy wires."""
    joints = np.concatenate([[0], np.sort(rng.random(rng.integers(0, 4))), [1]])
    widths = width * (1 - joints * rng.uniform(0, 0.5))
    heats = rng.uniform(0.6, 1.25, len(joints))
    members: Members = [
        (0, joints[i] * height, 0, joints[i + 1] * height, widths[i], widths[i + 1], heats[i], heats[i + 1])
        for i in range(len(joints) - 1)
    ]
    for _ in range(rng.choice([0, 0, 0, 1, 2, 4])):
        x, y = rng.normal(0, width + 0.02 * height), height * rng.uniform(0.55, 0.95)
        members += [bar(0, y, x, y, width / 3), bar(x, y - 0.03 * height, x, y + 0.04 * height, width * 0.8)]
    if rng.random() < 0.12:
        for y in height * rng.uniform(0.4, 1, 2):
            members += [bar(0, y, side * 0.6 * y, 0, width / 10) for side in (-1, 1)]
    return members


def lamp_post(rng: Generator, height: float, width: float) -> Members:
    members: Members = [(0, 0, 0, height, width, width * rng.uniform(0.5, 1), rng.uniform(0.6, 1.2), 1)]
    reach, rise = height * rng.uniform(0.02, 0.3), height * rng.uniform(-0.04, 0.1)
    lamp = (width * rng.uniform(1, 2.5), rng.choice([1.4, rng.uniform(-2, 4)]))  # lit, or mirroring the sky
    for side in rng.permutation([-1, 1])[: rng.choice([1, 1, 2])]:
        members.append(bar(0, height, side * reach, height + rise, width * 0.6))
        members.append(bar(side * reach * 0.6, height + rise, side * reach * 1.2, height + rise, *lamp))
    return members + _fittings(rng, height, width)


def headed_post(rng: Generator, height: float, width: float) -> Members:
    """A sign, a floodlight bank or a tank on a stem."""
    head = bar(
        0, height * rng.uniform(0.7, 0.95), 0, height, min(width * rng.uniform(2, 5), height / 3), rng.uniform(0.6, 1.5)
    )
    if rng.random() < 0.25:  # on a jib, as traffic lights are
        jib, y = height * rng.uniform(-0.8, 0.8), height * rng.uniform(0.7, 1)
        return [
            *pole(rng, height, width),
            bar(0, y, jib, y, width / 2),
            bar(0.7 * jib, y, jib, y, head[WIDTH0], head[HEAT0]),
        ]
    return [*pole(rng, height, width), head, *_fittings(rng, height, width)]


def utility_pole(rng: Generator, height: float, width: float) -> Members:
    members, reach = pole(rng, height, width), height * rng.uniform(0.05, 0.18)
    for y in height * rng.uniform(0.72, 0.98, rng.integers(1, 4)):
        members.append(bar(-reach, y, reach, y, width * 0.6))
        if rng.random() < 0.4:
            members += [bar(0, y, side * 2 * height, y - rng.uniform(0, 0.2) * height, width / 10) for side in (-1, 1)]
    return members + _fittings(rng, height, width)


def chimney(rng: Generator, height: float, width: float) -> Members:
    tip = rng.choice([1, rng.uniform(0.6, 1), rng.uniform(0.1, 0.6)], p=[0.45, 0.45, 0.1])
    shaft = (0, 0, 0, height, width, width * tip, rng.uniform(0.6, 1.2), 1)
    bands = [
        bar(0, y, 0, y + height / 30, width * tip, rng.uniform(0.5, 1.6)) for y in height * rng.uniform(0.5, 0.96, 2)
    ]
    return [shaft, *bands[: rng.integers(0, 3)]]


def tower(rng: Generator, height: float, width: float) -> Members:
    """A shaft that carries a tank, a cabin or galleries, and perhaps a spire: for water, broadcasts or a lookout."""
    neck, tip = height * rng.uniform(0.55, 0.92), rng.uniform(0.45, 1)
    members: Members = [(0, 0, 0, neck, width, width * tip, rng.uniform(0.6, 1.2), 1)]
    for y in neck * np.append(1, rng.uniform(0.5, 0.95, rng.choice([0, 0, 1, 2]))):
        wide, heat = width * tip * rng.uniform(1.2, 3), rng.uniform(0.5, 1.5)
        tall = min(wide * rng.uniform(0.15, 0.6), height / 8)
        members.append((0, y - tall, 0, y, width * tip * rng.choice([1, 1.5]), wide, heat, heat))
        members.append((0, y, 0, y + tall, wide, wide * rng.uniform(0.2, 1), heat, heat * rng.uniform(0.3, 1)))
    return [*members, (0, neck, 0, height, width * tip * rng.uniform(0.15, 0.8), width / 12, 0.9, 0.8)]


def turbine(rng: Generator, height: float, width: float) -> Members:
    blade, facing = height * rng.uniform(0.4, 0.6), rng.uniform(0.3, 1)
    angles = rng.uniform(0, 2 * np.pi) + np.arange(3) * 2 * np.pi / 3
    blades = [
        (0, height, facing * blade * np.sin(a), height + blade * np.cos(a), width * 0.7, width / 8, 0.7, 0.5)
        for a in angles
    ]
    return [(0, 0, 0, height, width, width * 0.6, 1, 1), *blades, bar(-width, height, width, height, width, 1.4)]


def building(rng: Generator, height: float, width: float) -> Members:
    """A block with a second face and rows of windows, whose edges and piers are upright lines."""
    side = width * rng.uniform(0.1, 0.6)
    members = [
        bar(0, 0, 0, height, width),
        bar((width + side) / 2, 0, (width + side) / 2, height, side, rng.uniform(0.4, 1.5)),
    ]
    columns, floors = rng.integers(3, 10), rng.integers(1, 8)
    pane, tall, heat = (
        rng.uniform(0.3, 0.85) * width / columns,
        rng.uniform(0.4, 1) * height / (floors + 1),
        rng.uniform(0.2, 1.8),
    )
    for x in ((np.arange(columns) + 0.5) / columns - 0.5) * width:
        for y in (np.arange(floors) + 0.5) * height / (floors + 1):
            members.append(bar(x, y, x, y + tall, pane, heat + rng.normal(0, 0.08)))
    if rng.random() < 0.4:
        members.append(
            (0, height, 0, height + width / 5, width * 1.05, width * rng.random(), *[rng.uniform(0.3, 1.5)] * 2)
        )
    return members


def winding_track(rng: Generator, height: float, width: float) -> Members:
    """A path, ditch or field border that runs away from the camera."""
    heading = rng.normal(0, 0.3) + np.cumsum(rng.normal(rng.choice([-0.07, 0.07]), 0.1, 12))
    xs, ys = (np.concatenate([[0], np.cumsum(f(heading))]) * height / 12 for f in (np.sin, np.cos))
    widths, heats = width * np.linspace(1.8, 0.4, 13) * rng.uniform(0.6, 1.4, 13), rng.uniform(0.4, 1.3, 13)
    return [(xs[i], ys[i], xs[i + 1], ys[i + 1], widths[i], widths[i + 1], heats[i], heats[i + 1]) for i in range(12)]


def blob(rng: Generator, height: float, width: float) -> Members:
    """A bird, an aircraft, an animal or a hot spot."""
    return [(*rng.normal(0, height / 4, 4), width, width * rng.random(), 1, rng.uniform(0.5, 1.5)) for _ in range(4)]


def person(rng: Generator, height: float, width: float) -> Members:
    coat, stride = rng.uniform(0.5, 1), rng.uniform(0.2, 0.7) * width
    legs = [(side * width / 5, height / 2, side * stride, 0, width / 2, width / 3, 0.9, 0.8) for side in (-1, 1)]
    return [
        *legs,
        bar(0, 0.45 * height, 0, 0.85 * height, width, coat),
        bar(0, 0.86 * height, 0, height, width / 2.2),
    ]


# Each shape, with the range of its height over its width.
OBSTACLES: dict[str, tuple[Shape, float, float]] = {
    "pole": (pole, 7, 200),
    "mast": (mast, 8, 200),
    "lamp_post": (lamp_post, 14, 110),
    "headed_post": (headed_post, 10, 50),
    "utility_pole": (utility_pole, 15, 70),
    "chimney": (chimney, 3.5, 16),
    "lattice_tower": (steelwork.lattice_tower, 4.5, 25),
    "pylon": (steelwork.pylon, 4, 8),
    "crane": (steelwork.crane, 10, 25),
    "turbine": (turbine, 14, 28),
    "tower": (tower, 5, 18),
    "radio_mast": (steelwork.radio_mast, 6, 40),
    "waisted_pylon": (steelwork.waisted_pylon, 3.5, 8),
    "tower_crane": (steelwork.tower_crane, 12, 35),
    "luffing_crane": (steelwork.luffing_crane, 8, 28),
    "harbour_crane": (steelwork.harbour_crane, 2.5, 7),
}
CRANES = ("crane", "tower_crane", "luffing_crane", "harbour_crane")
LATTICES = ("lattice_tower", "radio_mast", "pylon", "waisted_pylon", *CRANES)
LARGE_KINDS = (*LATTICES, "chimney", "tower", "turbine")
CLUTTER: dict[str, tuple[Shape, float, float]] = {
    "tree": (tree, 1.0, 2.8),
    "wood": (wood, 0.5, 1.2),
    "building": (building, 0.3, 1.6),
    "winding_track": (winding_track, 10, 80),
    "blob": (blob, 2, 6),
    "person": (person, 3, 4.5),
}
_OBSTACLE_WEIGHTS = dict.fromkeys(OBSTACLES, 1.0) | {
    "pole": 5,
    "mast": 7,
    "chimney": 3,
    "lamp_post": 4,
    "tower_crane": 1.5,
    "crane": 0.5,
}


def random_obstacle_kind(rng: Generator) -> str:
    return pick(rng, _OBSTACLE_WEIGHTS)
