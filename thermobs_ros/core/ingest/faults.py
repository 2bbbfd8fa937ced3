"""Blindness that shows in one picture: clipped levels, or nothing but noise and the lens's own shading."""

import math

import cv2
import numpy as np

from thermobs_ros.core.ingest.decode import EIGHT_BIT_STEP
from thermobs_ros.core.status import Reason

_SAMPLED_SIDE = 64  # at least; a small picture's regions need more of its pixels
_GLANCE_PX, _PASS_HOLDS_S, _ALIKE_SHARE = (10, 8), 0.15, 0.3  # the share is of the picture's own spread
_FULL_SCALES = (0x3FFF, 0xFFFC, 0xFFFF)  # 14 bits aligned low and high, and 16 bits
_WHITE, _BLACK = 232 * EIGHT_BIT_STEP, 19 * EIGHT_BIT_STEP  # television range, less what compression takes
_MOST_BEYOND_SHARE = 0.01  # dead pixels and symbols
_GROUND_SHARE = 0.06  # of the rows, at the bottom
_POLE_PX = (33, 16)  # wider and shorter than this, a thing in a clipped sky is no pole
_REGIONS = 12  # a side
_NOISE_SHARE, _SHADING_SHARE = 0.3, 0.01  # of the grain and of the shading: what a fit may leave unexplained
_LEAST_DEPTH = 1.5  # of the grain. Gain control makes as shallow a bowl of a clear sky.
_MOST_TILT = 1.5  # of the bowl's depth. More is the sky's own gradient, and so a scene.


def _shading_terms() -> np.ndarray:
    """Level, tilt, bowl across, bowl down, and what bends a bowl that is oval, deep or off centre."""
    x, y = (axis.ravel() for axis in np.meshgrid(*[np.linspace(-1, 1, _REGIONS)] * 2))
    squared = x * x + 0.64 * y * y
    return np.stack([x**0, x, y, x * x, y * y, x * y, squared**2, squared**3, x * squared, y * squared], axis=1)


_TERMS = _shading_terms()
_FIT, _PLAIN_FIT = np.linalg.pinv(_TERMS), np.linalg.pinv(_TERMS[:, :5])


class FaultFinder:
    """A picture much like one that has just passed is not judged again."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._passed, self._passed_s, self._spread = np.empty(0, np.uint16), -np.inf, 0.0

    def step(
        self, counts: np.ndarray, is_eight_bit: bool, saturated_fraction: float, time_s: float
    ) -> frozenset[Reason]:
        glance = cv2.resize(counts, _GLANCE_PX, interpolation=cv2.INTER_NEAREST)
        is_recent = time_s - self._passed_s < _PASS_HOLDS_S
        if is_recent and cv2.norm(glance, self._passed, cv2.NORM_L1) < _ALIKE_SHARE * self._spread * glance.size:
            return frozenset()
        reasons = _faults_of(counts, is_eight_bit, saturated_fraction)
        self._passed, self._passed_s = glance, -np.inf if reasons else time_s
        self._spread = float(cv2.meanStdDev(glance)[1][0, 0])
        return reasons


def _faults_of(counts: np.ndarray, is_eight_bit: bool, saturated_fraction: float) -> frozenset[Reason]:
    side_px = max(min(counts.shape), math.isqrt(counts.size * 3 // 4))  # a wide picture needs no more samples
    stride = max(side_px // _SAMPLED_SIDE - 2, 1)
    sample = np.ascontiguousarray(counts[::stride, ::stride])
    reasons = _clipping(counts, sample, is_eight_bit, saturated_fraction)
    if Reason.SATURATED not in reasons and _is_featureless(sample, EIGHT_BIT_STEP if is_eight_bit else 0):
        reasons.add(Reason.FLAT)  # still searched: a lone pole in fog would look like this
    return frozenset(reasons)


def _clipping(counts: np.ndarray, sample: np.ndarray, is_eight_bit: bool, saturated_fraction: float) -> set[Reason]:
    """A scale may end anywhere, as in degrees, and either end may be hot. But noise never leaves one level alone."""
    few = np.sort(sample[::4, ::4], axis=None)
    least, slack = int(len(few) * min(saturated_fraction, 0.5) * 0.8), 3 * EIGHT_BIT_STEP * is_eight_bit
    stray = int(len(few) * _MOST_BEYOND_SHARE)
    highest, lowest = int(few[-1 - stray]), int(few[stray])
    if highest - few[-1 - least] <= slack and (highest >= _WHITE or not is_eight_bit):
        level, is_low = highest, highest == 0
    elif few[least] - lowest <= slack and (lowest <= _BLACK or not is_eight_bit):
        level, is_low = lowest, True
    else:
        return set()
    is_clipped = cv2.inRange(sample, level - slack, level + slack) > 0
    is_known_end = level >= _WHITE if is_eight_bit else level in (0, *_FULL_SCALES)
    if not is_known_end:
        if is_low and is_clipped[-max(int(len(sample) * _GROUND_SHARE), 1) :].mean() < 0.5:
            return set()  # a sky colder than the scale, in which whatever stands up still shows
        if is_clipped.mean() >= saturated_fraction and _may_show_a_pole(
            cv2.inRange(counts, level - slack, level + slack)
        ):
            return {Reason.FLAT}
    if is_clipped.mean() >= saturated_fraction:
        return {Reason.SATURATED}
    return {Reason.PARTLY_SATURATED} if is_clipped.mean() > 0.5 else set()


def _may_show_a_pole(clipped: np.ndarray) -> bool:
    narrow = cv2.morphologyEx(~clipped, cv2.MORPH_TOPHAT, np.ones((1, _POLE_PX[0]), np.uint8))
    widened = cv2.dilate(narrow, np.ones((1, _POLE_PX[1]), np.uint8))  # so that it may lean
    return bool(cv2.erode(widened, np.ones((_POLE_PX[1], 1), np.uint8), borderValue=0).any())


def _is_featureless(sample: np.ndarray, least_grain: int) -> bool:
    """Whether, but for a bowl of shading, the regions of the picture differ by less than neighbouring pixels do."""
    smooth = cv2.medianBlur(sample, 3).astype(np.float32)  # without dead pixels
    regions = cv2.resize(smooth, (_REGIONS, _REGIONS), interpolation=cv2.INTER_AREA)
    steps = cv2.absdiff(sample[::4, 1:], sample[::4, :-1]).ravel()
    grain = float(np.partition(steps, len(steps) // 2)[len(steps) // 2])
    if np.ptp(cv2.resize(regions, (4, 4), interpolation=cv2.INTER_AREA)) <= 0.6 * grain + 1e-3 * (grain == 0):
        return True
    _, tilt_x, tilt_y, bowl_x, bowl_y = _PLAIN_FIT @ regions.ravel()
    depth = abs(bowl_x + bowl_y)
    if (
        bowl_x * bowl_y <= 0
        or min(abs(bowl_x), abs(bowl_y)) < 0.2 * depth
        or 2 * np.hypot(tilt_x, tilt_y) > _MOST_TILT * depth
    ):
        return False
    if depth < _LEAST_DEPTH * grain:
        return False
    rest = regions - (_TERMS @ (_FIT @ regions.ravel())).reshape(regions.shape)
    rest -= rest.mean(axis=0)  # column stripes are the sensor's
    return bool(rest.std() <= _NOISE_SHARE * max(grain, least_grain) + _SHADING_SHARE * depth)
