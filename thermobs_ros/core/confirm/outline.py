"""The outline of a structure: its body, and the head that the body carries."""

import cmath
from dataclasses import dataclass

import cv2
import numpy as np

from thermobs_ros.core.confirm.axis import axis_of
from thermobs_ros.core.confirm.body import body_of
from thermobs_ros.core.confirm.cover import ON_HEAD, ON_MESH, TIP_CELLS, are_covered, is_beside_part
from thermobs_ros.core.confirm.head import head_of, stands_alone
from thermobs_ros.core.confirm.jib import mark_jibs
from thermobs_ros.core.confirm.mesh import Mesh
from thermobs_ros.core.confirm.mesh_body import BASE, LEFT, RIGHT, TOP, boxes_of, sides_of
from thermobs_ros.core.confirm.openings import DEPTH
from thermobs_ros.core.confirm.refining import true_top
from thermobs_ros.core.confirm.relief import BLUR_CELLS, in_cells, is_on_body, level_rows, relief_of, window_of
from thermobs_ros.core.confirm.towers import towers_of
from thermobs_ros.core.geometry.lines import BASE_X, BASE_Y, CONTRAST, TOP_X, TOP_Y, WIDTH, rolled, x_at
from thermobs_ros.core.kernel import inner_kernel

_BODY_ROWS = 64  # a longer body's window is shrunk to this
_SHORTEST_PX, _SHORTEST_MESH_PX = 14, 30
_FLATTEST_MESH = 0.3  # its height over its width. A flatter one is the truss of a roof, a bridge or a gantry.
# The rest are shares of the body's length.
_BESIDE, _ABOVE = 1.25, 0.9  # the window
_LEAST_RISE, _LEAST_ARM = 0.05, 0.12  # with less, a single stem is a plain pole
_WIDEST_ARM = 0.35  # so near a lattice, all that plainly touches it is a part
_SHORTEST_NEIGHBOUR = 0.35
_SAME_LENGTH, _LEAST_CLIMB = 0.2, 0.25
_WIDTH_WEIGHT = 0.5
_BOX_OVERSHOOT = 0.2  # of its height, above a triangle that stands on its tip
_NO_BOXES = np.empty((0, 4), np.float32)


@dataclass
class Outline:
    whole: np.ndarray  # a line up its middle to its highest point, wide enough to cover all of it
    length_px: float
    is_lattice: bool
    _origin: complex  # of its window, as in `relief`
    _step: complex
    _sides: np.ndarray
    _parts: np.ndarray  # as in `cover`
    _summit: complex  # the highest cell of its head, or else the top of its axis

    def move_to(self, top: complex, base: complex) -> float:
        """Give it new ends. Returns by what factor it has grown."""
        top_x, top_y, base_x, base_y, width_px = self.whole[: WIDTH + 1].tolist()
        change, self.length_px = (base - top) / complex(base_x - top_x, base_y - top_y), abs(base - top)
        self._origin, self._step = top + (self._origin - complex(top_x, top_y)) * change, self._step * change
        self.whole[: WIDTH + 1] = top.real, top.imag, base.real, base.imag, width_px * abs(change)
        return abs(change)

    def covers(self, lines: np.ndarray) -> np.ndarray:
        """Which lines are parts of it."""
        return are_covered(lines, self._origin, self._step, self._sides, self._parts)

    def holds(self, other: "Outline") -> bool:
        return bool(self.covers(other.whole[None])[0])

    @property
    def size_px(self) -> float:
        """Of two legs that reach the same top, the one that carries the jib is the larger."""
        return self.length_px + _WIDTH_WEIGHT * float(self.whole[WIDTH])

    @property
    def summit_px(self) -> complex:
        return self._origin + self._step * self._summit

    def is_stayed_to(self, other: "Outline") -> bool:
        """Whether its head climbs from its body to the top of the other, as from the back leg of a portal."""
        top, base = self._sides[0, [TOP_Y, BASE_Y]].tolist()
        is_alike = self.whole[CONTRAST] * other.whole[CONTRAST] > 0
        is_as_long = abs(self.length_px - other.length_px) < _SAME_LENGTH * self.length_px
        if not (is_alike and is_as_long and top - self._summit.imag > _LEAST_CLIMB * (base - top)):
            return False
        return is_beside_part((self.summit_px - other._origin) / other._step, other._sides, other._parts)


def outline_of(
    counts: np.ndarray, line: np.ndarray, others: np.ndarray, is_listed: np.ndarray, lean_rad: float
) -> Outline | None:
    """None for a plain pole. `others` are the frame's lines, and `lean_rad` is that of a true vertical."""
    turn = cmath.exp(-1j * lean_rad)
    sides, is_lattice = body_of(counts, turn, rolled(line[None], lean_rad)[0], rolled(others, lean_rad), is_listed)
    if sides[0, BASE_Y] - sides[0, TOP_Y] < _SHORTEST_PX:
        return None
    return _outline(counts, turn, sides, is_lattice, _NO_BOXES, others)


def outlines_of_mesh(counts: np.ndarray, mesh: Mesh, lines: np.ndarray, lean_rad: float) -> list[Outline]:
    """One for each of its towers. `lines` are the frame's."""
    turn, depth_counts, outlines = cmath.exp(-1j * lean_rad), float(np.median(mesh.openings[:, DEPTH])), []
    for boxes, legs in towers_of(boxes_of(mesh.openings, turn), rolled(lines, lean_rad), depth_counts):
        sides, width_px = sides_of(boxes, legs, depth_counts), boxes[:, RIGHT].max() - boxes[:, LEFT].min()
        if sides[0, BASE_Y] - sides[0, TOP_Y] >= max(_SHORTEST_MESH_PX, _FLATTEST_MESH * width_px):
            outlines.append(_outline(counts, turn, sides, True, boxes, lines))
    return [one for one in outlines if one]


def _outline(
    counts: np.ndarray, turn: complex, sides: np.ndarray, is_lattice: bool, boxes: np.ndarray, others: np.ndarray
) -> Outline | None:
    sides[:, [TOP_X, BASE_X]] += axis_of(counts, turn, sides, is_lattice)
    top_y, base_y = sides[0, [TOP_Y, BASE_Y]].tolist()
    step_px = max((base_y - top_y) / _BODY_ROWS, 1.0)
    length, middle_x = (base_y - top_y) / step_px, float(sides[0, TOP_X] + sides[1, TOP_X]) / 2
    above, beside = round(_ABOVE * length), round(_BESIDE * length)
    corner = complex(round(middle_x) - beside * step_px, round(top_y) - above * step_px)
    origin, step, sides = corner * turn, step_px * turn, in_cells(sides, corner, complex(step_px))
    window, is_in_view = window_of(counts, origin, step, above + round(length) + 1, 2 * beside + 1)
    relief, turn_row = relief_of(window, sides)
    clutter = level_rows(relief, is_in_view, sides)
    others, parts = in_cells(others, origin, step), np.zeros(relief.shape, np.uint8)
    has_jib = mark_jibs(relief, sides, others, parts)
    _erase_neighbours(relief, sides, others)
    head, reached, row, column, threshold = head_of(relief, clutter, is_in_view, sides, turn_row)
    if row < 0 and not (is_lattice or has_jib):
        return None
    top = float(sides[0, TOP_Y])
    if row >= 0:
        parts[: len(head)] |= head
        sign = float(np.sign(sides[0, CONTRAST])) * (1 if row > turn_row else -1)
        background = float(window[row, column] - sign * relief[row, column])
        top = true_top(counts, origin, step, complex(column, row), sign, background, threshold)
    mesh_top = _mark_mesh(parts, boxes, corner, step_px)
    top = mesh_top if mesh_top < top - TIP_CELLS else top
    reach, half = _reach(parts, sides), _half_width(sides)
    has_arms = reach > (half if is_lattice else max(half + BLUR_CELLS, _LEAST_ARM * length))
    if not (is_lattice or has_arms or sides[0, TOP_Y] - top > max(BLUR_CELLS, _LEAST_RISE * length)):
        return None
    whole = (sides[0] + sides[1]) / 2
    top_px, base_px = (origin + step * complex(x_at(whole, y), y) for y in (top, float(whole[BASE_Y])))
    whole[: WIDTH + 1] = (
        top_px.real,
        top_px.imag,
        base_px.real,
        base_px.imag,
        2 * step_px * (reach if has_arms else half),
    )
    if is_lattice:
        near = np.s_[: len(reached), beside - round(_WIDEST_ARM * length) : beside + round(_WIDEST_ARM * length)]
        parts[near] |= reached[near]
    parts = cv2.dilate(parts, None, iterations=BLUR_CELLS)
    summit = complex(column, row) if row >= 0 else complex(beside, top)
    return Outline(whole, abs(base_px - top_px), is_lattice, origin, step, sides, parts, summit)


@inner_kernel
def _half_width(sides: np.ndarray) -> float:
    return (max(sides[1, TOP_X] - sides[0, TOP_X], sides[1, BASE_X] - sides[0, BASE_X]) + sides[0, WIDTH]) / 2


@inner_kernel
def _mark_mesh(parts: np.ndarray, boxes: np.ndarray, corner: complex, step_px: float) -> float:
    """Returns the highest row that it surely reaches, or the window's lowest if there is no mesh."""
    top = float(len(parts))
    for box in boxes:
        first = (complex(box[LEFT], box[TOP]) - corner) / step_px
        last = (complex(box[RIGHT], box[BASE]) - corner) / step_px
        rows = parts[max(round(first.imag), 0) : round(last.imag) + 1]
        rows[:, max(round(first.real), 0) : max(round(last.real) + 1, 0)] = ON_MESH
        top = min(top, first.imag + _BOX_OVERSHOOT * (last - first).imag)
    return top


@inner_kernel
def _erase_neighbours(relief: np.ndarray, sides: np.ndarray, lines: np.ndarray) -> None:
    """A pole that this one touches by an arm or a wire is no part of its head."""
    for line in lines:
        is_long = line[BASE_Y] - line[TOP_Y] > _SHORTEST_NEIGHBOUR * (sides[0, BASE_Y] - sides[0, TOP_Y])
        if is_long and line[CONTRAST] * sides[0, CONTRAST] > 0 and stands_alone(line, sides):
            for row in range(max(int(line[TOP_Y]) - 1, 0), min(int(line[BASE_Y]) + 1, len(relief))):
                x, half = x_at(line, row), line[WIDTH] / 2 + 1
                if not is_on_body(x, row, sides, half + 1):
                    relief[row, max(int(x - half + 0.5), 0) : max(int(x + half + 1.5), 0)] = 0


@inner_kernel
def _reach(parts: np.ndarray, sides: np.ndarray) -> float:
    """From the axis. Arms, jibs and blades are high up: lower down, only a mesh counts."""
    reach = 0.0
    for row in range(len(parts)):
        least_part = ON_HEAD if 2 * row < sides[0, TOP_Y] + sides[0, BASE_Y] else ON_MESH
        middle = (x_at(sides[0], row) + x_at(sides[1], row)) / 2
        for column in range(parts.shape[1]):
            if parts[row, column] >= least_part:
                reach = max(reach, abs(column - middle))
    return reach
