"""Where the aircraft is going, as one camera knows it."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from thermobs_ros.core.ego.state import Ego, lens_of
from thermobs_ros.core.frame import FrameInfo
from thermobs_ros.core.fuse.params import ThreatParams
from thermobs_ros.core.geometry.odometry import OwnMotion
from thermobs_ros.core.geometry.rotation import camera_rotation, unit


@dataclass(frozen=True)
class FlightPath:
    axes: np.ndarray  # rows, in the aircraft frame: level along the track, left, and up
    climb_rad: float
    sigma_rad: float
    speed: float  # as in `Ego`
    is_metric: bool
    turn_rad_s: float

    def in_metres(self, params: ThreatParams) -> tuple[OwnMotion, float]:
        """The motion in `axes`, and the metres in a unit of length.

        With no odometry, the speed is taken as that at which the corridor spans `path_deg` when a warning is due.
        """
        unaided_m_s = params.corridor_m / (params.warning_s * math.tan(math.radians(min(params.path_deg, 80))))
        speed_m_s = self.speed if self.is_metric else unaided_m_s
        return _motion(speed_m_s, self.climb_rad, self.turn_rad_s), 1.0 if self.is_metric else speed_m_s / self.speed


@lru_cache(maxsize=8)  # every obstacle of a frame asks for the same
def _motion(speed_m_s: float, climb_rad: float, turn_rad_s: float) -> OwnMotion:
    velocity_m_s = speed_m_s * math.cos(climb_rad), 0.0, speed_m_s * math.sin(climb_rad)
    return OwnMotion((0, 0, 0), (0, 0, 0, 1), velocity_m_s, turn_rad_s)


def path_of(info: FrameInfo, ego: Ego) -> FlightPath:
    mount = camera_rotation(*lens_of(info).mount_rad)
    up, travel = mount @ ego.up, mount @ ego.travel
    climb = min(max(float(up @ travel), -1.0), 1.0)
    ahead = unit(travel - climb * up)
    (ux, uy, uz), (ax, ay, az) = up.tolist(), ahead.tolist()
    axes = np.array([ahead, (uy * az - uz * ay, uz * ax - ux * az, ux * ay - uy * ax), up])
    turn_rad_s = info.own_motion.turn_rad_s if info.own_motion else 0.0
    return FlightPath(axes, math.asin(climb), ego.travel_sigma_rad, ego.speed, ego.is_metric, turn_rad_s)
