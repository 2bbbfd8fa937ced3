"""Rectangles laid over the scene: an inset picture, a map or a colour bar."""

import math
from itertools import combinations

import cv2
import numpy as np

from thermobs_ros.core.arrays import read_only
from thermobs_ros.core.ingest.region import Region
from thermobs_ros.core.kernel import kernel

_STEP_LEVELS, _SHARPNESS = 7.5, 2.5
_SHORTEST_SIDE_SHARE = 0.08  # of the height
_LONGEST_BREAK_SHARE = 0.06  # where the two pictures happen to be alike
_MOST_SIDES = 12
_NARROWEST_PX = 8
_LEAST_COVER = 0.4  # of a top or bottom
_LARGEST_SHARE = 0.25  # of the picture
_CLEAR_MIDDLE_SHARE = 0.12  # of each side, from the centre: no one lays a panel over where they are going
_BEYOND_BORDER_PX = 4
_CUT_RATIO = 1.6
_LEAST_SHOWING_SHARE = 0.15  # of a side


def hard_edges(levels: np.ndarray) -> np.ndarray:
    """1 where the next pixel to the right differs by a step sharper than a lens gives."""
    return _hard_edges(read_only(levels))


@kernel
def _hard_edges(levels: np.ndarray) -> np.ndarray:
    edges = np.zeros(levels.shape, np.uint8)
    for y in range(len(levels)):
        row, out = levels[y], edges[y, 1:]
        for x in range(len(row) - 3):
            a, b, c, d = np.float32(row[x]), np.float32(row[x + 1]), np.float32(row[x + 2]), np.float32(row[x + 3])
            step = abs(c - b)
            runs_on = max(abs(c - a), step) + max(abs(d - b), step) - step - step
            out[x] = step - np.float32(_SHARPNESS) * runs_on >= np.float32(_STEP_LEVELS)
    return edges


def find_panels(before: np.ndarray, after: np.ndarray) -> list[Region]:
    """Rectangles whose edges are in the same place in two pictures. They count only if the scene slid in between."""
    rows, columns = after.shape
    sides = _sides(hard_edges(before) & hard_edges(after))
    if not sides:
        return []
    across = (hard_edges(cv2.transpose(before)) & hard_edges(cv2.transpose(after))).T > 0
    boxes = [
        Region(left, min(a, c), right, max(b, d))
        for (left, a, b), (right, c, d) in combinations(sides, 2)
        if min(b, d) - max(a, c) > 0.3 * (max(b, d) - min(a, c))
    ]
    boxes += [
        Region(0, top, x, bottom) if 2 * x < columns else Region(x, top, columns, bottom) for x, top, bottom in sides
    ]
    panels = []
    for box in boxes:
        panel = _closed(box, across) if box.size_px[0] >= _NARROWEST_PX else None
        if panel and _lies_aside(panel, columns, rows) and _cuts_the_scene(panel, after):
            panels.append(panel)
    return [one for one in panels if not any(other != one and other.within(one) == other for other in panels)]


def still_shows(panel: Region, levels: np.ndarray) -> bool:
    strips = [levels[panel.top : panel.bottom, x - 2 : x + 2] for x in panel[::2] if 2 <= x <= levels.shape[1] - 2]
    return any(cv2.countNonZero(hard_edges(strip)) >= _LEAST_SHOWING_SHARE * len(strip) for strip in strips)


def _sides(edges: np.ndarray) -> list[tuple[int, int, int]]:
    """The first column after each long upright edge, with its top and bottom. From left to right."""
    shortest, sides = _SHORTEST_SIDE_SHARE * len(edges), []
    lengths = cv2.reduce(edges, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S)[0]
    for x in np.argsort(-lengths)[: min(np.count_nonzero(lengths >= shortest), _MOST_SIDES)].tolist():
        rows = np.flatnonzero(edges[:, x])
        for run in np.split(rows, np.flatnonzero(np.diff(rows) > _LONGEST_BREAK_SHARE * len(edges)) + 1):
            if len(run) >= max(shortest, 0.4 * (run[-1] - run[0])):
                sides.append((x + 1, int(run[0]), int(run[-1]) + 1))
    return sorted(sides)


def _closed(box: Region, across: np.ndarray) -> Region | None:
    """Out to the top and the bottom, of which one may be the picture's own."""
    cover = across[:, box.left : box.right].mean(axis=1)
    ends, slack = np.flatnonzero(cover >= _LEAST_COVER) + 1, _LONGEST_BREAK_SHARE * len(across)
    tops, bottoms = ends[ends <= box.top + slack], ends[ends >= box.bottom - slack]
    top = tops[np.abs(tops - box.top).argmin()] if len(tops) else 0
    bottom = bottoms[np.abs(bottoms - box.bottom).argmin()] if len(bottoms) else len(across)
    is_filled = box.bottom - box.top >= 0.35 * (bottom - top) > 0
    return Region(box.left, int(top), box.right, int(bottom)) if is_filled and len(tops) + len(bottoms) else None


def _lies_aside(panel: Region, columns: int, rows: int) -> bool:
    low, high = 0.5 - _CLEAR_MIDDLE_SHARE, 0.5 + _CLEAR_MIDDLE_SHARE
    middle = Region(*(round(share * side) for share in (low, high) for side in (columns, rows)))
    return min(panel.within(middle).size_px) <= 0 and math.prod(panel.size_px) <= _LARGEST_SHARE * columns * rows


def _cuts_the_scene(panel: Region, levels: np.ndarray) -> bool:
    """Inside a box that is only drawn, the scene goes on."""
    band, reach = levels[panel.top : panel.bottom].astype(np.float32), _BEYOND_BORDER_PX
    for x, outwards in ((panel.left, -1), (panel.right - 1, 1)):
        inner, outer, further = (x + outwards * gap for gap in (-reach + 1, reach, 3 * reach - 1))
        if 0 <= further < band.shape[1]:
            cut, usual = (np.abs(band[:, outer] - band[:, other]).mean() for other in (inner, further))
            if cut < _CUT_RATIO * usual + 1:
                return False
    return True
