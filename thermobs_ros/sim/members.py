"""Shapes are lists of `sim.draw`'s members, in a plane facing the camera.

x is right and y is up from the foot. Sizes are in any one unit. A heat of 1 is the shape's nominal contrast.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.random import Generator

Members = list[tuple[float, ...]]
Shape = Callable[[Generator, float, float], Members | np.ndarray]  # of a height and a width
Point = tuple[float, float]

_MOST_BAYS = 16


def bar(x0: float, y0: float, x1: float, y1: float, width: float, heat: float = 1.0) -> tuple[float, ...]:
    return (x0, y0, x1, y1, width, width, heat, heat)


def truss(start: Point, end: Point, depths: tuple[float, float], chord: float, heat: float = 1.0) -> Members:
    """Two chords with a zigzag between them. `depths` are their spacing at each end."""
    run = np.subtract(end, start)
    length = np.hypot(*run)
    shares = np.linspace(0, 1, int(np.clip(2 * length / sum(depths), 3, _MOST_BAYS)) + 1)[:, None]
    axis, half = start + shares * run, (depths[0] + shares * (depths[1] - depths[0])) / 2 * [run[1], -run[0]] / length
    corners = (axis + half * (-1) ** np.arange(len(shares))[:, None]).tolist()
    chords = [
        (*(axis[0] + side * half[0]), *(axis[-1] + side * half[-1]), chord, chord, heat, heat) for side in (-1, 1)
    ]
    return chords + [(*one, *other, 0.7 * chord, 0.7 * chord, heat, heat) for one, other in pairwise(corners)]
