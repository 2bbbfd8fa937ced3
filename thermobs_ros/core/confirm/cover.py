"""Which lines are parts of a structure. All is in the cells of its window, as in `relief`."""

import numpy as np

from thermobs_ros.core.confirm.head import stands_alone
from thermobs_ros.core.confirm.jib import may_hang
from thermobs_ros.core.confirm.relief import BLUR_CELLS, in_cells, is_on_body
from thermobs_ros.core.geometry.lines import BASE_X, BASE_Y, CONTRAST, TOP_X, TOP_Y, separation, x_at
from thermobs_ros.core.kernel import inner_kernel, kernel

ON_HEAD, ON_MESH = 1, 2  # what a cell of `parts` may be, besides 0
TIP_CELLS = 4  # a mesh ends short of an arm's tip, and of a peak
_LEAST_COVER, _SAMPLES = 0.6, 10
# The rest are shares of the body's length.
_WIDEST_GAP = 0.3  # between an end of the body and a line that continues it
_SHORTEST_LEG, _LONGEST_LEG, _ON_GROUND = 0.25, 0.75, 0.1


@kernel
def are_covered(lines: np.ndarray, origin: complex, step: complex, sides: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """`lines` are in the picture's pixels."""
    lines, is_covered = in_cells(lines, origin, step), np.empty(len(lines), np.bool_)
    for index in range(len(lines)):
        is_covered[index] = _is_joined_on(lines[index], sides, parts) or _lies_within(lines[index], sides, parts)
    return is_covered


@inner_kernel
def is_beside_part(cell: complex, sides: np.ndarray, parts: np.ndarray) -> bool:
    is_level = sides[0, TOP_Y] - TIP_CELLS < cell.imag < sides[0, BASE_Y]
    is_by_body = is_level and is_on_body(cell.real, cell.imag, sides, TIP_CELLS)
    return is_by_body or _part_at(parts, cell.real, cell.imag) >= ON_HEAD


@inner_kernel
def _is_joined_on(line: np.ndarray, sides: np.ndarray, parts: np.ndarray) -> bool:
    """Whether it ends under a part: as an insulator or a hoist, which hang, or as the leg of a portal."""
    length = sides[0, BASE_Y] - sides[0, TOP_Y]
    tall, clear = (line[BASE_Y] - line[TOP_Y]) / length, (sides[0, BASE_Y] - line[BASE_Y]) / length
    if line[CONTRAST] * sides[0, CONTRAST] < 0:
        return False
    if may_hang(line, sides):
        return _top_touches(line, parts)
    is_leg = abs(clear) < _ON_GROUND and _SHORTEST_LEG < tall < _LONGEST_LEG
    return is_leg and not is_on_body(line[TOP_X], line[TOP_Y], sides, TIP_CELLS) and _top_touches(line, parts)


@inner_kernel
def _lies_within(line: np.ndarray, sides: np.ndarray, parts: np.ndarray) -> bool:
    top, gap = complex(line[TOP_X], line[TOP_Y]), _WIDEST_GAP * (sides[0, BASE_Y] - sides[0, TOP_Y])
    is_off_axis = abs(top.real - (x_at(sides[0], top.imag) + x_at(sides[1], top.imag)) / 2) > BLUR_CELLS
    if top.imag < sides[0, TOP_Y] - gap and is_off_axis and not _top_touches(line, parts):
        return False  # something taller, behind it
    is_near, least_part = separation(sides[0], line)[1] > -gap, ON_MESH if stands_alone(line, sides) else ON_HEAD
    count = 0
    for sample in range(_SAMPLES):
        at = top + (complex(line[BASE_X], line[BASE_Y]) - top) * ((sample + 0.5) / _SAMPLES)
        is_within = is_near and is_on_body(at.real, at.imag, sides, BLUR_CELLS)
        count += is_within or _part_at(parts, at.real, at.imag) >= least_part
    return count >= _LEAST_COVER * _SAMPLES


@inner_kernel
def _top_touches(line: np.ndarray, parts: np.ndarray) -> bool:
    for aside in (-TIP_CELLS, 0, TIP_CELLS):
        for rise in (0, BLUR_CELLS, TIP_CELLS):
            least_part = ON_HEAD if not aside and rise <= BLUR_CELLS else ON_MESH
            if _part_at(parts, line[TOP_X] + aside, line[TOP_Y] - rise) >= least_part:
                return True
    return False


@inner_kernel
def _part_at(parts: np.ndarray, x: float, y: float) -> int:
    is_in_window = 0 <= y + 0.5 < len(parts) and 0 <= x + 0.5 < parts.shape[1]
    return int(parts[int(y + 0.5), int(x + 0.5)]) if is_in_window else 0
