"""Follows a faint curve from a seed, with a Kalman filter on its offset, heading and bend."""

import math

import numpy as np

from thermobs_ros.core.kernel import inner_kernel, kernel

STEP_PX = 8
X, Y, EVIDENCE, CONTRAST = range(4)  # of each step. EVIDENCE is in units of noise, and CONTRAST in counts.
_HEADING, _BEND, _NOISE = 2, 3, 4  # a state starts with X and Y
_REACH = 5  # taps to each side
_SEARCH = 2  # taps to each side in which the ridge may lie
_EDGE_CHARGE = 0.4  # of the difference between the flanks, so that a step edge gives nothing
_STEP_COST, _MOST_EVIDENCE = 1.4, 4.0
_LEAST_GAP_COST, _MOST_GAP_COST = 4.0, 12.0  # a long curve has earned the longer gap
_SEED_DOUBT = (0.6, 0.05, 1.5e-3)  # px, rad, rad/px
_WANDER = (0.05, 1.5e-3, 6e-5)  # the same, in each step
_NEARLY_LEVEL = 0.3  # a sine
_FRACTION_BITS = 16
_ONE = 1 << _FRACTION_BITS
_SMOOTHED_STEPS = 7  # to each side


@inner_kernel
def sample(image: np.ndarray, x: float, y: float) -> float:
    """Bilinear. The point must lie inside the image, short of its last row and column."""
    return _fixed_sample(image, int(x * _ONE), int(y * _ONE)) / _ONE**2


@inner_kernel
def _fixed_sample(image: np.ndarray, x: int, y: int) -> int:
    """The same in fixed point, which spares six conversions. The answer has twice the bits of fraction."""
    column, row, one = np.uint64(x >> _FRACTION_BITS), np.uint64(y >> _FRACTION_BITS), np.uint64(1)
    right, down = x & (_ONE - 1), y & (_ONE - 1)
    a, b = np.int64(image[row, column]), np.int64(image[row, column + one])
    c, d = np.int64(image[row + one, column]), np.int64(image[row + one, column + one])
    upper, lower = a * _ONE + right * (b - a), c * _ONE + right * (d - c)
    return int(upper * _ONE + down * (lower - upper))


@inner_kernel
def steady_slope(one: float, other: float) -> float:
    """What the slopes on both sides of a line share. Low in the sky that is steep enough to pass for an edge."""
    return max(min(one, other), 0.0) + min(max(one, other), 0.0)


@inner_kernel
def cross_section(image: np.ndarray, x: float, y: float, cos: float, sin: float, out: np.ndarray) -> None:
    """Fill `out` with taps a pixel apart across a heading, each the mean of four pixels along it."""
    rows, columns = image.shape
    reach, last_x, last_y = len(out) // 2, int((columns - 1.01) * _ONE), int((rows - 1.01) * _ONE)
    run_x, run_y = int(cos * _ONE), int(sin * _ONE)
    tap_x, tap_y = int((x - 1.5 * cos + reach * sin) * _ONE), int((y - 1.5 * sin - reach * cos) * _ONE)
    for tap in range(len(out)):
        total = 0
        for along in range(4):
            at_x, at_y = min(max(tap_x + along * run_x, 0), last_x), min(max(tap_y + along * run_y, 0), last_y)
            total += _fixed_sample(image, at_x, at_y)
        out[tap] = total * (0.25 / _ONE**2)
        tap_x, tap_y = tap_x - run_y, tap_y + run_x


@inner_kernel
def _quick_section(image: np.ndarray, x: float, y: float, cos: float, sin: float, out: np.ndarray) -> None:
    """As `cross_section`. Near the level, as most ground lines are, whole columns serve at a third of the cost."""
    reach, first = len(out) // 2, int(x - 1)
    if abs(sin) > _NEARLY_LEVEL or not (0 < first < image.shape[1] - 4 and reach + 2 < y < image.shape[0] - reach - 3):
        cross_section(image, x, y, cos, sin, out)
        return
    out[:] = 0
    for column in range(np.uint64(first), np.uint64(first + 4)):
        top = y + (column - x) * sin / cos - reach
        row, lower = np.uint64(top), np.float32(0.25 * (top % 1))
        above = np.float32(image[row, column])
        for tap in range(np.uint64(len(out))):
            below = np.float32(image[row + tap + np.uint64(1), column])
            out[tap] += np.float32(0.25) * above + lower * (below - above)
            above = below
    for tap in range(reach if cos < 0 else 0):
        out[tap], out[2 * reach - tap] = out[2 * reach - tap], out[tap]


@kernel
def follow(
    image: np.ndarray, x: float, y: float, heading: float, sign: float, noise_floor: float, steps: np.ndarray
) -> tuple[int, int]:
    """Fill `steps` from one end of the curve to the other. Returns how many it has, and how many were tried."""
    state, doubt = np.array((x, y, heading, 0.0, 0.0)), np.zeros((3, 3))
    for i in range(3):
        doubt[i, i] = _SEED_DOUBT[i] ** 2
    state[X] -= 2.5 * STEP_PX * math.cos(heading)  # so that the seed itself is read first
    state[Y] -= 2.5 * STEP_PX * math.sin(heading)
    scratch = np.empty_like(state), np.empty_like(doubt), np.empty((2, 2 * _REACH + 1), np.float32)
    count, tried = _run(image, state, doubt, sign, noise_floor, steps, scratch)
    if count < 3:
        return 0, tried
    # Back from that end, now that the heading and the bend are known.
    state[X] += STEP_PX * math.cos(state[_HEADING])
    state[Y] += STEP_PX * math.sin(state[_HEADING])
    state[_HEADING], state[_BEND] = state[_HEADING] + math.pi, -state[_BEND]
    for i in range(3):
        for j in range(3):
            doubt[i, j] *= 2 * (i == j)
    count, more = _run(image, state, doubt, sign, noise_floor, steps, scratch)
    return count, tried + more


@inner_kernel
def _run(
    image: np.ndarray,
    state: np.ndarray,
    doubt: np.ndarray,
    sign: float,
    noise_floor: float,
    steps: np.ndarray,
    scratch: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> tuple[int, int]:
    """One way. `state` and `doubt` are left as they were at the last step that paid for itself."""
    now, covariance, halves = scratch
    _copy(state, doubt, now, covariance)
    rows, columns = image.shape
    count, tried, deficit = 0, 0, 0.0
    while tried < len(steps) and deficit < min(_LEAST_GAP_COST + 0.5 * count, _MOST_GAP_COST):
        _predict(now, covariance)
        if not (1 <= now[X] <= columns - 2 and 1 <= now[Y] <= rows - 2):
            break
        cos, sin = math.cos(now[_HEADING]), math.sin(now[_HEADING])
        _quick_section(image, now[X] - 2 * cos, now[Y] - 2 * sin, cos, sin, halves[0])
        _quick_section(image, now[X] + 2 * cos, now[Y] + 2 * sin, cos, sin, halves[1])
        _flatten(halves)
        noise = _noise(halves) + noise_floor
        now[_NOISE] = 0.6 * now[_NOISE] + 0.4 * noise if now[_NOISE] else noise
        evidence, offset, contrast = _ridge(halves, sign, now[_NOISE], covariance[0, 0])
        deficit += _STEP_COST - min(max(evidence, 0.0), _MOST_EVIDENCE)
        if evidence > 1:
            shift = _update(now, covariance, offset, 0.04 + 1 / evidence**2)
            now[X] -= shift * sin
            now[Y] += shift * cos
            offset -= shift
        step = steps[tried]
        step[X], step[Y] = now[X] - offset * sin, now[Y] + offset * cos
        step[EVIDENCE], step[CONTRAST] = min(max(evidence, 0.0), _MOST_EVIDENCE), contrast
        tried += 1
        if deficit <= 0:
            count, deficit = tried, 0.0
            _copy(now, covariance, state, doubt)
    return count, tried


@inner_kernel
def _copy(state: np.ndarray, covariance: np.ndarray, to_state: np.ndarray, to_covariance: np.ndarray) -> None:
    for i in range(len(state)):
        to_state[i] = state[i]
    for i in range(3):
        for j in range(3):
            to_covariance[i, j] = covariance[i, j]


@inner_kernel
def _predict(state: np.ndarray, covariance: np.ndarray) -> None:
    middle = state[_HEADING] + state[_BEND] * STEP_PX / 2
    state[X] += STEP_PX * math.cos(middle)
    state[Y] += STEP_PX * math.sin(middle)
    state[_HEADING] += state[_BEND] * STEP_PX
    for _ in range(2):  # the rows, and after a transpose the columns
        for i in range(3):
            covariance[0, i] += STEP_PX * covariance[1, i] + STEP_PX**2 / 2 * covariance[2, i]
            covariance[1, i] += STEP_PX * covariance[2, i]
        for i, j in ((0, 1), (0, 2), (1, 2)):
            covariance[i, j], covariance[j, i] = covariance[j, i], covariance[i, j]
    for i in range(3):
        covariance[i, i] += _WANDER[i] ** 2


@inner_kernel
def _update(state: np.ndarray, covariance: np.ndarray, offset: float, variance: float) -> float:
    """Take in a measured offset. Returns how far sideways the curve moves."""
    row, total = (covariance[0, 0], covariance[0, 1], covariance[0, 2]), covariance[0, 0] + variance
    state[_HEADING] += row[1] / total * offset
    state[_BEND] += row[2] / total * offset
    for i in range(3):
        for j in range(3):
            covariance[i, j] -= row[i] * row[j] / total
    return row[0] / total * offset


@inner_kernel
def _flatten(halves: np.ndarray) -> None:
    left = halves[0, 3] + halves[1, 3] - halves[0, 0] - halves[1, 0]
    right = halves[0, -1] + halves[1, -1] - halves[0, -4] - halves[1, -4]
    slope = steady_slope(left / 6, right / 6)
    for tap in range(2 * _REACH + 1):
        halves[0, tap] -= slope * tap
        halves[1, tap] -= slope * tap


@inner_kernel
def _noise(halves: np.ndarray) -> float:
    """From how the two halves of a step differ, which a parallel wire does not raise."""
    total = 0.0
    for tap in range(2, 2 * _REACH - 1):
        first = halves[0, tap] - (halves[0, tap - 2] + halves[0, tap + 2]) / 2
        second = halves[1, tap] - (halves[1, tap - 2] + halves[1, tap + 2]) / 2
        total += abs(first - second)
    return 0.63 * total / (2 * _REACH - 3)  # the deviation of their mean


@inner_kernel
def _height(halves: np.ndarray, tap: int, sign: float, edge_charge: float) -> float:
    left, middle = halves[0, tap - 2] + halves[1, tap - 2], halves[0, tap] + halves[1, tap]
    right = halves[0, tap + 2] + halves[1, tap + 2]
    return (sign * (middle - (left + right) / 2) - edge_charge * abs(left - right)) / 2


@inner_kernel
def _ridge(halves: np.ndarray, sign: float, noise: float, variance: float) -> tuple[float, float, float]:
    """The evidence, offset and contrast of the likeliest ridge. One off the expected place counts for less."""
    best, best_offset, best_height = 0.0, 0.0, 0.0
    here, after = _height(halves, _REACH - _SEARCH - 1, sign, 0.0), _height(halves, _REACH - _SEARCH, sign, 0.0)
    for tap in range(_REACH - _SEARCH, _REACH + _SEARCH + 1):
        before, here, after = here, after, _height(halves, tap + 1, sign, 0.0)
        if here <= best * noise:
            continue
        offset = tap - _REACH + min(max((after - before) / max(4 * here - 2 * before - 2 * after, 1e-6), -1.0), 1.0)
        height = _height(halves, tap, sign, _EDGE_CHARGE)
        evidence = min(height / noise, _MOST_EVIDENCE + 1) - offset**2 / (2 * (variance + 0.25))
        if evidence > best:
            best, best_offset, best_height = evidence, offset, height
    return best, best_offset if best > 1 else 0.0, best_height


@kernel
def smoothed(steps: np.ndarray) -> np.ndarray:
    """The steps' points, each on the parabola that fits its neighbours best. What then wobbles is no wire."""
    points, span = np.empty((len(steps), 2), np.float32), min(2 * _SMOOTHED_STEPS + 1, len(steps))
    for index in range(len(steps)):
        first = min(max(index - _SMOOTHED_STEPS, 0), len(steps) - span)
        s0 = s1 = s2 = s3 = s4 = 0.0
        for near in range(first, first + span):
            weight, t = 0.3 + steps[near, EVIDENCE] ** 2, near - index
            s0, s1, s2 = s0 + weight, s1 + weight * t, s2 + weight * t * t
            s3, s4 = s3 + weight * t * t * t, s4 + weight * t * t * t * t
        c0, c1, c2 = s2 * s4 - s3 * s3, s2 * s3 - s1 * s4, s1 * s3 - s2 * s2
        x = y = 0.0
        for near in range(first, first + span):
            t = near - index
            share = (0.3 + steps[near, EVIDENCE] ** 2) * (c0 + c1 * t + c2 * t * t) / (c0 * s0 + c1 * s1 + c2 * s2)
            x, y = x + share * steps[near, X], y + share * steps[near, Y]
        points[index, 0], points[index, 1] = x, y
    return points
