"""Where a wire comes nearest to the flight path, and what threat that is. Vectors are in the aircraft frame."""

import math

import numpy as np

from thermobs_ros.core.ego.odometry_check import HOVER_M_S
from thermobs_ros.core.fuse.corridor import CAUTION_SCALE, threat_at
from thermobs_ros.core.fuse.obstacle import Threat
from thermobs_ros.core.fuse.params import ThreatParams
from thermobs_ros.core.fuse.path import FlightPath

UNSEEN_SHARE = 0.5  # a wire that fades from sight is taken to go on by this much of its length
_UNDER_SCALE = 2.0  # the clearance under a wire, against that over one: lower conductors may not show
_HIGHEST_UNRANGED_RAD, _LEVEL_RAD = math.radians(30), math.radians(1)


class WireThreats:
    """For one frame."""

    def __init__(self, path: FlightPath, params: ThreatParams) -> None:
        self._path, self._params = path, params
        self._motion, metres = path.in_metres(params)
        self._to_metres = metres * path.axes
        self._is_moving = math.hypot(*self._motion.velocity_m_s) >= HOVER_M_S
        cos, sin = math.cos(path.climb_rad), math.sin(path.climb_rad)
        self._along = path.axes.T @ np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]])  # ahead, left and above

    def nearest(self, wires: np.ndarray, overhang: float) -> tuple[np.ndarray, np.ndarray]:
        """Of wires (n, points, 3): each one's nearest point, and the same were it longer at each end by this share."""
        across = (wires @ self._along[:, 1:]).view(complex)[..., 0]
        runs = across[:, 1:] - across[:, :-1] + 1e-12
        shares = (-across[:, :-1] / runs).real
        within = np.minimum(np.maximum(shares, 0), 1)
        rows, pieces, count = (
            np.arange(len(wires)),
            np.abs(across[:, :-1] + within * runs).argmin(axis=1),
            runs.shape[1],
        )
        starts = wires[rows, pieces]
        along = wires[rows, pieces + 1] - starts
        nearest = starts + within[rows, pieces, None] * along
        if not overhang:
            return nearest, nearest
        least, most = -overhang * count * (pieces == 0), 1 + overhang * count * (pieces == count - 1)
        return nearest, starts + np.minimum(np.maximum(shares[rows, pieces], least), most)[:, None] * along

    def by_bearing(self, direction: np.ndarray) -> Threat:
        """A wire on the path hardly moves, so it has no range until late. Until then it is never `none`."""
        ahead, left, above = (direction @ self._along).tolist()
        limit_rad = math.radians(self._params.path_deg) + 2 * self._path.sigma_rad
        is_beside = abs(math.atan2(left, ahead)) > limit_rad + abs(self._path.turn_rad_s) * self._params.warning_s
        is_clear = not -CAUTION_SCALE * limit_rad < math.atan2(above, math.hypot(ahead, left)) < _HIGHEST_UNRANGED_RAD
        return Threat.NONE if is_beside or is_clear else Threat.CAUTION

    def by_position(self, nearest: np.ndarray, points: np.ndarray, doubt: float) -> tuple[float, Threat]:
        """The time to pass the nearest point, and the threat."""
        time_s, threat = self._of_point(nearest, doubt)
        if self._path.turn_rad_s or not self._is_moving:  # then another point may be the one that matters
            threat = max(threat, *(self._of_point(point, doubt)[1] for point in points[:: len(points) // 8]))
        ahead, left, above = nearest.dot(self._along).tolist()
        is_on_path = self._is_moving and math.hypot(left, above) < _LEVEL_RAD * ahead
        return time_s, max(threat, Threat.CAUTION) if is_on_path else threat

    def _of_point(self, point: np.ndarray, doubt: float) -> tuple[float, Threat]:
        offset_m, params = self._to_metres.dot(point).tolist(), self._params
        time_s, threat = threat_at(offset_m, doubt * math.hypot(*offset_m), self._motion, False, params)
        climb_m = max(self._motion.velocity_m_s[2], 0) * (time_s if time_s > 0 else 0)
        overhead = (offset_m[2] * (1 - min(doubt, 0.5)) - climb_m) / (_UNDER_SCALE * max(params.clearance_m, 1))
        most = Threat.WARNING if overhead <= 1 else Threat.CAUTION if overhead <= CAUTION_SCALE else Threat.NONE
        return time_s, min(threat, most)
