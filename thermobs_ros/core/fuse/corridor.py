"""Whether a place lies in the corridor that the aircraft is about to fly through."""

import math
from collections.abc import Sequence

from thermobs_ros.core.ego.odometry_check import HOVER_M_S
from thermobs_ros.core.fuse.obstacle import Threat
from thermobs_ros.core.fuse.params import ThreatParams
from thermobs_ros.core.fuse.path import FlightPath
from thermobs_ros.core.geometry.odometry import OwnMotion

_SLOWEST_M_S = 10.0  # with no odometry, the lower the speed the nearer all must be
CAUTION_SCALE = 2.0  # every limit for a caution is this many times that for a warning
_ROLL_OUT_S = 4.0  # in a turn, what lies straight ahead and this close is a warning too
_DOUBTFUL_TIME_SHARE = 0.75  # of the usual time limit


def threat_at(
    to_top_m: Sequence[float], sigma_m: float, motion: OwnMotion, is_top_cut: bool, params: ThreatParams
) -> tuple[float, Threat]:
    """The time to the closest approach, and the threat, of a top that lies so far off in the odometry's axes."""
    track, place = complex(*motion.velocity_m_s[:2]), complex(*to_top_m[:2])
    speed_m_s, doubt = abs(track), min(sigma_m / max(abs(place), 1e-3), 0.5)
    if speed_m_s < HOVER_M_S:
        is_below = not is_top_cut and -to_top_m[2] > CAUTION_SCALE * params.clearance_m
        return math.nan, Threat.CAUTION if abs(
            place
        ) < CAUTION_SCALE * params.corridor_m and not is_below else Threat.NONE
    place *= speed_m_s / track  # ahead, and left
    sink_m_s, threat = min(motion.velocity_m_s[2], 0), Threat.NONE
    contact_s, miss_m = _closest_approach(place, speed_m_s, motion.turn_rad_s)
    is_far_out = miss_m * (1 - doubt) > CAUTION_SCALE * params.corridor_m
    if place.real < 0 or (is_far_out and not motion.turn_rad_s):
        return contact_s, threat
    for turn_rad_s in {motion.turn_rad_s, 0.0}:
        warning_s = params.warning_s if turn_rad_s == motion.turn_rad_s else min(_ROLL_OUT_S, params.warning_s)
        # A pass that is close only at the edge of the doubt can wait a little for a better range.
        for share, time_share in ((1, 1 + doubt), (1 - doubt, _DOUBTFUL_TIME_SHARE), (1 + doubt, _DOUBTFUL_TIME_SHARE)):
            time_s, miss_m = _closest_approach(place * share, speed_m_s, turn_rad_s)
            clearance_m = -math.inf if is_top_cut else sink_m_s * time_s - to_top_m[2] * share
            if time_s <= warning_s * time_share and miss_m <= params.corridor_m and clearance_m <= params.clearance_m:
                return contact_s, Threat.WARNING
            if (
                time_s <= CAUTION_SCALE * params.warning_s * time_share
                and miss_m <= CAUTION_SCALE * params.corridor_m
                and clearance_m <= CAUTION_SCALE * params.clearance_m
            ):
                threat = Threat.CAUTION
    return contact_s, threat


def could_be_inside(
    direction: Sequence[float], most_inverse_range: float, path: FlightPath, is_top_cut: bool, params: ThreatParams
) -> bool:
    """Whether a top in this direction, in the path's axes, is in the corridor at the least range that it may have."""
    nearest_m = (1.0 if path.is_metric else _SLOWEST_M_S / path.speed) / most_inverse_range
    ahead, left, up = direction
    if path.is_metric and path.speed < HOVER_M_S:
        return nearest_m < CAUTION_SCALE * params.corridor_m
    bend_rad = path.turn_rad_s * params.warning_s  # a turn's path sweeps these bearings
    aside_rad = abs(math.atan2(left, ahead) - bend_rad / 2) - abs(bend_rad) / 2 - 2 * path.sigma_rad
    below_rad = min(path.climb_rad, 0) - math.asin(up) - 2 * path.sigma_rad
    is_clear_above = not is_top_cut and nearest_m * math.sin(max(below_rad, 0)) > params.clearance_m
    return (
        aside_rad < math.pi / 2
        and nearest_m * math.hypot(ahead, left) * math.sin(aside_rad) <= params.corridor_m
        and not is_clear_above
    )


def _closest_approach(place_m: complex, speed_m_s: float, turn_rad_s: float) -> tuple[float, float]:
    """When, and how close, a steady turn passes a place that is so far ahead and left. NaN for one behind."""
    if place_m.real < 0:
        return math.nan, math.nan
    if abs(turn_rad_s) < 1e-4:
        return place_m.real / speed_m_s, abs(place_m.imag)
    radius_m = speed_m_s / abs(turn_rad_s)
    from_centre_m = radius_m - place_m.imag * math.copysign(1, turn_rad_s)
    return math.atan2(place_m.real, from_centre_m) / abs(turn_rad_s), abs(
        math.hypot(place_m.real, from_centre_m) - radius_m
    )
