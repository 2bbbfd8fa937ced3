"""The body of the structure that a line belongs to: the outermost legs of a lattice, or else the line itself.

Legs need not be confirmed: one confirmed member gives the whole. Lines are `rolled` upright.
"""

import numpy as np

from thermobs_ros.core.confirm.bracing import are_braced
from thermobs_ros.core.confirm.line_fit import fitted_line
from thermobs_ros.core.geometry.lines import (
    BASE_X,
    BASE_Y,
    CONTRAST,
    STRENGTH,
    TOP_X,
    TOP_Y,
    WIDTH,
    lean_of,
    separation,
    x_at,
)
from thermobs_ros.core.kernel import inner_kernel, kernel

_MOST_LEGS, _MOST_TESTS = 10, 12
_SHORTEST_PX = 18.0
_LEAST_SHARED = 0.4  # of the longer line's rows
_NARROWEST_PX, _WIDEST = 4.5, 0.4  # from leg to leg: at their feet; half way up, of the shared rows
_MOST_SPLAY, _MOST_OVERHANG = 0.6, 0.08  # the difference of two legs' leans
_MOST_CONTRAST_RATIO, _MOST_OPPOSED_RATIO, _MOST_WIDTH_RATIO = 2.5, 1.4, 2.5
_LEAST_TAPER, _TAPER_NOISE_PX = 0.35, 3.0  # by how much the gap widens downwards; the first is a share of it
_MOST_LEAN, _MOST_SKEW = 0.06, 0.25  # of their axis; the second is a share of their splay
_LEVELS = 24  # heights at which the body's sides are taken


@kernel
def body_of(
    counts: np.ndarray, turn: complex, line: np.ndarray, others: np.ndarray, is_listed: np.ndarray
) -> tuple[np.ndarray, bool]:
    """Its left and right sides, as two lines over the same rows, and whether it is a lattice."""
    legs, is_sure = _possible_legs(line, others, is_listed)
    pairs, count, tests = np.empty((_MOST_TESTS + 1, 2), np.int64), 1, 0
    pairs[0, 0] = pairs[0, 1] = 0  # the line itself
    is_tested, is_growing = np.zeros((len(legs), len(legs)), np.bool_), True
    while is_growing:
        is_growing = False
        for second in range(1, len(legs)):
            for first in range(second):
                left, right = (first, second) if separation(legs[first], legs[second])[0] > 0 else (second, first)
                if tests == _MOST_TESTS or is_tested[left, right] or not _may_pair(legs[left], legs[right]):
                    continue
                if _adds_to(legs, pairs[:count], left, right) and not _is_outshone(legs, left, right):
                    is_tested[left, right], tests = True, tests + 1
                    a, b, are_listed = legs[left], legs[right], is_sure[left] and is_sure[right]
                    if (are_listed and _lean_together(a, b)) or are_braced(counts, turn, a, b, are_listed):
                        pairs[count, 0], pairs[count, 1] = left, right
                        count, is_growing = count + 1, True
    return _sides(legs, pairs[min(1, count - 1) : count]), count > 1


@kernel
def _possible_legs(line: np.ndarray, others: np.ndarray, is_listed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The line, and then the plainest long ones beside it. And which of them are listed."""
    merits = np.zeros(len(others))
    for index, other in enumerate(others):
        sideways_px, shared_rows = separation(line, other)
        rows, own_rows = other[BASE_Y] - other[TOP_Y], line[BASE_Y] - line[TOP_Y]
        if rows > max(_SHORTEST_PX, _LEAST_SHARED * own_rows) and shared_rows > _LEAST_SHARED * min(rows, own_rows):
            reach_px = _WIDEST * max(rows, own_rows)
            merits[index] = rows * other[STRENGTH] * max(1 - abs(sideways_px) / reach_px, 0)
    legs, count = np.empty((_MOST_LEGS, len(line)), np.float32), 0
    chosen, is_sure = line, np.ones(_MOST_LEGS, np.bool_)
    while True:
        for field in range(len(line)):
            legs[count, field] = chosen[field]
        count += 1
        if count == _MOST_LEGS or not len(merits) or merits.max() <= 0:
            return legs[:count], is_sure
        best = merits.argmax()
        chosen, is_sure[count], merits[best] = others[best], is_listed[best], 0


@kernel
def _may_pair(left: np.ndarray, right: np.ndarray) -> bool:
    gap_px, shared_rows = separation(left, right)
    longer = max(left[BASE_Y] - left[TOP_Y], right[BASE_Y] - right[TOP_Y])
    splay = lean_of(right) - lean_of(left)
    return (
        shared_rows > max(_SHORTEST_PX, _LEAST_SHARED * longer)
        and max(_NARROWEST_PX, 0.75 * (left[WIDTH] + right[WIDTH])) < gap_px + max(splay, 0) * shared_rows / 2
        and gap_px < _WIDEST * shared_rows
        and -_MOST_OVERHANG < splay < _MOST_SPLAY
        and 1 / _MOST_CONTRAST_RATIO < left[CONTRAST] / right[CONTRAST] < _MOST_CONTRAST_RATIO
        and 1 / _MOST_WIDTH_RATIO < left[WIDTH] / right[WIDTH] < _MOST_WIDTH_RATIO
    )


@kernel
def _lean_together(left: np.ndarray, right: np.ndarray) -> bool:
    """Whether both lean inwards, and would soon meet. Two things that stand alone do not."""
    gap_px, shared_rows = separation(left, right)
    splay, lean = lean_of(right) - lean_of(left), (lean_of(right) + lean_of(left)) / 2
    is_tapered = splay * shared_rows > max(_LEAST_TAPER * gap_px, _TAPER_NOISE_PX)
    return is_tapered and abs(lean) < _MOST_LEAN + _MOST_SKEW * splay


@inner_kernel
def outshines(line: np.ndarray, contrast: float) -> bool:
    """Whether it is too plain to be a member of a body of that contrast."""
    return line[CONTRAST] / contrast > _MOST_CONTRAST_RATIO


@kernel
def _is_outshone(legs: np.ndarray, left: int, right: int) -> bool:
    """Whether a far plainer line lies between two, or just beside one. They are then its halo, or clutter.

    The first line counts however short it is, or a mast would take the road behind it for its legs.
    """
    contrast = (legs[left, CONTRAST] + legs[right, CONTRAST]) / 2
    for index, other in enumerate(legs):
        if index == 0 and outshines(other, contrast):
            return True
        reach_px = 2 + other[WIDTH] + max(legs[left, WIDTH], legs[right, WIDTH])
        if min(separation(legs[left], other)[0], separation(other, legs[right])[0]) > -reach_px:
            is_long = separation(legs[left], other)[1] > 0.6 * (legs[left, BASE_Y] - legs[left, TOP_Y])
            if is_long and (outshines(other, contrast) or other[CONTRAST] / contrast < -_MOST_OPPOSED_RATIO):
                return True
    return False


@kernel
def _adds_to(legs: np.ndarray, pairs: np.ndarray, left: int, right: int) -> bool:
    """Whether two legs touch what is known of the body, and do not lie wholly within a braced part of it."""
    touches = False
    for known in range(len(pairs)):
        known_left, known_right = legs[pairs[known, 0]], legs[pairs[known, 1]]
        slack_px = 1 + legs[left, WIDTH] / 2
        (right_of_left, shared_rows), left_of_right = (
            separation(known_left, legs[right]),
            separation(legs[left], known_right)[0],
        )
        touches |= shared_rows > 0 and min(right_of_left, left_of_right) > -slack_px
        is_within = min(separation(known_left, legs[left])[0], separation(legs[right], known_right)[0]) > -slack_px
        if known and is_within and shared_rows > 0.8 * (legs[right, BASE_Y] - legs[right, TOP_Y]):
            return False
    return touches


@kernel
def _sides(legs: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Straight lines fitted to the outermost legs."""
    top, base = np.inf, -np.inf
    for index in pairs.ravel():
        top, base = min(top, legs[index, TOP_Y]), max(base, legs[index, BASE_Y])
    sides = np.empty((2, legs.shape[1]), np.float32)
    shares, columns, weights = (np.arange(_LEVELS) + 0.5) / _LEVELS, np.empty(_LEVELS), np.empty(_LEVELS)
    for side in range(2):
        outwards = 2 * side - 1
        for level in range(_LEVELS):
            y, columns[level], weights[level] = top + shares[level] * (base - top), 0, 0
            for pair in pairs:
                a, b, x = legs[pair[0]], legs[pair[1]], x_at(legs[pair[side]], y)
                is_level = min(a[TOP_Y], b[TOP_Y]) <= y <= max(a[BASE_Y], b[BASE_Y])
                if is_level and (not weights[level] or outwards * (x - columns[level]) > 0):
                    columns[level], weights[level] = x, 1
        for field in range(legs.shape[1]):
            sides[side, field] = legs[pairs[0, side], field]
        top_x, run = fitted_line(shares, columns, weights)
        sides[side, TOP_X], sides[side, BASE_X], sides[side, TOP_Y], sides[side, BASE_Y] = top_x, top_x + run, top, base
    _end_at_apex(sides)
    return sides


@kernel
def _end_at_apex(sides: np.ndarray) -> None:
    """In place. One leg may run on past where the two meet, and what stands up there is no part of the body."""
    crossed_px, foot_px = sides[0, TOP_X] - sides[1, TOP_X], sides[1, BASE_X] - sides[0, BASE_X]
    if crossed_px > sides[0, WIDTH] + sides[1, WIDTH] and foot_px > 0:
        y = sides[0, TOP_Y] + (sides[0, BASE_Y] - sides[0, TOP_Y]) * crossed_px / (crossed_px + foot_px)
        for side in sides:
            side[TOP_X], side[TOP_Y] = x_at(side, y), y
