"""One obstacle in the map, and as it lies from the aircraft. Level places and directions are x + iy."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from thermobs_ros.core.fuse.corridor import threat_at
from thermobs_ros.core.fuse.obstacle import Obstacle, Threat
from thermobs_ros.core.fuse.params import ThreatParams
from thermobs_ros.core.geometry.odometry import OwnMotion

WIRE = "wire"
_WIRE_SHARES = np.linspace(0, 1, 17)
_LEVEL, _ENDS = np.array([1.0, 1, 0]), np.array([0.0, 1])
_SLIGHT_DRIFT_M = 1.0


@dataclass(frozen=True, eq=False)
class Landmark:
    id: int
    kind: str
    points_m: np.ndarray  # in the odometry's frame, (n, 3): the top and the base, or along a wire
    sigma_m: float  # along the line of sight, when it was placed
    sight_rad: float  # that line's direction, from x towards y
    drift_m: float  # the odometry's total when it was placed
    is_top_cut: bool  # it may be taller than it was ever seen to be
    is_inferred: bool = False

    @cached_property
    def top_m(self) -> tuple[float, ...]:
        return tuple(max(self.points_m.tolist(), key=lambda point_m: point_m[2]))

    @cached_property
    def _places_m(self) -> np.ndarray:
        return level(self.points_m)

    @cached_property
    def centre_m(self) -> complex:
        """With `radius_m`, a circle round it."""
        return complex(self._places_m.mean()) if self.kind == WIRE else complex(*self.top_m[:2])

    @cached_property
    def radius_m(self) -> float:
        return float(np.abs(self._places_m - self.centre_m).max()) if self.kind == WIRE else 0.0

    def sigma_at_m(self, drift_m: float) -> float:
        """Its doubt, once the odometry's total drift has grown to this."""
        return math.hypot(self.sigma_m, drift_m - self.drift_m)

    def threat_from(
        self, point_m: Sequence[float], motion: OwnMotion, drift_m: float, params: ThreatParams
    ) -> tuple[float, Threat]:
        """The time to pass this point of it, and its threat. A span that was never seen is at most a caution."""
        to_point_m = [one - own for one, own in zip(point_m, motion.position_m, strict=True)]
        if (drifted_m := drift_m - self.drift_m) > _SLIGHT_DRIFT_M:  # unlike a vague range, it may be to the side
            params = replace(params, corridor_m=params.corridor_m + drifted_m)
        time_s, threat = threat_at(to_point_m, self.sigma_at_m(drift_m), motion, self.is_top_cut, params)
        return time_s, min(threat, Threat.CAUTION) if self.is_inferred else threat

    def point_towards_m(self, origin_m: complex, direction: complex) -> tuple[float, ...]:
        """The top. For a wire: where a level ray passes under it or nearest, or with no direction its nearest point."""
        if self.kind != WIRE:
            return self.top_m
        offsets_m = self._places_m - origin_m
        if direction:
            offsets_m = offsets_m * direction.conjugate() / abs(direction)  # ahead, and left
            offsets_m.real = np.minimum(offsets_m.real, 0) + 1e-3 * offsets_m.real  # of two crossings, the nearer
        starts_m, legs_m = offsets_m[:-1], offsets_m[1:] - offsets_m[:-1] + 1e-9
        shares = np.minimum(np.maximum(-(starts_m / legs_m).real, 0), 1)
        leg = np.abs(starts_m + shares * legs_m).argmin()
        return tuple((self.points_m[leg] + shares[leg] * (self.points_m[leg + 1] - self.points_m[leg])).tolist())


class Remembered(NamedTuple):
    """A mapped obstacle that no camera sees now. With no odometry, `own_motion` is None and the rest is NaN."""

    landmark: Landmark
    position_m: tuple[float, ...]  # in the odometry's frame: the top, or a wire's point nearest the flight path
    range_sigma_m: float
    own_motion: OwnMotion | None = None
    range_m: float = math.nan
    azimuth_rad: float = math.nan
    elevation_rad: float = math.nan
    time_to_contact_s: float = math.nan
    threat: Threat = Threat.NONE

    @property
    def id(self) -> int:
        return self.landmark.id

    @property
    def kind(self) -> str:
        return self.landmark.kind

    def points_m(self) -> np.ndarray:
        """The landmark's points in the aircraft frame, (n, 3)."""
        if self.own_motion is None:
            return np.full_like(self.landmark.points_m, np.nan)
        return in_body_m(self.landmark.points_m, self.own_motion)


def level(points: np.ndarray) -> np.ndarray:
    return points[..., 0] + 1j * points[..., 1]


def in_body_m(points_m: np.ndarray, motion: OwnMotion) -> np.ndarray:
    return (points_m - motion.position_m) @ motion.world_from_body


def in_world_m(points_m: np.ndarray, motion: OwnMotion) -> np.ndarray:
    return points_m @ motion.world_from_body.T + motion.position_m


def placed_ends_m(obstacle: Obstacle, motion: OwnMotion) -> tuple[list[float], list[float]]:
    """A ranged obstacle's top in the odometry's frame, and its base straight below."""
    top, base = (obstacle.view.ends @ motion.world_from_body.T).tolist()
    top_m = [own + obstacle.range_m * one for own, one in zip(motion.position_m, top, strict=True)]
    base_slope = base[2] / max(math.hypot(*base[:2]), 0.03)
    return top_m, [*top_m[:2], motion.position_m[2] + base_slope * obstacle.range_m * math.hypot(*top[:2])]


def extended_span_m(new_m: np.ndarray, old_m: np.ndarray | None) -> np.ndarray:
    """A wire's stretch in view shrinks on the way in, so what is known beyond its ends is kept, joined to them."""
    points_m = new_m
    if old_m is not None:
        chord_m = (new_m[-1] - new_m[0]) * _LEVEL
        shares = (old_m - new_m[0]) @ chord_m / (chord_m @ chord_m or 1.0)
        order = shares.argsort()
        old_m, shares = old_m[order], shares[order]
        first_m, last_m = _interpolated(_ENDS, shares, old_m)
        before_m, beyond_m = old_m[: shares.searchsorted(0)], old_m[shares.searchsorted(1, "right") :]
        points_m = np.concatenate([before_m + (new_m[0] - first_m), new_m, beyond_m + (new_m[-1] - last_m)])
    legs_m, along_m = points_m[1:] - points_m[:-1], np.zeros(len(points_m))
    np.hypot(legs_m[:, 0], legs_m[:, 1]).cumsum(out=along_m[1:])
    return _interpolated(_WIRE_SHARES * along_m[-1], along_m, points_m)


def _interpolated(wanted: np.ndarray, known: np.ndarray, points_m: np.ndarray) -> np.ndarray:
    return np.array([np.interp(wanted, known, axis) for axis in points_m.T]).T
