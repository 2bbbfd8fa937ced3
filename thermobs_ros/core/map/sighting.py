"""An obstacle in view, set against the map: is it this landmark, where does it put it, and what does it learn."""

import cmath
import math

import numpy as np

from thermobs_ros.core.frame import FrameInfo
from thermobs_ros.core.fuse.obstacle import Obstacle
from thermobs_ros.core.fuse.params import ThreatParams
from thermobs_ros.core.geometry.odometry import OwnMotion
from thermobs_ros.core.map.landmark import WIRE, Landmark, extended_span_m, in_body_m, in_world_m, placed_ends_m
from thermobs_ros.core.status import Reason

_GATE_SIGMAS = 3.5
_BEARING_SIGMA_RAD = math.radians(0.4)  # of the attitude and the mount
_ACROSS_SHARE = 0.15  # a landmark's doubt across the line of sight, of that along it
_LEAST_SIGMA_M = 0.7
_TOP_SHARE = 0.15  # of the height: a faint top is found now higher, now lower
_VAGUEST_BEARING_RAD = math.radians(4)  # a vaguer landmark is not recognised by its bearing alone
_VAGUEST_RANGE_SHARE = 0.25
_PLAIN_LENGTH_PX, _PLAIN_MARGIN_PX = 25.0, 12.0
_ALONG = np.linspace(0, 1, 9)[:, None]
_HARMLESS_REASONS = frozenset({Reason.PATH_OUT_OF_VIEW, Reason.FRAMES_LOST})


class Sighting:
    def __init__(self, obstacle: Obstacle, motion: OwnMotion) -> None:
        self.obstacle, self._motion = obstacle, motion
        x, y, z = motion.world_from_body.dot(obstacle.view.ends[0]).tolist()
        self._level = max(math.hypot(x, y), 1e-3)
        self.origin_m, self.direction = complex(*motion.position_m[:2]), complex(x, y) / self._level or 1
        self._slope, self.distance_m = z / self._level, obstacle.range_m * self._level
        self.is_ranged = obstacle.range_sigma_m <= _VAGUEST_RANGE_SHARE * obstacle.range_m and (
            obstacle.kind != WIRE or obstacle.span_m is not None
        )

    def mismatch(self, landmark: Landmark, drift_m: float) -> float:
        """Up to 1 for a landmark that this may be."""
        obstacle, top_m = self.obstacle, landmark.point_towards_m(self.origin_m, self.direction)
        offset_m = (complex(*top_m[:2]) - self.origin_m) / self.direction  # ahead, and left
        if offset_m.real <= 0 or (landmark.kind == WIRE) != (obstacle.kind == WIRE):
            return math.inf
        skew_rad = cmath.phase(self.direction) - landmark.sight_rad
        common_m = math.hypot(_LEAST_SIGMA_M, drift_m - landmark.drift_m, _BEARING_SIGMA_RAD * offset_m.real)
        common_m = math.hypot(common_m, _ACROSS_SHARE * landmark.sigma_m)
        across_m = math.hypot(common_m, landmark.sigma_m * math.sin(skew_rad))
        along_m = math.hypot(common_m, landmark.sigma_m * math.cos(skew_rad))
        if not self.is_ranged and across_m > _VAGUEST_BEARING_RAD * offset_m.real:
            return math.inf
        over_m = self._motion.position_m[2] + self._slope * offset_m.real - top_m[2]
        if landmark.is_top_cut if over_m > 0 else obstacle.view.is_top_cut:
            over_m = 0.0
        height_m = 0.0 if landmark.kind == WIRE else top_m[2] - landmark.points_m[1, 2]
        up_m = math.hypot(common_m, along_m * self._slope, _TOP_SHARE * height_m)
        beyond = (self.distance_m - offset_m.real) / math.hypot(along_m, obstacle.range_sigma_m)
        return math.hypot(offset_m.imag / across_m, over_m / up_m, 0 if math.isnan(beyond) else beyond) / _GATE_SIGMAS

    def placed(self, number: int, drift_m: float, old: Landmark | None) -> Landmark:
        """What the frame's edges hide now is kept from `old`."""
        obstacle, view = self.obstacle, self.obstacle.view
        is_top_cut = view.is_top_cut and obstacle.kind != WIRE
        if obstacle.span_m is not None:
            points_m = in_world_m(obstacle.span_m, self._motion)
            points_m = extended_span_m(points_m, old.points_m if old else None)
        else:
            points_m = np.array(placed_ends_m(obstacle, self._motion))
            if old and is_top_cut and old.top_m[2] >= points_m[0, 2]:
                points_m[0, 2], is_top_cut = old.top_m[2], old.is_top_cut
            if old and view.is_base_cut:
                points_m[1, 2] = min(points_m[1, 2], old.points_m[1, 2])
        sigma_m, sight_rad = obstacle.range_sigma_m, cmath.phase(self.direction)
        return Landmark(number, obstacle.kind, points_m, sigma_m, sight_rad, drift_m, is_top_cut, obstacle.is_inferred)

    def ranged_by(self, landmark: Landmark, drift_m: float, params: ThreatParams) -> Obstacle:
        """The obstacle at the landmark's range. That may raise its threat, and never lowers it."""
        obstacle, motion, sigma_m = self.obstacle, self._motion, landmark.sigma_at_m(drift_m)
        top_m = landmark.point_towards_m(self.origin_m, self.direction)
        time_s, threat = landmark.threat_from(top_m, motion, drift_m, params)
        return obstacle._replace(
            range_m=abs(complex(*top_m[:2]) - self.origin_m) / self._level,
            range_sigma_m=sigma_m,
            time_to_contact_s=time_s,
            threat=max(threat, obstacle.threat),
            span_m=in_body_m(landmark.points_m, motion) if landmark.kind == WIRE else None,
        )


def level_axis(info: FrameInfo) -> complex | None:
    """Where a healthy camera looks. None for one in whose picture an obstacle may well be missed."""
    if not (info.is_fresh and info.calibration and info.own_motion and info.reasons <= _HARMLESS_REASONS):
        return None
    x, y, _ = (info.own_motion.world_from_body @ info.calibration.body_from_optical[:, 2]).tolist()
    return cmath.rect(1, math.atan2(y, x))


def is_in_plain_view(landmark: Landmark, info: FrameInfo) -> bool:
    """Whether enough of it lies in the picture that it should be listed."""
    assert info.calibration and info.own_motion
    points_m = landmark.points_m
    if landmark.kind != WIRE:
        points_m = points_m[0] + _ALONG * (points_m[1] - points_m[0])
    pixels = info.calibration.pixels_at(in_body_m(points_m, info.own_motion))
    inside = pixels[((pixels > _PLAIN_MARGIN_PX) & (pixels + _PLAIN_MARGIN_PX < info.size_px)).all(axis=1)]
    return len(inside) > 1 and math.dist(inside[0], inside[-1]) >= _PLAIN_LENGTH_PX
