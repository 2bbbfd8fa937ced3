"""Places a structure's axis and its top more finely than the cells of its window do."""

import numpy as np

from thermobs_ros.core.arrays import median_of
from thermobs_ros.core.confirm.line_fit import fitted_line
from thermobs_ros.core.confirm.relief import cells_across
from thermobs_ros.core.geometry.lines import BASE_X, BASE_Y, TOP_X, TOP_Y, WIDTH, x_at
from thermobs_ros.core.kernel import kernel

_SWAY_CELLS = 2  # of a stem from its line
_STEM_SCALES, _TOP_WEIGHT = (2.0, 1.0, 0.5, 0.25, 0.15), 0.1  # the first are misses, in cells, that count a quarter
_CELLS_BELOW_TOP, _CELLS_ABOVE_TOP = 3, 4
_SKIRT = 0.35  # of the level 2 px further in: less is only blur
_GHOST = 0.15  # of the highest level: less is what compression copies upwards


@kernel
def centre_on_stem(relief: np.ndarray, sides: np.ndarray) -> None:
    """A blade pulls a line askew, so it is laid on the stem again, in place."""
    stem = sides[0]
    top, base, half = int(stem[TOP_Y]) + 1, min(int(stem[BASE_Y]), len(relief)), int(stem[WIDTH] / 2 + 1.5)
    shares, misses, masses = np.empty(base - top), np.empty(base - top), np.empty(base - top, np.float32)
    for index in range(base - top):
        row, levels = top + index, relief[top + index]
        first, last = cells_across(sides, row, len(levels))
        first = max(first - _SWAY_CELLS, 0)
        peak, total, moment = first + levels[first : last + _SWAY_CELLS + 1].argmax(), 1e-6, 0.0
        for column in range(max(peak - 2 * half, 0), min(peak + 2 * half + 1, len(levels))):
            weight = max(levels[column] - _SKIRT * levels[peak], 0)
            total, moment = total + weight, moment + weight * (column - x_at(stem, row))
        shares[index], misses[index] = (row - stem[TOP_Y]) / (stem[BASE_Y] - stem[TOP_Y]), moment / total
        masses[index] = total
    usual, shift, run, weights = median_of(masses), 0.0, 0.0, np.empty(len(masses))
    for scale in _STEM_SCALES:
        for index in range(len(weights)):  # a blade in line with the stem is thinner, and a hub is stouter
            off = (misses[index] - shift - run * shares[index]) / scale
            weights[index] = (min(masses[index] / usual, 1) / (1 + off * off)) ** 2 * (_TOP_WEIGHT + shares[index])
        shift, run = fitted_line(shares, misses, weights)
    if max(abs(shift), abs(shift + run)) < 2 * _SWAY_CELLS:
        for side in sides:
            side[TOP_X], side[BASE_X] = side[TOP_X] + shift, side[BASE_X] + shift + run


@kernel
def true_top(
    counts: np.ndarray, origin: complex, step: complex, cell: complex, sign: float, background: float, threshold: float
) -> float:
    """The row, in cells, at which the picture's own pixels end what the highest cell shows. It follows an aerial up."""
    pixel, size = step / abs(step), abs(step)
    below, above = int(_CELLS_BELOW_TOP * size), int(_CELLS_ABOVE_TOP * size)
    heights, top = np.zeros(below + above), 0
    point = origin + step * cell + 1j * pixel * below
    for rise in range(len(heights)):
        best, reach = 0, int(size + 1) + max(below - rise, 0)
        for aside in range(-reach, reach + 1):
            at = point + pixel * aside
            if 0 <= at.real + 0.5 < counts.shape[1] and 0 <= at.imag + 0.5 < counts.shape[0]:
                height = sign * (counts[int(at.imag + 0.5), int(at.real + 0.5)] - background)
                if height > heights[rise]:
                    heights[rise], best = height, aside
        if rise > below and heights[rise] < threshold * min(size, 2):
            break
        point, top = point + pixel * (np.sign(best) * (rise > below) - 1j), rise
    for rise in range(top, 1, -1):
        if heights[rise] > max(_SKIRT * heights[rise - 2], _GHOST * heights[:rise].max()):
            return cell.imag + (below - rise - 0.5) / size
    return cell.imag
