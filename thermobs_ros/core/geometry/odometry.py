"""Where the aircraft was at a frame's stamp, from odometry. World axes have z up."""

import math
from bisect import bisect_left
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from thermobs_ros.core.geometry.rotation import quaternion_rotation

_JUMP_M = 10.0  # a position estimate that moves this much more than the aircraft did has been reset
_KEPT_S = 5.0
_CLOSEST_SAMPLES_S = 0.009
_LONGEST_GAP_S = 2.5  # PX4 streams its position at 1 Hz, and a sample may be lost
_FURTHEST_AHEAD_S = 0.3  # beyond the time between samples
_ARRIVALS = 8
_TREND_EVERY_S = 0.1
_TURN_BLOCKS = 4  # of a second each
_FASTEST_TURN_RAD_S = math.radians(400)  # a faster step of attitude is a reset of the heading
_ANGULAR_ACCELERATION_RAD_S2 = math.radians(8)  # what unseen manoeuvres between samples are expected to hold
_POSITION, _ORIENTATION, _VELOCITY = slice(0, 3), slice(3, 7), slice(7, 10)


@dataclass(frozen=True)
class OdometrySample:
    stamp_ns: int
    position_m: tuple[float, ...]
    orientation: tuple[float, ...]  # x, y, z, w; takes body axes to world axes
    body_velocity_m_s: tuple[float, ...]


@dataclass(frozen=True)
class OwnMotion:
    position_m: tuple[float, ...]
    orientation: tuple[float, ...]
    velocity_m_s: tuple[float, ...]
    turn_rad_s: float  # of the track, positive left. 0 unless the turn has been steady for some seconds.
    attitude_sigma_rad: float = 0.0  # from the distance to the nearest samples alone
    is_twist_at_odds: bool = False  # with the positions, so the odometry contradicts itself

    @property
    def world_from_body(self) -> np.ndarray:
        return quaternion_rotation(*self.orientation)


@dataclass(frozen=True)
class _Trend:
    stamp_ns: int
    velocity_by_position_m_s: np.ndarray | None  # None while the twist can be used
    turn_rad_s: float
    is_twist_at_odds: bool


def has_jumped(before_m: Sequence[float], after_m: Sequence[float], speed_m_s: float, gap_s: float) -> bool:
    return math.dist(before_m, after_m) > _JUMP_M + speed_m_s * abs(gap_s)


class _ClockOffset:
    """Odometry on another clock than the frames', such as the time since boot, is placed by when it arrives."""

    def __init__(self) -> None:
        self.offset_ns, self._newest_ns = 0, 0
        self._leads_ns: deque[int] = deque(maxlen=_ARRIVALS)

    def notice(self, newest_ns: int, stamp_ns: int) -> None:
        """Call for each frame, with the stamp of the newest sample."""
        if newest_ns == self._newest_ns:
            return
        self._newest_ns = newest_ns
        self._leads_ns.append(newest_ns - stamp_ns)
        freshest_ns, stalest_ns = max(self._leads_ns), min(self._leads_ns)
        if len(self._leads_ns) == _ARRIVALS and freshest_ns - stalest_ns < _FURTHEST_AHEAD_S * 1e9:
            if abs(freshest_ns) < _FURTHEST_AHEAD_S * 1e9:
                self.offset_ns = 0
            elif abs(freshest_ns - self.offset_ns) > _FURTHEST_AHEAD_S * 1e9:
                self.offset_ns = freshest_ns


class OdometryLog:
    def __init__(self) -> None:
        self._stamps_ns: deque[int] = deque()
        self._rows = np.empty((0, _VELOCITY.stop))
        self._trend: _Trend | None = None
        self._clock = _ClockOffset()

    def reset(self) -> None:
        self._stamps_ns.clear()
        self._rows = self._rows[:0]
        self._trend = None

    def add(self, sample: OdometrySample) -> None:
        """A sample with no usable pose is dropped, and so is one that comes a little out of order."""
        pose = (*sample.position_m, *sample.orientation)
        if not (all(abs(value) < 1e9 for value in pose) and 0.5 < math.hypot(*sample.orientation) < 2):
            return
        gap_s = (sample.stamp_ns - self._stamps_ns[-1]) * 1e-9 if self._stamps_ns else math.inf
        if -_FURTHEST_AHEAD_S < gap_s < _CLOSEST_SAMPLES_S:
            return
        body_velocity_m_s = [value if math.isfinite(value) else 0.0 for value in sample.body_velocity_m_s]
        row = np.array([*pose, *(quaternion_rotation(*sample.orientation) @ body_velocity_m_s)])
        row[_ORIENTATION] /= math.hypot(*sample.orientation)
        if self._stamps_ns:
            likeness = float(row[_ORIENTATION] @ self._rows[-1][_ORIENTATION])
            if likeness < 0:  # the same turn, but interpolation must take the short way
                row[_ORIENTATION] *= -1
            if not 0 < gap_s <= _LONGEST_GAP_S or self._has_jumped(row[_POSITION], gap_s):
                self.reset()
            elif 2 * math.acos(min(abs(likeness), 1)) > _FASTEST_TURN_RAD_S * gap_s:
                self._rows[-1][_ORIENTATION] = row[_ORIENTATION]  # or the step would be carried on as a rate
        self._stamps_ns.append(sample.stamp_ns)
        while sample.stamp_ns - self._stamps_ns[0] > _KEPT_S * 1e9:
            self._stamps_ns.popleft()
        self._rows = np.concatenate([self._rows, row[None]])[-len(self._stamps_ns) :]

    def at(self, stamp_ns: int) -> OwnMotion | None:
        """None where the odometry does not reach. It may lag the frames by a sample and a little more."""
        stamps_ns = self._stamps_ns
        if stamps_ns:
            self._clock.notice(stamps_ns[-1], stamp_ns)
        stamp_ns += self._clock.offset_ns
        if (
            len(stamps_ns) < 2
            or not stamps_ns[0] <= stamp_ns <= 2 * stamps_ns[-1] - stamps_ns[-2] + _FURTHEST_AHEAD_S * 1e9
        ):
            return None
        after = min(max(bisect_left(stamps_ns, stamp_ns), 1), len(stamps_ns) - 1)
        # Going past the end from two close samples would magnify their noise.
        before = max(min(after - 1, bisect_left(stamps_ns, 2 * stamps_ns[after] - stamp_ns)), 0)
        since_s, until_s = (stamp_ns - stamps_ns[before]) * 1e-9, (stamps_ns[after] - stamp_ns) * 1e-9
        row = self._rows[before] + since_s / (since_s + until_s) * (self._rows[after] - self._rows[before])
        if self._trend is None or stamps_ns[-1] - self._trend.stamp_ns >= _TREND_EVERY_S * 1e9:
            self._trend = self._measured_trend()
        by_position = self._trend.velocity_by_position_m_s
        return OwnMotion(
            tuple(row[_POSITION].tolist()),
            tuple(row[_ORIENTATION].tolist()),
            tuple((row[_VELOCITY] if by_position is None else by_position).tolist()),
            self._trend.turn_rad_s,
            _ANGULAR_ACCELERATION_RAD_S2 * abs(since_s * until_s) / 2,
            self._trend.is_twist_at_odds,
        )

    def _has_jumped(self, position_m: np.ndarray, gap_s: float) -> bool:
        if len(self._rows) < 2:
            return False
        last_m, first_m = self._rows[-1][_POSITION].tolist(), self._rows[0][_POSITION].tolist()
        speed_m_s = math.dist(last_m, first_m) / ((self._stamps_ns[-1] - self._stamps_ns[0]) * 1e-9)
        return has_jumped(last_m, position_m.tolist(), speed_m_s, gap_s)

    def _measured_trend(self) -> _Trend:
        rows, ages_s = self._rows, (self._stamps_ns[-1] - np.fromiter(self._stamps_ns, np.int64)) * 1e-9
        velocities, by_position, is_at_odds = rows[:, _VELOCITY], None, False
        # Some publishers leave the twist empty, or give it in world axes. The positions then have to do.
        recent = slice(min(int(np.argmax(ages_s < 1)), len(rows) - 2), None)
        span_s = ages_s[recent][0]
        mean_m_s = (rows[-1, _POSITION] - rows[recent][0, _POSITION]) / span_s
        if math.dist(velocities[recent].mean(axis=0), mean_m_s) > 0.05 * math.hypot(*mean_m_s) + 0.5 + 1 / span_s:
            is_at_odds = bool(velocities.any())
            degree = 2 if len(ages_s[recent]) > 4 else 1
            by_position = np.polynomial.polynomial.polyfit(-ages_s[recent], rows[recent, _POSITION], degree)[1]
            velocities = np.gradient(rows[:, _POSITION], -ages_s, axis=0)
        return _Trend(self._stamps_ns[-1], by_position, _steady_turn_rad_s(velocities, ages_s), is_at_odds)


def _steady_turn_rad_s(velocities: np.ndarray, ages_s: np.ndarray) -> float:
    blocks = np.minimum(ages_s + 1e-3, _TURN_BLOCKS).astype(int)
    east, north = (np.bincount(blocks, velocities[:, axis], _TURN_BLOCKS)[:_TURN_BLOCKS] for axis in (0, 1))
    tracks = east + 1j * north
    rates_rad_s = np.angle(tracks[:-1] * tracks[1:].conj()).tolist()
    mean_rad_s = sum(rates_rad_s) / len(rates_rad_s)
    return mean_rad_s if max(rates_rad_s) - min(rates_rad_s) < 0.5 * abs(mean_rad_s) else 0.0
