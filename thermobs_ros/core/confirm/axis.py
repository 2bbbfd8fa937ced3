"""Lays a body on its axis. A blade, a boom or one leg pulls lines askew, but towers are their own mirror image.

Lines are `rolled` upright, and `turn` takes x + iy back to the picture.
"""

import numpy as np

from thermobs_ros.core.arrays import median_of
from thermobs_ros.core.confirm.bracing import level_at
from thermobs_ros.core.geometry.lines import BASE_X, BASE_Y, CONTRAST, TOP_X, TOP_Y, WIDTH, x_at
from thermobs_ros.core.kernel import inner_kernel, kernel

_LEVELS, _MOST_COLUMNS = 32, 96  # of samples
_SWAY_PX, _SWAY_PER_LENGTH = 2.0, 0.04  # how far the axis may lie outside the body, besides by its lean
_EDGE_PX, _EDGE_PER_BREADTH = 2.0, 0.15  # how far the body's true edges may lie outside its sides
_TOP_WEIGHT = 0.25  # of the highest level, against one more for the lowest: a boom leans and its tower does not
_LEAST_SHARE = 0.55  # of what each level offers at best. With less, it has no straight axis, and stays as it is.
_FURTHEST_COST = 0.15  # the share of its symmetry that an axis at the end of the search loses


@kernel
def axis_of(counts: np.ndarray, turn: complex, sides: np.ndarray, is_lattice: bool) -> tuple[float, float]:
    """How far right of the middle of `sides` it lies, at their top and at their base."""
    middle = (sides[0] + sides[1]) / 2
    length_px = middle[BASE_Y] - middle[TOP_Y]
    half_px = max(_half_px(sides, middle[TOP_Y]), _half_px(sides, middle[BASE_Y]))
    sway_px = _SWAY_PX + _SWAY_PER_LENGTH * length_px + max(half_px / 2, abs(middle[BASE_X] - middle[TOP_X]))
    pitch_px = max(2 * (sway_px + half_px) / _MOST_COLUMNS, 1.0)
    sway, beside = int(sway_px / pitch_px), int((sway_px + half_px) / pitch_px) + 2
    slopes, symmetries = np.empty(2 * beside + 1, np.float32), np.zeros((_LEVELS, 4 * sway + 1), np.float32)
    for level in range(_LEVELS):
        y = middle[TOP_Y] + (level + 0.5) / _LEVELS * length_px
        start = complex(x_at(middle, y) - beside * pitch_px, y) * turn
        _fill_slopes(counts, start, pitch_px * turn, np.sign(middle[CONTRAST]), slopes)
        _fill_symmetries(slopes, int(_half_px(sides, y) / pitch_px) + 1, is_lattice, symmetries[level])
    top, base = _most_symmetric(symmetries)
    return (top / 2 - sway) * pitch_px, (base / 2 - sway) * pitch_px


@inner_kernel
def _half_px(sides: np.ndarray, y: float) -> float:
    breadth_px = max(x_at(sides[1], y) - x_at(sides[0], y), 0) + sides[0, WIDTH]
    return breadth_px * (0.5 + _EDGE_PER_BREADTH) + _EDGE_PX


@inner_kernel
def _fill_slopes(counts: np.ndarray, start: complex, step: complex, sign: float, slopes: np.ndarray) -> None:
    """Of the level along a row of samples. They are positive into the body."""
    before, here = level_at(counts, start - step), level_at(counts, start)
    for column in range(len(slopes)):
        after = level_at(counts, start + (column + 1) * step)
        slopes[column], before, here = sign * (after - before), here, after


@inner_kernel
def _fill_symmetries(slopes: np.ndarray, reach: int, is_hollow: bool, symmetries: np.ndarray) -> None:
    """How much of the edges within `reach` is mirrored about each half column. A solid body has no inner edges."""
    first = len(slopes) - 1 - len(symmetries) // 2
    for place in range(len(symmetries)):
        left, right = (first + place - 1) // 2, (first + place + 2) // 2
        for away in range(min(reach, left + 1, len(slopes) - right)):
            rise, fall = slopes[left - away], -slopes[right + away]
            symmetries[place] += max(min(rise, fall), is_hollow * min(-rise, -fall), 0)


@kernel
def _most_symmetric(symmetries: np.ndarray) -> tuple[int, int]:
    """The straight way down through the levels that gathers most. A hub or a cab counts no more than a usual level."""
    places = symmetries.shape[1]
    peaks = np.array([level.max() for level in symmetries], np.float32)
    usual = median_of(peaks.copy())
    for level in range(_LEVELS):
        symmetries[level] *= (_TOP_WEIGHT + level / _LEVELS) / max(peaks[level], usual, 1e-3)
    most = _LEAST_SHARE * sum([level.max() for level in symmetries])
    best, totals = (places // 2, places // 2), np.empty(places, np.float32)
    for run in range(1 - places, places):
        first, count = max(-run, 0), places - abs(run)
        totals[:] = 0
        for level in range(_LEVELS):
            gathered = symmetries[level, first + round(run * (level + 0.5) / _LEVELS) :]
            for place in range(count):
                totals[place] += gathered[place]
        for place in range(count):
            off = (abs(first + place - places // 2) + abs(first + place + run - places // 2)) / places
            if totals[place] * (1 - _FURTHEST_COST * off) > most:
                most, best = totals[place] * (1 - _FURTHEST_COST * off), (first + place, first + place + run)
    return best
