"""Upright line segments, held as rows of a float32 array so that kernels and messages take them as they are.

Coordinates are pixels of the input image; the centre of the top left pixel is (0, 0). The top is the end that is
truly higher, wherever that lies in the picture. What works by rows needs lines that are `rolled` upright.
"""

import math

import numpy as np

from thermobs_ros.core.kernel import inlined, inner_kernel, kernel

# CONTRAST is in counts, positive for a line brighter than its flanks. STRENGTH is in units of local noise.
# TAPER is the logarithm of the summed contrast across its lowest third over that across its highest.
TOP_X, TOP_Y, BASE_X, BASE_Y, WIDTH, CONTRAST, STRENGTH, TAPER = range(8)
LINE_FIELDS = 8
_CUT_MARGIN_PX = 8


def no_lines() -> np.ndarray:
    return np.empty((0, LINE_FIELDS), np.float32)


@inlined
def lean_of(line: np.ndarray) -> float:
    """Columns for each row."""
    return (line[BASE_X] - line[TOP_X]) / max(line[BASE_Y] - line[TOP_Y], 1.0)


@inner_kernel
def x_at(line: np.ndarray, y: float) -> float:
    """Column where the line, extended if need be, crosses row `y`."""
    return line[TOP_X] + lean_of(line) * (y - line[TOP_Y])


@inner_kernel
def separation(a: np.ndarray, b: np.ndarray) -> tuple[float, float]:
    """How far right of `a` lies `b` in the middle of the rows that they share, and how many rows those are.

    Lines that share none give the distance in the middle of the gap, and minus the gap's height.
    """
    first, last = max(a[TOP_Y], b[TOP_Y]), min(a[BASE_Y], b[BASE_Y])
    middle = (first + last) / 2
    return x_at(b, middle) - x_at(a, middle), last - first


@inlined
def box_of(line: np.ndarray) -> tuple[float, float, float, float]:
    """Left, top, right, bottom."""
    half = line[WIDTH] / 2
    left, right = min(line[TOP_X], line[BASE_X]), max(line[TOP_X], line[BASE_X])
    top, bottom = min(line[TOP_Y], line[BASE_Y]), max(line[TOP_Y], line[BASE_Y])
    if right - left > bottom - top:
        return left, top - half, right, bottom + half
    return left - half, top, right + half, bottom


def pixel_box_of(line: np.ndarray, size_px: tuple[int, int]) -> list[int]:
    """The edges of all the pixels that the box touches, within the frame."""
    left, top, right, bottom = box_of(line)
    edges = (math.floor(left + 0.5), math.floor(top + 0.5), math.ceil(right + 0.5), math.ceil(bottom + 0.5))
    return [min(max(edge, 0), side) for edge, side in zip(edges, 2 * size_px, strict=True)]


def cut_ends(lines: np.ndarray, columns: int, rows: int) -> np.ndarray:
    """Whether each top and base, (n, 2), is so near the frame's edge that it may go on beyond it."""
    ends = lines[:, TOP_X : BASE_Y + 1]
    is_near = (ends < _CUT_MARGIN_PX) | (ends > 2 * (columns - 1 - _CUT_MARGIN_PX, rows - 1 - _CUT_MARGIN_PX))
    return is_near[:, ::2] | is_near[:, 1::2]


def from_edge_px(line: np.ndarray, size_px: tuple[int, int]) -> float:
    """Of the line's middle."""
    x, y = (line[TOP_X] + line[BASE_X]) / 2, (line[TOP_Y] + line[BASE_Y]) / 2
    return min(x, size_px[0] - 1 - x, y, size_px[1] - 1 - y)


@kernel
def clip_to_frame(lines: np.ndarray, columns: int, rows: int) -> np.ndarray:
    """Shorten lines, in place, to their part within the frame. Returns which have such a part."""
    is_in_view = np.empty(len(lines), np.bool_)
    for index, line in enumerate(lines):
        first, last = 0.0, 1.0
        for top, base, side in ((TOP_X, BASE_X, columns), (TOP_Y, BASE_Y, rows)):
            run = line[base] - line[top] if abs(line[base] - line[top]) > 1e-3 else 1e-3
            a, b = (-0.51 - line[top]) / run, (side - 0.49 - line[top]) / run
            first, last = max(first, min(a, b)), min(last, max(a, b))
        is_in_view[index] = first < last
        if first < last and (first > 0 or last < 1):
            for top, base in ((TOP_X, BASE_X), (TOP_Y, BASE_Y)):
                run = line[base] - line[top]
                line[top], line[base] = line[top] + first * run, line[top] + last * run
    return is_in_view


@kernel
def rolled(lines: np.ndarray, lean_rad: float) -> np.ndarray:
    """The lines, turned about (0, 0) so that one with this lean is upright."""
    cos, sin, turned = np.cos(lean_rad), np.sin(lean_rad), lines.copy()
    for line in turned:
        for x, y in ((TOP_X, TOP_Y), (BASE_X, BASE_Y)):
            line[x], line[y] = cos * line[x] - sin * line[y], sin * line[x] + cos * line[y]
    return turned
