"""The body of a lattice that shows a `mesh`: its openings, and the lines that run through them."""

import numpy as np

from thermobs_ros.core.arrays import median_of
from thermobs_ros.core.confirm.line_fit import fitted_line
from thermobs_ros.core.confirm.openings import AREA, X, Y, reach_px
from thermobs_ros.core.geometry.lines import BASE_X, BASE_Y, CONTRAST, LINE_FIELDS, TOP_X, TOP_Y, WIDTH, x_at
from thermobs_ros.core.kernel import inner_kernel, kernel

LEFT, TOP, RIGHT, BASE = range(4)  # of a box
_MEMBER_PX, _MEMBER_PER_SIZE = 1.5, 0.25  # round an opening; the second is of the root of its area
_LEVELS, _BINS = 24, 32
_NEAR_AXIS = 0.1  # of a level's width
_LIKELY_LEAN = 0.12  # a lean that counts as much against the axis as one level that it misses


@kernel
def boxes_of(openings: np.ndarray, turn: complex) -> np.ndarray:
    """Round each opening and its members, `rolled` upright. `turn` takes x + iy back to the picture."""
    boxes = np.empty((len(openings), 4), np.float32)
    for index, opening in enumerate(openings):
        centre, member_px = complex(opening[X], opening[Y]) / turn, _member_px(opening)
        across, down = reach_px(opening, turn) + member_px, reach_px(opening, 1j * turn) + member_px
        box = boxes[index]
        box[LEFT], box[RIGHT] = centre.real - across, centre.real + across
        box[TOP], box[BASE] = centre.imag - down, centre.imag + down
    return boxes


@inner_kernel
def _member_px(opening: np.ndarray) -> float:
    return _MEMBER_PX + _MEMBER_PER_SIZE * np.sqrt(opening[AREA])


@kernel
def sides_of(boxes: np.ndarray, legs: np.ndarray, depth_counts: float) -> np.ndarray:
    """As in `body_of`. Arms and jibs widen only a few levels, so they move neither side."""
    top, base = boxes[:, TOP].min(), boxes[:, BASE].max()
    for leg in legs:
        top, base = min(top, leg[TOP_Y]), max(base, leg[BASE_Y])
    spans, is_steel = np.empty((_LEVELS, 3)), np.zeros((_LEVELS, _BINS), np.bool_)
    spans = spans[: _fill_spans(boxes, legs, top, base, spans, is_steel)]
    sides = np.zeros((2, LINE_FIELDS), np.float32)
    if not len(spans):
        return sides
    middle_x, run = _refined(spans, *_axis(spans, is_steel, base - top))
    upper, lower = _half_widths(spans, middle_x, run)
    for index in range(2):
        side, outwards = sides[index], 2 * index - 1
        side[TOP_X], side[BASE_X] = middle_x + outwards * upper, middle_x + run + outwards * lower
        side[TOP_Y], side[BASE_Y], side[WIDTH], side[CONTRAST] = top, base, 1, depth_counts
    return sides


@inner_kernel
def _fill_spans(
    boxes: np.ndarray, legs: np.ndarray, top: float, base: float, spans: np.ndarray, is_steel: np.ndarray
) -> int:
    """For each level that holds something: its share of the way down, and its leftmost and rightmost column.

    `is_steel` is for equal parts of the way from one to the other.
    """
    count = 0
    for level in range(_LEVELS):
        share, left, right = (level + 0.5) / _LEVELS, 1e9, -1e9
        y = top + share * (base - top)
        for box in boxes:
            if box[TOP] < y < box[BASE]:
                left, right = min(left, box[LEFT]), max(right, box[RIGHT])
        for leg in legs:
            if leg[TOP_Y] < y < leg[BASE_Y]:
                left, right = min(left, x_at(leg, y) - leg[WIDTH] / 2), max(right, x_at(leg, y) + leg[WIDTH] / 2)
        spans[count, 0], spans[count, 1], spans[count, 2] = share, left, right
        for box in boxes:
            if box[TOP] < y < box[BASE]:
                is_steel[count, _bin_of(box[LEFT], spans[count]) : _bin_of(box[RIGHT], spans[count]) + 1] = True
        count += left < right
    return count


@inner_kernel
def _bin_of(x: float, span: np.ndarray) -> int:
    return int(min(max((x - span[1]) / (span[2] - span[1]), 0), 1) * (_BINS - 1))


@inner_kernel
def _axis(spans: np.ndarray, is_steel: np.ndarray, rows: float) -> tuple[float, float]:
    """Its column at the top, and its run to the base: of the lines through two levels' middles, the best."""
    least, best = np.inf, (0.0, 0.0)
    for second in range(len(spans)):
        for first in range(second + 1):
            a, b = spans[first], spans[second]
            run = (b[1] + b[2] - a[1] - a[2]) / 2 / (b[0] - a[0]) if first < second else 0.0
            top_x, cost = (a[1] + a[2]) / 2 - run * a[0], (run / rows / _LIKELY_LEAN) ** 2
            for level, span in enumerate(spans):  # lower ones count for more, as a boom leans and its tower does not
                x = top_x + run * span[0]
                miss = abs(span[1] + span[2] - 2 * x) / (span[2] - span[1])
                cost += (0.5 + span[0]) * min(miss, 1) + (miss > 1 or not is_steel[level, _bin_of(x, span)])
            if cost < least:
                least, best = cost, (top_x, run)
    return best


@kernel
def _refined(spans: np.ndarray, top_x: float, run: float) -> tuple[float, float]:
    """The axis, fitted to the levels whose middles lie near it."""
    shares, middles, weights = spans[:, 0].copy(), np.empty(len(spans)), np.empty(len(spans))
    for index, span in enumerate(spans):
        middles[index] = (span[1] + span[2]) / 2 - top_x - run * span[0]
        weights[index] = 1 / (1 + (middles[index] / (_NEAR_AXIS * (span[2] - span[1]))) ** 2) ** 2
    shift, turn = fitted_line(shares, middles, weights)
    return top_x + shift, run + turn


@kernel
def _half_widths(spans: np.ndarray, top_x: float, run: float) -> tuple[float, float]:
    """At the top and at the base, from the medians of the upper and the lower half."""
    halves = np.empty(len(spans), np.float32)
    for index, span in enumerate(spans):
        halves[index] = max(top_x + run * span[0] - span[1], span[2] - top_x - run * span[0])
    lower = median_of(halves[len(halves) // 2 :])
    upper = min(median_of(halves[: (len(halves) + 1) // 2]), lower)
    return max(1.5 * upper - 0.5 * lower, upper / 2), 1.5 * lower - 0.5 * upper
