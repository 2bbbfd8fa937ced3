"""Trees, whose trunks and branches are the commonest upright lines that are no pole. Axes are those of `sim.shapes`."""

import numpy as np
from numpy.random import Generator

from thermobs_ros.sim.chance import log_uniform, pick
from thermobs_ros.sim.draw import HEAT0, WIDTH0, X0, X1, Y0

_LEAVES = 800


def tree(rng: Generator, height: float, width: float) -> np.ndarray:
    """A broad crown, a conifer or bare branches. Wood is mostly warmer than leaves."""
    kind = pick(rng, {"broad": 5, "conifer": 2, "bare": 1.5})
    clear, thickness = height * rng.uniform(0.08, 0.5), height / log_uniform(rng, 16, 55)
    trunk = _limbs(rng, np.zeros((1, 2)), np.array([[rng.normal(0, 0.04) * height, 0.9 * height]]), thickness, 7, 0.007)
    trunk[0, WIDTH0] *= rng.uniform(1, 1.5)
    ups = rng.uniform(clear, 0.85 * height, 30 if kind == "conifer" else rng.integers(7, 16))
    starts = np.column_stack([np.interp(ups, trunk[:, Y0], trunk[:, X0]), ups])
    above = (ups - clear) / (height - clear)
    reach = width / 2 * rng.uniform(-1, 1, len(ups)) * (1.05 - above if kind == "conifer" else np.sqrt(1 - above**2))
    rise = (
        abs(reach) * rng.uniform(-0.5, 0.2) if kind == "conifer" else (height - ups) * rng.uniform(0.1, 0.8, len(ups))
    )
    branches = _limbs(rng, starts, np.column_stack([reach, rise]), thickness * rng.uniform(0.25, 0.6), 3, 0.05)
    limbs = np.vstack([trunk, branches])
    limbs[:, HEAT0:] *= rng.choice([rng.uniform(1, 2.5), rng.uniform(0, 1)], p=[0.8, 0.2])
    leaves = _leaves(rng, branches[:, X1:WIDTH0], width, kind == "bare")
    in_front = int(len(leaves) * rng.uniform(0.3, 1))
    return np.vstack([leaves[in_front:], limbs, leaves[:in_front]])


def wood(rng: Generator, height: float, width: float) -> np.ndarray:
    """Many trunks, in glimpses between crowns that are all of one heat."""
    count, lean = rng.integers(10, 50), rng.normal(0, 0.02)
    feet = rng.uniform([-width / 2, 0], [width / 2, 0.5 * height], (count, 2))
    talls = height * rng.uniform(0.2, 0.5, count)
    runs = np.column_stack([talls * rng.normal(lean, 0.03, count), talls])
    trunks = _limbs(rng, feet, runs, height / log_uniform(rng, 30, 90), 4, 0.008)
    trunks[:, HEAT0:] *= np.repeat(rng.uniform(0.3, 1.2, count), 4)[:, None] * rng.uniform(0.3, 1, (len(trunks), 1))
    leaves = _leaves(rng, np.vstack([feet + runs, feet + 0.7 * runs]), 0.8 * height, False)
    leaves[:, HEAT0:] -= rng.uniform(0.6, 1)
    return np.vstack([leaves[150:], trunks, leaves[:150]])


def _limbs(
    rng: Generator, starts: np.ndarray, runs: np.ndarray, thickness: float, joints: int, crookedness: float
) -> np.ndarray:
    """Each tapers, and bends at its joints."""
    shares = np.linspace(0, 1, joints + 1)
    bends = np.cumsum(rng.normal(0, crookedness, (len(starts), joints + 1, 2)), 1) * np.hypot(*runs.T)[:, None, None]
    points = starts[:, None] + shares[:, None] * runs[:, None] + bends - bends[:, :1]
    widths = np.broadcast_to(thickness * (1 - 0.85 * shares)[:, None], (len(starts), joints + 1, 1))
    heats = rng.uniform(0.8, 1.15, widths.shape)
    ends = [end for part in (points, widths, heats) for end in (part[:, :-1], part[:, 1:])]
    return np.concatenate(ends, 2).reshape(-1, 8)


def _leaves(rng: Generator, clumps: np.ndarray, width: float, are_twigs: bool) -> np.ndarray:
    """The top of each clump faces the sky, and is cooler."""
    count, spread = int(_LEAVES * rng.uniform(0.4, 1.3)), width * rng.uniform(0.04, 0.1)
    offsets, clump = rng.normal(0, spread, (count, 2)), rng.integers(len(clumps), size=count)
    starts = clumps[clump] + offsets * (0.4 if are_twigs else 1)
    size = width * rng.uniform(0.02, 0.05)
    runs = rng.normal(0, size, (count, 2)) * (1.6 if are_twigs else 1) + [0, size * are_twigs]
    shade = rng.normal(0, 1, len(clumps))[clump] - offsets[:, 1] / spread + rng.normal(0, 0.7, count)
    heats, widths = 0.8 + rng.uniform(0.03, 0.2) * shade, size * rng.uniform(0.5, 1.5, count) / (8 if are_twigs else 1)
    return np.column_stack([starts, starts + runs, widths, widths / 3, heats, heats])
