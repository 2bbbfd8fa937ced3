"""The towers that carry a `mesh`. Jibs and arms overlap, so one mesh may span a row of cranes. Their feet part them.

Boxes and lines are `rolled` upright.
"""

import numpy as np

from thermobs_ros.core.confirm.mesh_body import BASE, LEFT, RIGHT, TOP
from thermobs_ros.core.geometry.lines import BASE_X, BASE_Y, CONTRAST, STRENGTH, TOP_X, TOP_Y, WIDTH, x_at
from thermobs_ros.core.kernel import inner_kernel, kernel

_LEAST_ALONG, _SAMPLES = 0.3, 16  # a leg runs among the openings for this share of its length
_LEAST_STRENGTH, _LEAST_CONTRAST = 6.0, 0.6  # the second is of the openings' depth
_LEAST_LIKENESS = 0.5  # the contrast of a leg under the mesh, over that of those in it
_JOINT = 0.3  # of the length of such a leg, between its top and what it carries
# The rest are shares of the height of the whole.
_WAIST, _ANKLE = 0.5, 0.2  # over the ground
_WIDEST_STANCE, _LEAST_GAP = 0.35, 0.08

Tower = tuple[np.ndarray, np.ndarray]  # its boxes and its legs


def towers_of(boxes: np.ndarray, lines: np.ndarray, depth_counts: float) -> list[Tower]:
    """From left to right. No tower has a gap up to its waist, but a portal has one between its feet."""
    whole = boxes, lines[_are_legs(lines, boxes, depth_counts)]
    return [tower for part in _parted(whole, _WAIST, 0) for tower in _parted(part, _ANKLE, _WIDEST_STANCE)]


def _parted(whole: Tower, level: float, widest_stance: float) -> list[Tower]:
    """At the gaps in what reaches below `level`, if that stands wider than one tower does."""
    boxes, legs = whole
    top = min(boxes[:, TOP].min(), legs[:, TOP_Y].min(initial=np.inf))
    ground = np.sort(legs[:, BASE_Y])[:-1].max(initial=boxes[:, BASE].max())  # one line may run on into the terrain
    height_px, row = ground - top, ground - level * (ground - top)
    low_legs, low_boxes = legs[legs[:, BASE_Y] >= row], boxes[boxes[:, BASE] >= row]
    feet = np.concatenate([low_boxes[:, [LEFT, RIGHT]], low_legs[:, [BASE_X]] + low_legs[:, [WIDTH]] * [-0.5, 0.5]])
    borders = _borders(feet[np.argsort(feet[:, 0])], widest_stance * height_px, _LEAST_GAP * height_px)
    box_owners = np.searchsorted(borders, boxes[:, [LEFT, RIGHT]].mean(1))
    leg_owners = np.searchsorted(borders, legs[:, BASE_X])
    return [(boxes[box_owners == one], legs[leg_owners == one]) for one in np.unique(box_owners)]


def _borders(feet: np.ndarray, widest_px: float, least_gap_px: float) -> list[float]:
    """The columns between towers, at the widest gaps. `feet` are left and right ends, sorted by the left."""
    rights = np.maximum.accumulate(feet[:, 1])
    gaps_px = feet[1:, 0] - rights[:-1]
    if rights[-1] - feet[0, 0] < widest_px or gaps_px.max(initial=0) <= least_gap_px:
        return []
    at = int(gaps_px.argmax()) + 1
    before, after = (_borders(part, widest_px, least_gap_px) for part in (feet[:at], feet[at:]))
    return [*before, feet[at, 0] - gaps_px[at - 1] / 2, *after]


@kernel
def _are_legs(lines: np.ndarray, boxes: np.ndarray, depth_counts: float) -> np.ndarray:
    """Those that run through the mesh, and like ones that stand under it or under them, as a portal's do.

    What ends above the foot of the mesh only hangs from it.
    """
    is_plain = (lines[:, CONTRAST] / depth_counts > _LEAST_CONTRAST) & (lines[:, STRENGTH] > _LEAST_STRENGTH)
    is_leg, contrast, rows = np.zeros(len(lines), np.bool_), 0.0, 0.0
    for index, line in enumerate(lines):
        if is_plain[index] and _runs_through(line, boxes):
            own_rows = line[BASE_Y] - line[TOP_Y]
            is_leg[index], contrast, rows = True, contrast + own_rows * abs(line[CONTRAST]), rows + own_rows
    inner, mesh_base = lines[is_leg], boxes[:, BASE].max()
    for index, line in enumerate(lines):
        if is_plain[index] and line[BASE_Y] > mesh_base and abs(line[CONTRAST]) * rows >= _LEAST_LIKENESS * contrast:
            is_leg[index] |= _carries(line, boxes, inner)
    return is_leg


@inner_kernel
def _runs_through(line: np.ndarray, boxes: np.ndarray) -> bool:
    count = 0
    for sample in range(_SAMPLES):
        y = line[TOP_Y] + (line[BASE_Y] - line[TOP_Y]) * (sample + 0.5) / _SAMPLES
        count += _is_in_any(x_at(line, y), y, boxes, 0.0)
    return count >= _LEAST_ALONG * _SAMPLES


@inner_kernel
def _carries(line: np.ndarray, boxes: np.ndarray, legs: np.ndarray) -> bool:
    x, y, joint_px = line[TOP_X], line[TOP_Y], _JOINT * (line[BASE_Y] - line[TOP_Y])
    for leg in legs:
        if leg[TOP_Y] < y < leg[BASE_Y] + joint_px and abs(x - x_at(leg, y)) < leg[WIDTH] + line[WIDTH]:
            return True
    return _is_in_any(x, y, boxes, joint_px)


@inner_kernel
def _is_in_any(x: float, y: float, boxes: np.ndarray, below_px: float) -> bool:
    is_in = False
    for box in boxes:
        is_in |= box[LEFT] < x < box[RIGHT] and box[TOP] < y < box[BASE] + below_px
    return is_in
