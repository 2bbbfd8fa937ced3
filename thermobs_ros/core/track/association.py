"""Which candidate belongs to which track."""

import numpy as np

from thermobs_ros.core.arrays import BASE, LEFT, RIGHT, TOP, greatest_first, next_overlap, norm
from thermobs_ros.core.geometry.lines import (
    BASE_X,
    BASE_Y,
    CONTRAST,
    LINE_FIELDS,
    STRENGTH,
    TOP_X,
    TOP_Y,
    WIDTH,
    lean_of,
    separation,
)
from thermobs_ros.core.kernel import inner_kernel, kernel
from thermobs_ros.core.track.rows import DOUBT_PX, MISSED_FRAMES, SIGHTINGS, SLIDE

NO_MATCH = 1e6
_GATE_SIGMAS = 3.0
_NOISE_PER_WIDTH = 0.1
_LEAST_OVERLAP = 0.3  # of the shorter line
_LEAN_NOISE, _YOUNG_LEAN, _ASKEW_PX = 0.035, 0.08, 2.5  # with more, a branch or a brace could take over a track
_MOST_WIDTH_CHANGE = 1.0  # a logarithm
_DILUTED_LENGTH, _DILUTED_STRENGTH = 1.6, 0.7
_VETERAN_SIGHTINGS = 5  # such a track may pass to a background that turns its contrast over
_WIDTH_COST, _CONTRAST_COST, _POLARITY_COST, _DOUBT_COST, _MISS_COST = 1.0, 0.3, 1.5, 0.4, 0.1
_ASKEW_COST, _ASKEW_PER_WIDTH = 0.5, 0.3
_VOTERS, _VOTER_OVERLAP, _VOTER_RATIO = 12, 0.6, 2.0  # the last is of contrasts
_STAYING_FACTOR, _STAYING_STRENGTH = 1.5, 6.0  # a pair of lines out of the noise must not outvote staying put
_VOTE_PX, _MOST_SHIFT_PX = 3.0, 120.0


@kernel
def sideways_costs(tracks: np.ndarray, lines: np.ndarray, gate_px: float) -> np.ndarray:
    """(tracks, lines) costs. Each gate is long the way that the track would slide if its depth were wrong."""
    costs, boxes = np.full((len(tracks), len(lines)), NO_MATCH, np.float32), np.empty((4, len(lines)), np.float32)
    for column, line in enumerate(lines):
        boxes[LEFT, column] = min(line[TOP_X], line[BASE_X]) - line[WIDTH]
        boxes[RIGHT, column] = max(line[TOP_X], line[BASE_X]) + line[WIDTH]
        boxes[TOP, column], boxes[BASE, column] = line[TOP_Y], line[BASE_Y]
    _fill_costs(tracks, lines, gate_px, boxes, np.empty(LINE_FIELDS), costs)
    return costs


@inner_kernel
def _fill_costs(
    tracks: np.ndarray, lines: np.ndarray, gate_px: float, boxes: np.ndarray, slid: np.ndarray, costs: np.ndarray
) -> None:
    for row, track in enumerate(tracks):
        slide = track[SLIDE:]
        noise_px = norm(gate_px / _GATE_SIGMAS + _NOISE_PER_WIDTH * track[WIDTH], track[DOUBT_PX])
        reach_x = _GATE_SIGMAS * (noise_px + max(abs(slide[TOP_X]), abs(slide[BASE_X])))
        reach_y = _GATE_SIGMAS * max(abs(slide[TOP_Y]), abs(slide[BASE_Y]))
        left, right = min(track[TOP_X], track[BASE_X]) - reach_x, max(track[TOP_X], track[BASE_X]) + reach_x
        gate = left, right, track[TOP_Y] - reach_y, track[BASE_Y] + reach_y
        column = next_overlap(boxes, 0, len(lines), gate)
        while column < len(lines):
            costs[row, column] = _cost(track, lines[column], noise_px, slid)
            column = next_overlap(boxes, column + 1, len(lines), gate)


@inner_kernel
def slide_to(track: np.ndarray, line: np.ndarray, noise_px: float, slid: np.ndarray) -> tuple[float, float]:
    """Fill `slid` with the track at the depth that best explains the line. Gives the sideways miss and its sigma."""
    slide = track[SLIDE:]
    slide_px = (slide[TOP_X] + slide[BASE_X] - lean_of(track) * (slide[TOP_Y] + slide[BASE_Y])) / 2
    off_px, sigma_px = separation(track, line)[0], norm(noise_px, slide_px)
    for field in range(LINE_FIELDS):
        slid[field] = track[field] + (slide[field] * off_px * slide_px / sigma_px**2 if field <= BASE_Y else 0)
    return off_px, sigma_px


@inner_kernel
def _cost(track: np.ndarray, line: np.ndarray, noise_px: float, slid: np.ndarray) -> float:
    off_px, sigma_px = slide_to(track, line, noise_px, slid)
    if abs(off_px) > _GATE_SIGMAS * sigma_px:
        return NO_MATCH
    shared_rows, (shorter, longer) = separation(slid, line)[1], _heights(slid, line)
    width_change = abs(np.log((track[WIDTH] + 2) / (line[WIDTH] + 2)))
    is_veteran, is_turned_over = track[SIGHTINGS] >= _VETERAN_SIGHTINGS, track[CONTRAST] * line[CONTRAST] < 0
    askew = abs(lean_of(slid) - lean_of(line)) / (
        _LEAN_NOISE + (_ASKEW_PX + _ASKEW_PER_WIDTH * track[WIDTH]) / shorter + (not is_veteran) * _YOUNG_LEAN
    )
    # More of the same obstacle would bring more evidence. This is clutter that runs through it.
    is_diluted = (
        line[BASE_Y] - line[TOP_Y] > _DILUTED_LENGTH * shorter and line[STRENGTH] < _DILUTED_STRENGTH * track[STRENGTH]
    )
    if askew > 1 or is_diluted or width_change > _MOST_WIDTH_CHANGE or shared_rows <= _LEAST_OVERLAP * shorter:
        return NO_MATCH
    # The flanks of a line are lines of the other polarity, so this one must lie on the very axis.
    if is_turned_over and not (is_veteran and abs(off_px) < sigma_px and width_change < _MOST_WIDTH_CHANGE / 2):
        return NO_MATCH
    unlikeness = (
        _POLARITY_COST if is_turned_over else _CONTRAST_COST * min(abs(np.log(track[CONTRAST] / line[CONTRAST])), 2)
    )
    unlikeness += 1 - shared_rows / longer + _WIDTH_COST * width_change + _ASKEW_COST * askew
    # The last terms keep a stray twin from taking an old track's line.
    doubt = _DOUBT_COST * np.log(sigma_px) + _MISS_COST * min(track[MISSED_FRAMES], 5) + 1 / track[SIGHTINGS]
    return abs(off_px) / sigma_px / 2 + unlikeness + doubt


def match(costs: np.ndarray) -> np.ndarray:
    """One to one, cheapest pair first. Gives each row's column, or -1. The landing zone calls it without numba."""
    pairs = np.flatnonzero(costs < NO_MATCH / 2)
    rows, columns = np.divmod(pairs[costs.ravel()[pairs].argsort(kind="stable")], costs.shape[1])
    matches, taken = [-1] * len(costs), set()
    for row, column in zip(rows.tolist(), columns.tolist(), strict=True):
        if matches[row] < 0 and column not in taken:
            matches[row] = column
            taken.add(column)
    return np.array(matches, np.int64)


@kernel
def common_shift_px(tracks: np.ndarray, lines: np.ndarray) -> float:
    """The sideways shift that lines up the strongest tracks much better than none does, or 0.

    Under an empty sky, corners have nothing to hold on to, or hold on to the sensor's own pattern.
    """
    shifts, weights = [0.0], [0.0]
    for index in greatest_first(tracks[:, STRENGTH].astype(np.float32))[:_VOTERS]:
        track = tracks[index]
        for line in lines[: 2 * _VOTERS]:
            shift_px, shared_rows = separation(track, line)
            is_alike = (
                shared_rows > _VOTER_OVERLAP * _heights(track, line)[1]
                and 1 / _VOTER_RATIO < line[CONTRAST] / track[CONTRAST] < _VOTER_RATIO
            )
            if is_alike and abs(shift_px) < _MOST_SHIFT_PX:
                shifts.append(shift_px)
                weights.append(min(track[STRENGTH], line[STRENGTH]))
    best_px, best_support = 0.0, 0.0
    for index, shift_px in enumerate(shifts):
        support = 0.0
        for other in range(len(shifts)):
            support += weights[other] * (abs(shifts[other] - shift_px) < _VOTE_PX)
        if index == 0:
            best_support = _STAYING_FACTOR * support + _STAYING_STRENGTH
        elif support > best_support:
            best_px, best_support = shift_px, support
    return best_px


@inner_kernel
def _heights(a: np.ndarray, b: np.ndarray) -> tuple[float, float]:
    first, second = max(a[BASE_Y] - a[TOP_Y], 1.0), max(b[BASE_Y] - b[TOP_Y], 1.0)
    return min(first, second), max(first, second)
