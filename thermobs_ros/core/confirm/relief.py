"""An upright window round a structure's body, and how far each of its cells stands out as the body does.

A window's cell at (column, row) lies at `origin + step * (column + i row)` in the picture, as complex numbers.
`sides` are the body's, as in `body_of`, but in cells.
"""

import cv2
import numpy as np

from thermobs_ros.core.geometry.lines import BASE_X, BASE_Y, CONTRAST, TOP_X, TOP_Y, WIDTH, x_at
from thermobs_ros.core.kernel import inner_kernel, kernel

BLUR_CELLS = 2
_LEAST_OPENING, _OPENING_PER_WIDTH, _OPENING_PER_GAP = 9, 3.0, 1.8  # what is broader than this both ways is background
_WIDEST_OPENING = 15  # a broader body is an open frame
_CLEAR_OF_ARMS = 0.35  # of the body's length, to each side. Further out, a row shows its background.
_FINEST_STEP_PX, _BITS = 1.4, 16  # the second is of the fraction in a fixed-point coordinate
_FLANK_CELLS = 3
_ARM_CELLS = 8  # a background that lasts for fewer rows is only an arm
_FURTHEST_TURN = 0.7  # of the body's length, above its top
_LEAST_TURNED, _OVER_JITTER = 0.2, 4.0  # of the body's own contrast; times the change from row to row beside it


@kernel
def window_of(counts: np.ndarray, origin: complex, step: complex, rows: int, columns: int) -> tuple[np.ndarray, ...]:
    """Its levels, and which of its cells are in view."""
    window, is_in_view = np.empty((rows, columns), np.float32), np.empty((rows, columns), np.bool_)
    is_shrunk = _FINEST_STEP_PX < abs(step) < min(counts.shape) / 2
    spread = step / 4 if is_shrunk else 0j  # four samples, or thin members would fall between cells
    a, b, stride = _fixed(spread * (1 + 1j)), _fixed(spread * (1 - 1j)), _fixed(step)
    right, bottom, margin = counts.shape[1] << _BITS, len(counts) << _BITS, 2 + abs(a[0]) + abs(a[1])
    for row in range(rows):
        x, y = _fixed(origin + step * 1j * row + (0.5 + 0.5j))
        levels, is_seen = window[row], is_in_view[row]
        for column in range(columns):
            is_seen[column] = (x >= 0) & (x < right) & (y >= 0) & (y < bottom)
            u, v = min(max(x, margin), right - margin), min(max(y, margin), bottom - margin)
            total = _at(counts, u + a[0], v + a[1]) + _at(counts, u - a[0], v - a[1])
            total += _at(counts, u + b[0], v + b[1]) + _at(counts, u - b[0], v - b[1])
            levels[column], x, y = np.float32(total) * np.float32(0.25), x + stride[0], y + stride[1]
    return window, is_in_view


@inner_kernel
def _fixed(point: complex) -> tuple[int, int]:
    return round(point.real * (1 << _BITS)), round(point.imag * (1 << _BITS))


@inner_kernel
def _at(counts: np.ndarray, x: int, y: int) -> int:
    return int(np.int64(counts[np.uint64(y >> _BITS), np.uint64(x >> _BITS)]))


def relief_of(window: np.ndarray, sides: np.ndarray) -> tuple[np.ndarray, int]:
    """The relief, and the lowest row that has the other polarity than the body, or -1."""
    gap = breadth_of(sides) - sides[0, WIDTH]
    side = (
        max(
            _LEAST_OPENING,
            round(_OPENING_PER_WIDTH * sides[0, WIDTH]),
            min(round(_OPENING_PER_GAP * gap), _WIDEST_OPENING),
        )
        | 1
    )
    square, turn_row = np.ones((side, side), np.uint8), _turn_row(window, sides)
    own, other = (cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT)[:: 1 if sides[0, CONTRAST] > 0 else -1]
    relief = cv2.morphologyEx(window, own, square)
    if turn_row >= 0:
        relief[: turn_row + 1] = cv2.morphologyEx(window[: turn_row + side], other, square)[: turn_row + 1]
    return relief, turn_row


@kernel
def in_cells(lines: np.ndarray, origin: complex, step: complex) -> np.ndarray:
    cells = lines.copy()
    for line in cells:
        for x, y in ((TOP_X, TOP_Y), (BASE_X, BASE_Y)):
            cell = (complex(line[x], line[y]) - origin) / step
            line[x], line[y] = cell.real, cell.imag
        line[WIDTH] /= abs(step)
    return cells


@inner_kernel
def is_on_body(x: float, y: float, sides: np.ndarray, slack: float) -> bool:
    left, right = x_at(sides[0], y), x_at(sides[1], y)
    return abs(x - (left + right) / 2) < max(right - left, 0) / 2 + sides[0, WIDTH] / 2 + slack


@inner_kernel
def breadth_of(sides: np.ndarray) -> float:
    """Half way up."""
    return (sides[1, TOP_X] - sides[0, TOP_X] + sides[1, BASE_X] - sides[0, BASE_X]) / 2 + sides[0, WIDTH]


@inner_kernel
def cells_across(sides: np.ndarray, row: int, columns: int) -> tuple[int, int]:
    """The body's first and last column in a row. Above its top it narrows no further than to its axis."""
    left, right = x_at(sides[0], row), x_at(sides[1], row)
    middle, half = (left + right) / 2, max(right - left, 0) / 2 + max(sides[0, WIDTH], 1) / 2
    first = min(max(int(middle - half + 0.5), _FLANK_CELLS), columns - 1 - _FLANK_CELLS)
    return first, min(max(int(middle + half + 0.5), first), columns - 1 - _FLANK_CELLS)


@kernel
def _turn_row(window: np.ndarray, sides: np.ndarray) -> int:
    """A tower that is cooler than the ground is warmer than the sky, and vanishes for some rows in between."""
    sign, top, base = np.sign(sides[0, CONTRAST]), int(sides[0, TOP_Y]), min(int(sides[0, BASE_Y]), len(window) - 1)
    highest = max(int(top - _FURTHEST_TURN * (base - top)), 0)
    excesses, flanks, jitters = np.zeros(base + 1), np.zeros(base + 1), np.zeros(base + 1)
    for row in range(highest, base + 1):
        first, last = cells_across(sides, row, window.shape[1])
        left, right = window[row, first - _FLANK_CELLS], window[row, last + _FLANK_CELLS]
        flanks[row], jitters[row] = sign * (left + right) / 2, abs(left - right) / 2
        excesses[row] = sign * window[row, first : last + 1].mean() - flanks[row]
    start, own = base, 0.0
    for row in range(top, base - 3):
        if excesses[row : row + 4].min() > own:
            start, own = row, excesses[row : row + 4].min()
    for row in range(start, highest + 1, -1):
        turned = -max(excesses[row], excesses[row - 1])
        jitter = jitters[max(row - 3, highest) : row + 3].mean()
        change = flanks[max(row - _ARM_CELLS, highest) : row + 1].min() - flanks[start]
        if turned > max(_LEAST_TURNED * own, _OVER_JITTER * jitter) and change > own + turned:
            return row if own > 0 else -1
    return -1


@kernel
def level_rows(relief: np.ndarray, is_in_view: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """Take off, in place, what runs right across each row, as the horizon does. Returns each row's clutter.

    A jib fills one side, so the calmer side is asked.
    """
    rows, columns = relief.shape
    clear, clutter = int(_CLEAR_OF_ARMS * (sides[0, BASE_Y] - sides[0, TOP_Y])), np.zeros(rows)
    for row in range(rows):
        bias, spread = 0.0, -1.0
        for first, last in ((0, columns // 2 - clear), (columns // 2 + clear, columns)):
            cells, seen = relief[row, first:last], is_in_view[row, first:last]
            total, count, deviation = np.float32(0), 0, np.float32(0)
            for column in range(len(cells)):
                total, count = total + cells[column] * seen[column], count + seen[column]
            if 4 * count > len(cells):
                mean = np.float32(total / count)
                for column in range(len(cells)):
                    deviation += abs(cells[column] - mean) * seen[column]
                if spread < 0 or deviation / count < spread:
                    bias, spread = float(mean), float(deviation / count)
        clutter[row] = max(spread, 0)
        for column in range(columns):
            relief[row, column] = (relief[row, column] - np.float32(bias)) * is_in_view[row, column]
    smooth = np.empty(rows)
    for row in range(rows):
        smooth[row] = clutter[max(row - 1, 0) : row + 2].mean()
    return smooth
