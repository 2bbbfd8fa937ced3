"""A curve's surroundings, straightened out, and what the network is shown of them."""

import math

import numpy as np

from thermobs_ros.core.kernel import inner_kernel, kernel
from thermobs_ros.core.wires.curves import Curve
from thermobs_ros.core.wires.trace import STEP_PX, X, Y, cross_section, sample

CELL_PX = STEP_PX // 2
REACH_PX = 18  # to each side
TAPS = 2 * REACH_PX + 1
WINDOW_STEPS = 16
WINDOW_CELLS = 2 * WINDOW_STEPS
_DETAIL_REACH = 6
DETAIL = slice(TAPS, TAPS + 2 * _DETAIL_REACH + 1)  # channels, after the taps themselves
_FAR_PX = (-58, -48, -40, -33, -27, -22, 22, 27, 33, 40, 48, 58)
_FIRST_FAR = DETAIL.stop
FAR = slice(_FIRST_FAR, _FIRST_FAR + len(_FAR_PX))
CHANNELS = FAR.stop + 12
_BACKGROUND, _FLICKER, _IS_CURVE, _STEEPNESS, _SAG, _CROPPED, _WHOLE = range(
    FAR.stop, FAR.stop + 7
)  # and those after _WHOLE
MOST_INPUT = 8.0
_LONGEST_TOLD_STEPS = 32


@kernel
def strip_of(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Two cross-sections for each point, (2n, TAPS). Taps run from the curve's left to its right."""
    strip = np.empty((2 * len(points), TAPS), np.float32)
    for index in range(len(points)):
        before, after = points[max(index - 1, 0)], points[min(index + 1, len(points) - 1)]
        heading = math.atan2(after[Y] - before[Y], after[X] - before[X])
        cos, sin = math.cos(heading), math.sin(heading)
        for half in range(2):
            along = (half - 0.5) * CELL_PX
            x, y = points[index, X] + along * cos, points[index, Y] + along * sin
            cross_section(image, x, y, cos, sin, strip[2 * index + half])
    return strip


def window_starts(steps: int, most: int) -> np.ndarray:
    """The first steps of as few windows as cover a curve, or of `most` that are spread along it."""
    count, slack = min(math.ceil(steps / WINDOW_STEPS), most), max(steps - WINDOW_STEPS, 0)
    return np.arange(count) * slack // (count - 1) if count > 1 else np.array([slack // 2])


def windows_of(curve: Curve, starts: np.ndarray, lean_rad: float) -> np.ndarray:
    """The network's input, (windows, CHANNELS, 1, WINDOW_CELLS). A true vertical leans by `lean_rad`.

    It is the same for either polarity, so that neither black-hot video nor a data set of dark wires can sway it.
    """
    windows = np.zeros((len(starts), CHANNELS, 1, WINDOW_CELLS), np.float32)
    _fill(windows, curve.image, curve.points, starts, curve.contrast, curve.scale, curve.off_axis_px, lean_rad)
    return windows


@kernel
def _fill(
    windows: np.ndarray,
    image: np.ndarray,
    points: np.ndarray,
    starts: np.ndarray,
    contrast: float,
    scale: int,
    off_axis_px: float,
    lean_rad: float,
) -> None:
    first, last = _end_step(image, points[2], points[0], contrast), _end_step(image, points[-3], points[-1], contrast)
    whole = (
        2 * math.log(min(len(points), _LONGEST_TOLD_STEPS) / WINDOW_STEPS),
        math.log2(scale),
        math.log(0.3 + off_axis_px),
        1.0 * (first < 0) + (last < 0),
        max(min(first, last), 0.0),
        max(first, last, 0.0),
    )
    for number in range(len(starts)):
        window, own = windows[number, :, 0], points[starts[number] : starts[number] + WINDOW_STEPS]
        strip = strip_of(image, own)
        _tell_profile(window, strip, contrast)
        _tell_surroundings(window, strip, image, own, contrast)
        _tell_shape(window, own, lean_rad, image.shape[0], image.shape[1])
        for fact in range(len(whole)):
            window[_WHOLE + fact, : len(strip)] = whole[fact]


@kernel
def _end_step(image: np.ndarray, inner: np.ndarray, end: np.ndarray, contrast: float) -> float:
    """How unlike the picture is just beyond an end: a seam stops at its roof's edge. -1 if the frame ends there."""
    cos, sin = (end[X] - inner[X]) / (2 * STEP_PX), (end[Y] - inner[Y]) / (2 * STEP_PX)
    x, y = end[X] + 1.5 * STEP_PX * cos, end[Y] + 1.5 * STEP_PX * sin
    if not (0 < x < image.shape[1] - 1 and 0 < y < image.shape[0] - 1):
        return -1.0
    before, beyond, total = np.empty(13, np.float32), np.empty(13, np.float32), 0.0
    cross_section(image, (inner[X] + end[X]) / 2, (inner[Y] + end[Y]) / 2, cos, sin, before)
    cross_section(image, x, y, cos, sin, beyond)
    for tap in (0, 2, 10, 12):
        total += (beyond[tap] - before[tap]) / 4
    return abs(_squeezed(total / contrast))


@inner_kernel
def _squeezed(value: float) -> float:
    return min(max(2 * value / np.sqrt(1 + 3 * abs(value)), -MOST_INPUT), MOST_INPUT)


@inner_kernel
def _flanks(taps: np.ndarray) -> float:
    return (taps[REACH_PX - 4] + taps[REACH_PX - 3] + taps[REACH_PX + 3] + taps[REACH_PX + 4]) / 4


@inner_kernel
def _tell_profile(window: np.ndarray, strip: np.ndarray, contrast: float) -> None:
    gain, background = 1 / contrast, 0.0
    for cell in range(len(strip)):
        background += _flanks(strip[cell]) / len(strip)
    for cell in range(len(strip)):
        taps, flanks = strip[cell], _flanks(strip[cell])
        for tap in range(TAPS):
            window[tap, cell] = _squeezed((taps[tap] - flanks) * gain)
        for tap in range(2 * _DETAIL_REACH + 1):
            at = REACH_PX - _DETAIL_REACH + tap
            window[TAPS + tap, cell] = _squeezed((2 * taps[at] - taps[at - 1] - taps[at + 1]) * gain)
        window[_BACKGROUND, cell] = _squeezed((flanks - background) * gain)
        window[_FLICKER, cell] = abs(_squeezed((taps[REACH_PX] - strip[max(cell - 1, 0), REACH_PX]) * gain))


@inner_kernel
def _tell_surroundings(
    window: np.ndarray, strip: np.ndarray, image: np.ndarray, points: np.ndarray, contrast: float
) -> None:
    across_x = (points[0, Y] - points[-1, Y]) / (STEP_PX * (len(points) - 1))
    across_y = (points[-1, X] - points[0, X]) / (STEP_PX * (len(points) - 1))
    for index in range(len(points)):
        flanks = _flanks(strip[2 * index])
        for tap, offset_px in enumerate(_FAR_PX):
            x = min(max(points[index, X] + offset_px * across_x, 0.0), image.shape[1] - 1.01)
            y = min(max(points[index, Y] + offset_px * across_y, 0.0), image.shape[0] - 1.01)
            window[_FIRST_FAR + tap, 2 * index] = _squeezed((sample(image, x, y) - flanks) / contrast)


@inner_kernel
def _tell_shape(window: np.ndarray, points: np.ndarray, lean_rad: float, rows: int, columns: int) -> None:
    first, middle, last = points[0], points[len(points) // 2], points[-1]
    run_x, run_y = last[X] - first[X], last[Y] - first[Y]
    chord = math.hypot(run_x, run_y) + 1e-6
    sag = abs((middle[Y] - first[Y]) * run_x - (middle[X] - first[X]) * run_y) / chord
    steepness = ((run_x * math.sin(lean_rad) + run_y * math.cos(lean_rad)) / chord) ** 8
    for cell in range(2 * len(points)):
        x, y = points[cell // 2, X], points[cell // 2, Y]
        room_px = min(min(x, columns - 1 - x), min(y, rows - 1 - y))
        window[_IS_CURVE, cell], window[_STEEPNESS, cell] = 1, 2 * steepness
        window[_SAG, cell], window[_CROPPED, cell] = min(math.sqrt(sag), 3.0), max(2 - 2 * room_px / REACH_PX, 0.0)
