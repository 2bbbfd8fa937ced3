"""What hangs beside a body, and the jib that it hangs from. All is in the cells of a window, as in `relief`.

Before clutter a jib makes no head. But a hoist shows where it ends, so it is enough to follow straight ways from there.
"""

import numpy as np

from thermobs_ros.core.confirm.head import is_light
from thermobs_ros.core.confirm.relief import cells_across
from thermobs_ros.core.geometry.lines import BASE_Y, CONTRAST, TOP_X, TOP_Y, WIDTH, lean_of, x_at
from thermobs_ros.core.kernel import inner_kernel

_PLUMB = 0.15  # a hoist leans less, in columns for each row
_SAMPLES, _MOST_GAPS = 20, 1  # along a jib
_TIP_CELLS, _FLANK_CELLS = 3, 3
_LEAST_RELIEF = 0.7  # of the hoist's. A wire that leads to a further pole is fainter than that pole.
# The rest are shares of the body's length.
_LONGEST, _CLEAR_OF_GROUND = 0.8, 0.05
_LOWEST_TIP, _LOWEST_ROOT, _SHORTEST_JIB = 0.3, 0.5, 0.15


@inner_kernel
def may_hang(line: np.ndarray, sides: np.ndarray) -> bool:
    """Whether it is light and ends in the air, as an insulator or a hoist does."""
    length = sides[0, BASE_Y] - sides[0, TOP_Y]
    tall = (line[BASE_Y] - max(line[TOP_Y], sides[0, TOP_Y])) / length
    is_in_air = tall < _LONGEST and sides[0, BASE_Y] - line[BASE_Y] > _CLEAR_OF_GROUND * length
    return is_in_air and line[CONTRAST] * sides[0, CONTRAST] > 0 and is_light(line, sides)


@inner_kernel
def mark_jibs(relief: np.ndarray, sides: np.ndarray, lines: np.ndarray, parts: np.ndarray) -> bool:
    """Set the cells of `parts` along each jib from which one of the lines hangs. Returns whether there is one."""
    top, length, has_jib = sides[0, TOP_Y], sides[0, BASE_Y] - sides[0, TOP_Y], False
    for line in lines:
        middle = (x_at(sides[0], top) + x_at(sides[1], top)) / 2
        is_beside = _SHORTEST_JIB * length < abs(line[TOP_X] - middle) and 1 < line[TOP_X] < relief.shape[1] - 2
        is_high = _TIP_CELLS + _FLANK_CELLS < line[TOP_Y] < top + _LOWEST_TIP * length
        if is_beside and is_high and abs(lean_of(line)) < _PLUMB and may_hang(line, sides):
            tip, root, is_found = _jib_of(relief, sides, line)
            if is_found:
                has_jib, cells = True, int(abs(root - tip)) + 1
                for cell in range(cells):
                    at = tip + (root - tip) * (cell / cells)
                    parts[round(at.imag), round(at.real)] = 1
                parts[round(line[TOP_Y]), round(line[TOP_X])] = 1
    return has_jib


@inner_kernel
def _jib_of(relief: np.ndarray, sides: np.ndarray, hoist: np.ndarray) -> tuple[complex, complex, bool]:
    """A straight way from its top to the upper body that stands out all along, if there is one."""
    top, length = sides[0, TOP_Y], sides[0, BASE_Y] - sides[0, TOP_Y]
    least = _LEAST_RELIEF * abs(hoist[CONTRAST]) * min(hoist[WIDTH], 1)
    for rise in range(-_TIP_CELLS, _TIP_CELLS + 1):
        tip = complex(hoist[TOP_X], hoist[TOP_Y] - rise)
        for row in range(int(top), int(top + _LOWEST_ROOT * length)):
            first, last = cells_across(sides, row, relief.shape[1])
            root, gaps = complex(min(max(tip.real, first), last), row), 0
            for sample in range(_SAMPLES):
                at = tip + (root - tip) * ((sample + 1) / (_SAMPLES + 2))
                y, x = round(at.imag), round(at.real)
                gaps += relief[y, x] - max(relief[y - _FLANK_CELLS, x], relief[y + _FLANK_CELLS, x], 0) < least
                if gaps > _MOST_GAPS:
                    break
            if gaps <= _MOST_GAPS:
                return tip, root, True
    return 0j, 0j, False
