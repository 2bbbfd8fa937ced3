"""Turns one level's ridge evidence into lines: integrate along short slanted runs, then follow the best."""

import numpy as np

from thermobs_ros.core.arrays import greatest_first
from thermobs_ros.core.candidates.ridge_map import EVIDENCE_STEPS, FLANK_CELLS, PAD_CELLS
from thermobs_ros.core.geometry.lines import BASE_X, BASE_Y, CONTRAST, LINE_FIELDS, STRENGTH, TOP_X, TOP_Y
from thermobs_ros.core.kernel import inner_kernel, kernel

_SEED_EVIDENCE = 7.5  # over five cells
_MAX_SEEDS = 3000  # bounds the time spent on the worst clutter
_CELL_COST = 1.1  # a line grows while its cells bring more evidence than this
_GAP_COST = 5.0  # enough to cross a horizon or a cross-arm
_GHOST_SHARE = 0.05  # of its greatest contrast
_FAINT_END = 0.12  # of a line's mean contrast


@kernel
def trace_lines(cells: np.ndarray, evidence: np.ndarray, max_shift: int, ghost_counts: float) -> np.ndarray:
    """Lines in cell coordinates, with no width yet. `max_shift` is the steepest lean, in columns per two cells."""
    strengths, places = _seeds(evidence, max_shift)
    order = greatest_first(strengths)[:_MAX_SEEDS]
    taken, lines = np.zeros(evidence.shape, np.int8), np.zeros((len(order), LINE_FIELDS), np.float32)
    along = np.empty((2, len(evidence)))
    return lines[: _trace(cells, evidence, max_shift, ghost_counts, places, order, taken, along, lines)]


@inner_kernel
def _trace(
    cells: np.ndarray,
    evidence: np.ndarray,
    max_shift: int,
    ghost_counts: float,
    places: np.ndarray,
    order: np.ndarray,
    taken: np.ndarray,
    along: np.ndarray,
    lines: np.ndarray,
) -> int:
    """Fill `lines` from the seeds, and count them."""
    values, contrasts, count = along[0], along[1], 0
    for index in order:
        row, column = int(places[index, 0]), int(places[index, 1])
        sign, slope = _seed_direction(evidence, row, column, max_shift)
        mark = 1 if sign > 0 else 2
        if taken[row, column] & mark:
            continue
        first, last, x, slope = _follow(evidence, row, column, sign, slope, max_shift / 2 + 0.3)
        summed = greatest = 0.0
        for j in range(first, last + 1):
            values[j], at = _evidence_near(evidence, j, x + slope * (j - row), sign)
            contrasts[j] = _contrast(cells, j - PAD_CELLS, at - PAD_CELLS, sign)
            summed, greatest = summed + contrasts[j], max(greatest, contrasts[j])
            marks = taken[j, at - 1 :]
            for near in range(3):
                marks[near] |= mark
        # Against smooth sky, the faintest stripe would carry a strong pole on past its top.
        # So would the ghost that compression copies up from it, which stays under `ghost_counts`.
        faint = max(_FAINT_END * summed / (last - first + 1), min(_GHOST_SHARE * greatest, ghost_counts))
        while first < last and contrasts[first] < faint:
            first += 1
        while first < last and contrasts[last] < faint:
            last -= 1
        total = contrast = 0.0
        for j in range(first, last + 1):
            total, contrast = total + values[j], contrast + contrasts[j]
        length = last - first + 1
        line = lines[count]
        line[TOP_Y], line[BASE_Y] = first - 0.5 - PAD_CELLS, last + 0.5 - PAD_CELLS
        line[TOP_X] = x + slope * (first - 0.5 - row) - PAD_CELLS
        line[BASE_X] = x + slope * (last + 0.5 - row) - PAD_CELLS
        line[CONTRAST], line[STRENGTH] = sign * max(contrast / length, 1e-3), total / np.sqrt(length + 1.0)
        count += 1
    return count


@inner_kernel
def _half(shift: int) -> int:
    """Half, rounded towards zero, so that left and right leans are treated alike."""
    return shift // 2 if shift >= 0 else -(-shift // 2)


@kernel
def _seeds(evidence: np.ndarray, max_shift: int) -> tuple[np.ndarray, np.ndarray]:
    """Sideways maxima of the best sum over five cells: that sum, and the row and column."""
    rows, columns = evidence.shape[0] - 2 * PAD_CELLS, evidence.shape[1] - 2 * PAD_CELLS
    most = (rows // 2 + 1) * (columns // 2 + 1)
    strengths, places = np.empty(most, np.float32), np.empty((most, 2), np.int16)
    best, is_peak = np.empty(columns, np.int16), np.zeros(columns + -columns % 8, np.uint8)
    eights = is_peak.view(np.uint64)  # peaks are rare, so they are looked for eight columns at a time
    left, centre, right, least = best[:-2], best[1:-1], best[2:], np.int16(_SEED_EVIDENCE * EVIDENCE_STEPS)
    count = 0
    for j in range(PAD_CELLS + 1, PAD_CELLS + rows - 1, 2):
        _best_sums(evidence, j, max_shift, best)
        for x in range(columns - 2):  # with no branch, so that it vectorises
            is_peak[x] = (centre[x] > least) & (centre[x] >= left[x]) & (centre[x] > right[x])
        for word in range(len(eights)):
            if eights[word]:
                for x in range(8 * word, 8 * word + 8):
                    if is_peak[x]:
                        strengths[count], places[count, 0], places[count, 1] = centre[x], j, x + 1 + PAD_CELLS
                        count += 1
    return strengths[:count], places[:count]


@inner_kernel
def _best_sums(evidence: np.ndarray, j: int, max_shift: int, best: np.ndarray) -> None:
    """For each column, the largest size of a sum over five cells about row `j`, at any lean."""
    best[:] = 0
    middle = evidence[j, PAD_CELLS:]
    for shift in range(-max_shift, max_shift + 1):
        half = _half(shift)
        a, b = evidence[j - 2, PAD_CELLS - shift :], evidence[j - 1, PAD_CELLS - half :]
        c, d = evidence[j + 1, PAD_CELLS + half :], evidence[j + 2, PAD_CELLS + shift :]
        for x in range(len(best)):
            total = np.int16(a[x] + b[x] + middle[x] + c[x] + d[x])
            best[x] = max(best[x], total, np.int16(-total))


@inner_kernel
def _seed_direction(evidence: np.ndarray, j: int, x: int, max_shift: int) -> tuple[float, float]:
    """The polarity and the slope, in columns per cell, that made a seed."""
    best, best_shift = 0, 0
    for shift in range(-max_shift, max_shift + 1):
        half = _half(shift)
        total = _at(evidence, j - 2, x - shift) + _at(evidence, j - 1, x - half) + _at(evidence, j, x)
        total += _at(evidence, j + 1, x + half) + _at(evidence, j + 2, x + shift)
        total *= 100 - abs(shift)  # ties go to the more upright
        is_better = abs(total) > abs(best)
        best, best_shift = total if is_better else best, shift if is_better else best_shift
    return (1.0 if best > 0 else -1.0), best_shift / 2


@inner_kernel
def _at(evidence: np.ndarray, j: int, x: int) -> int:
    """Without the test for a negative index."""
    return int(evidence[np.uint64(j), np.uint64(x)])


@inner_kernel
def _evidence_near(evidence: np.ndarray, j: int, x: float, sign: float) -> tuple[float, int]:
    """The best evidence within about a column of `x`, less a charge for the distance, and its column."""
    x = min(max(x, 3.0), evidence.shape[1] - 4.0)
    nearest = int(x + 0.5)
    gain, aside = sign / EVIDENCE_STEPS, 2 * (x - nearest)
    left, middle = gain * _at(evidence, j, nearest - 1) - (1 + aside), gain * _at(evidence, j, nearest)
    right = gain * _at(evidence, j, nearest + 1) - (1 - aside)
    side = np.int64(right > max(left, middle)) - np.int64((left >= middle) & (left >= right))
    return max(left, middle, right), nearest + int(side)


@inner_kernel
def _follow(
    evidence: np.ndarray, row: int, column: int, sign: float, slope: float, max_slope: float
) -> tuple[int, int, float, float]:
    """Grow a straight line from a seed. Returns its first and last row, its column at `row`, and its slope."""
    x, first, last = float(column), row, row
    # Weighted least squares sums of 1, t, t*t, x and t*x. The seed's own direction is the prior.
    sums = (2.0, 0.0, 8.0, 0.0, 8.0 * slope)
    for direction in (-1, 1, -1):  # upwards again, now that the slope is better known
        j = (first - 1) if direction < 0 else last + (1 if first < row else 0)
        deficit, trial, trial_x, trial_slope = 0.0, sums, x, slope
        while PAD_CELLS <= j < evidence.shape[0] - PAD_CELLS and deficit < _GAP_COST:
            t = j - row
            value, at = _evidence_near(evidence, j, trial_x + trial_slope * t, sign)
            deficit += _CELL_COST - min(max(value, -0.5), 3.0)
            if value > _CELL_COST:
                left, right = max(sign * _at(evidence, j, at - 1), 0.0), max(sign * _at(evidence, j, at + 1), 0.0)
                offset = at - column + (right - left) / (left + right + sign * _at(evidence, j, at))
                n, st, stt, sx, stx = trial
                n, st, stt = n + value, st + value * t, stt + value * t * t
                sx, stx = sx + value * offset, stx + value * t * offset
                trial = (n, st, stt, sx, stx)
                trial_slope = min(max((n * stx - st * sx) / (n * stt - st * st), -max_slope), max_slope)
                trial_x = column + (sx - trial_slope * st) / n
            if deficit <= 0:
                deficit, sums, x, slope = 0.0, trial, trial_x, trial_slope
                first, last = min(first, j), max(last, j)
            j += direction
    return first, last, x, slope


@inner_kernel
def _contrast(cells: np.ndarray, j: int, x: int, sign: float) -> float:
    """How far a cell stands out from the nearer of its flanks, in counts."""
    if x < FLANK_CELLS or x >= cells.shape[1] - FLANK_CELLS:
        return 0.0
    return min(sign * (cells[j, x] - cells[j, x - FLANK_CELLS]), sign * (cells[j, x] - cells[j, x + FLANK_CELLS]))
