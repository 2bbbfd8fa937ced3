"""Lattice towers, pylons and cranes, as `sim.members`."""

import numpy as np
from numpy.random import Generator

from thermobs_ros.sim.members import Members, Point, bar, truss


def lattice_tower(rng: Generator, height: float, width: float) -> Members:
    bays = int(np.clip(height / width * rng.uniform(1, 1.8), 4, 24))
    ys = np.linspace(0, height, bays + 1)
    tip = rng.uniform(0.1, 1)
    halves = width / 2 * (tip + (1 - tip) * (1 - ys / height) ** rng.uniform(1, 2))
    leg = width * rng.uniform(0.04, 0.12)
    members = []
    for i in range(bays):
        members.append(bar(-halves[i + 1], ys[i + 1], halves[i + 1], ys[i + 1], leg * 0.6))
        for side in (-1, 1):
            members.append(bar(side * halves[i], ys[i], side * halves[i + 1], ys[i + 1], leg))
            members.append(bar(side * halves[i], ys[i], -side * halves[i + 1], ys[i + 1], leg * 0.6))
    if rng.random() < 0.3:
        members.append(bar(0, height * 0.93, 0, height, width * rng.uniform(0.5, 1.5)))
    return members


def pylon(rng: Generator, height: float, width: float) -> Members:
    members = lattice_tower(rng, height, width)
    for y in height * np.linspace(0.9, 0.6, 3)[: rng.integers(1, 4)]:
        reach = width * rng.uniform(0.7, 1.5)
        members += [bar(0, y + rise * height, side * reach, y, width / 14) for side in (-1, 1) for rise in (0, 0.05)]
    return members


def crane(rng: Generator, height: float, width: float) -> Members:
    jib = height * rng.uniform(0.2, 0.9) * rng.choice([-1, 1])
    tower = lattice_tower(rng, height, width)
    return [
        *tower,
        bar(-jib / 3, 0.9 * height, jib, 0.9 * height, width / 3),
        bar(0, height, jib * 0.7, 0.9 * height, width / 12),
    ]


def radio_mast(rng: Generator, height: float, width: float) -> Members:
    """A lattice or a tube, with rings of panels, dishes and a lightning rod."""
    roof = height * rng.uniform(0.8, 0.97)
    is_tube = width < height / 15 and rng.random() < 0.5
    members: Members = [(0, 0, 0, roof, width, width * 0.6, 1, 1)] if is_tube else lattice_tower(rng, roof, width)
    for y in roof * rng.uniform(0.6, 0.97, rng.integers(1, 5)):
        reach, tall, heat = width / 3 + height * rng.uniform(0.01, 0.05), height / 18, rng.normal(1.1, 0.5)
        members.append(bar(-reach, y, reach, y, height / 70))
        members += [bar(x, y - tall / 2, x, y + tall / 2, tall * rng.uniform(0.15, 0.7), heat) for x in (-reach, reach)]
    return [*members, bar(0, roof, 0, height, height / 150)]


def waisted_pylon(rng: Generator, height: float, width: float) -> Members:
    """It forks under a bridge, or tapers to a peak with arms to each side. Insulators and conductors hang from it."""
    waist, neck = height * rng.uniform(0.5, 0.7), width * rng.uniform(0.2, 0.4)
    chord, facing = width * rng.uniform(0.03, 0.08), rng.uniform(0.3, 1)
    members = truss((0, 0), (0, waist), (width, neck), chord) + truss((0, 0), (0, waist), (-width, -neck / 2), chord)
    if rng.random() < 0.5:
        fork, bridge = width * facing * rng.uniform(0.4, 0.8), 0.9 * height
        for x in (-fork, fork):
            members += truss((0, waist), (x, bridge), (neck, neck / 2), chord)
            members += truss((x, bridge), (1.1 * x, height), (neck / 2, 0), chord)
        members += truss((-1.7 * fork, bridge), (1.7 * fork, bridge), (neck / 2, neck / 2), chord)
        ends = [(x * fork, bridge) for x in (-1.7, 0, 1.7)]
    else:
        members += truss((0, waist), (0, height), (neck, neck * rng.uniform(0, 0.7)), chord)
        rows = np.linspace(waist, 0.93 * height, rng.integers(2, 5))
        ends = [(side * width * facing * rng.uniform(0.6, 1), y) for y in rows for side in (-1, 1)]
        members += [bar(0, y + rise, x, y, chord) for x, y in ends for rise in (0, height / 22)]
    span = rng.uniform((-2, -0.6), (2, 0.1)) * height
    for x, y in ends:
        low = y - height / 16
        members += [bar(x, y, x, low, 1.5 * chord, 1.2), bar(x, low, x + span[0], low + span[1], chord / 4)]
    return members


def _hoist(rng: Generator, tip: Point, width: float) -> Members:
    return [bar(*tip, tip[0], tip[1] * rng.uniform(0.3, 0.95), width / 30)]


def tower_crane(rng: Generator, height: float, width: float) -> Members:
    """With a flat top or an apex, seen from any side."""
    jib = height * rng.uniform(0.4, 1.4) * np.cos(rng.uniform(0, np.pi))
    level, chord, slope = height * rng.uniform(0.8, 0.97), width * rng.uniform(0.1, 0.25), rng.normal(0, 0.1)
    tip, tail = (jib + width, level + slope * abs(jib)), (-0.3 * jib, level - 0.3 * slope * abs(jib))
    members = truss((0, 0), (0, level), (width, width), chord) + truss((0, level), (0, height), (width, 0), chord)
    members += truss(tail, tip, (0.8 * width, 0.4 * width), chord, rng.uniform(0.7, 1.1))
    members += [
        bar(0, height, share * x, level + share * (y - level), chord / 3) for share, (x, y) in ((0.7, tip), (1, tail))
    ]
    ballast = bar(tail[0], tail[1] - 1.2 * width, tail[0], tail[1] + width / 2, 1.5 * width, rng.normal(1.1, 0.4))
    cab = bar(width / 2, level - 1.4 * width, width / 2, level, width, rng.normal(1.2, 0.5))
    return [*members, ballast, cab, *_hoist(rng, (tip[0] * rng.uniform(0.3, 1), level), width)]


def _luffing_jib(rng: Generator, deck: float, height: float, depth: float) -> Members:
    """A machine house, a frame, and a boom that rises to one side. It may be a lattice or a box."""
    side = rng.choice([-1, 1]) * rng.uniform(0.2, 1)
    tip, frame = (side * height * rng.uniform(0.1, 0.8), height * rng.uniform(1, 1.35)), (-side * depth, height)
    boom = truss((0, deck), tip, (depth, depth / 2), depth * rng.choice([0.2, 0.6]))
    house = bar(-side * 3 * depth, deck, side * 1.5 * depth, deck, 1.8 * depth, rng.normal(1.1, 0.4))
    stays = [bar(x * side * depth, deck, *frame, depth / 3) for x in (-2.5, 0.5)]
    return [*boom, house, *stays, bar(*frame, *tip, depth * rng.uniform(0.05, 0.3)), *_hoist(rng, tip, 2 * depth)]


def luffing_crane(rng: Generator, height: float, width: float) -> Members:
    deck = height * rng.uniform(0.55, 0.88)
    column = truss((0, 0), (0, deck), (width, width), width * rng.choice([0.18, 0.7]))
    return column + _luffing_jib(rng, deck, height, min(0.8 * width, height / 18))


def harbour_crane(rng: Generator, height: float, width: float) -> Members:
    """On a portal of box girders: a slewing crane, or a container gantry with its boom level or raised."""
    deck, girder, is_gantry = height * rng.uniform(0.4, 0.65), height * rng.uniform(0.012, 0.03), rng.random() < 0.5
    half, shoulder = width / 2, width / 2 * (1 if is_gantry else rng.uniform(0.2, 0.7))
    far_side = rng.uniform(-0.4, 0.4) * width
    members = [bar(x + side * half, 0, x + side * shoulder, deck, girder) for side in (-1, 1) for x in (0, far_side)]
    members += [bar(-half, y, half, y, girder) for y in (0.35 * deck, deck)] + [
        bar(-half, 0.35 * deck, shoulder, deck, girder)
    ]
    if not is_gantry:
        return [*members, bar(0, 0.35 * deck, 0, deck, 1.5 * shoulder), *_luffing_jib(rng, deck, height, 2 * girder)]
    side, raised = rng.choice([-1, 1]), rng.choice([0, rng.uniform(1, 1.45)])
    apex, boom = (side * half, height), height * rng.uniform(0.5, 0.8)
    tip = (side * (half + boom * np.cos(raised)), deck + boom * np.sin(raised))
    members += [
        bar(side * half, deck, *tip, 1.6 * girder),
        bar(-side * 2.5 * half, deck, side * half, deck, 1.6 * girder),
    ]
    members += [bar(x, deck, *apex, girder) for x in (-half, half)] + [bar(*apex, *tip, girder / 3)]
    return [*members, bar(-side * 1.6 * half, deck + 2 * girder, -side * half / 2, deck + 2 * girder, 3 * girder, 1.2)]
