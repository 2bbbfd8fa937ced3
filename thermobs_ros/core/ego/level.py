"""Which way is up, and where the ground lies. Both are in the pose's axes."""

import math

import numpy as np

from thermobs_ros.core.ego.ground import fit_ground
from thermobs_ros.core.ego.upright import levelled
from thermobs_ros.core.geometry.rotation import angle_between, unit

_UNKNOWN_RAD, _SEEN_RAD, _GIVEN_RAD = map(math.radians, (25, 3, 1.5))
_WALK_RAD = math.radians(1.5)  # in a second
_STEEPEST_SLOPE_RAD = math.radians(12)
_FLAT_DOUBT = 0.3
_LOST_RAD = math.radians(15)
_STREAMING_HELD_S = 1.1
_DOUBT_GROWTH = 0.1  # a second, while the ground is not seen


class Level:
    def __init__(self, aircraft_up: np.ndarray) -> None:
        self._is_given, self._normal, self._unseen_s = False, aircraft_up, 0.0
        self._start_afresh(aircraft_up)

    def _start_afresh(self, aircraft_up: np.ndarray) -> None:
        self.up, self.sigma_rad, self._lost_rad = aircraft_up, _UNKNOWN_RAD, 0.0
        self.is_streaming = False  # whether the ground is seen to move past
        self._forget_ground()

    def _forget_ground(self) -> None:
        self.ground, self.ground_doubt = np.zeros(3), 1.0

    def update_from_attitude(self, up: np.ndarray | None) -> None:
        """`up` is None without one."""
        self._is_given = up is not None
        if up is not None:
            self.up, self.sigma_rad = up, _GIVEN_RAD

    def distrust(self, aircraft_up: np.ndarray) -> None:
        """Forget what a false attitude said."""
        if self._is_given:
            self.up, self.sigma_rad, self._is_given = aircraft_up, _UNKNOWN_RAD, False

    def lose(self, doubt_rad: float) -> None:
        """The camera may have turned by so much unseen."""
        self._lost_rad += doubt_rad

    def update_from_picture(
        self, rotation: np.ndarray, image: np.ndarray, aircraft_up: np.ndarray, seconds: float, has_parallax: bool
    ) -> None:
        """With no attitude and no ground plane, the lie of the picture's edges and the mount have to do."""
        if self._is_given:
            self._lost_rad = 0.0
            return
        if self._lost_rad > _LOST_RAD:
            self._start_afresh(aircraft_up)
        self.sigma_rad = min(math.hypot(self.sigma_rad, _WALK_RAD * math.sqrt(seconds)), _UNKNOWN_RAD)
        if self.ground_doubt > _FLAT_DOUBT:
            share = (self.sigma_rad / _UNKNOWN_RAD) ** 2
            up = unit(self.up + 0.1 * share * min(seconds, 1) * (aircraft_up - self.up))
            self.up = rotation @ levelled(up @ rotation, image, max(share, 0.3), has_parallax)

    def update_from_depths(
        self,
        rotation: np.ndarray,
        depths: tuple[np.ndarray, np.ndarray, np.ndarray] | None,
        travel: np.ndarray,
        seconds: float,
    ) -> None:
        """`depths` are the corners', or None if they show no parallax."""
        plane, doubt = self.ground, 1.0
        self._unseen_s += seconds
        self.is_streaming &= self._unseen_s < _STREAMING_HELD_S
        if depths:
            most_tilt_rad = _STEEPEST_SLOPE_RAD + 1.5 * self.sigma_rad
            plane, doubt = fit_ground(*depths, self.up @ rotation, most_tilt_rad, self.ground @ rotation)
        self.ground_doubt += _DOUBT_GROWTH * seconds
        if doubt < min(self.ground_doubt + _FLAT_DOUBT, 1):
            self.ground, self.ground_doubt = rotation @ plane, doubt
            normal = -unit(self.ground)
            is_steady, self._normal = angle_between(normal, self._normal) < _STEEPEST_SLOPE_RAD, normal
            is_flat = doubt < _FLAT_DOUBT and abs(normal @ travel) < _STEEPEST_SLOPE_RAD  # or it is a hillside
            if is_flat and is_steady and not self._is_given:
                self._lost_rad = 0.0
                own = self.sigma_rad**2 + max(angle_between(normal, self.up) ** 2 / 9 - self.sigma_rad**2, 0)
                gain = own / (own + (_SEEN_RAD * (1 + doubt / 0.1)) ** 2)
                self.up, self.sigma_rad = unit(self.up + gain * (normal - self.up)), math.sqrt((1 - gain) * own)
            # One plane far from the last, and from level, is more likely waves or traffic.
            if is_steady or angle_between(normal, self.up) < _STEEPEST_SLOPE_RAD:
                self.is_streaming, self._unseen_s = True, 0.0
        elif self.ground_doubt >= 1:
            self._forget_ground()
