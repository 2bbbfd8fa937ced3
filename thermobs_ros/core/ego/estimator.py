"""The camera's own motion, from the picture, with odometry as prior and scale.

As often as the steadiness of the turn demands, corners give the rotation since the last keyframe. A few times a
second, the parallax that has built up gives the direction of travel and the ground plane, and checks the odometry.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from thermobs_ros.core.ego.corners import shrink_of
from thermobs_ros.core.ego.course import Course
from thermobs_ros.core.ego.coverage import Coverage
from thermobs_ros.core.ego.level import Level
from thermobs_ros.core.ego.odometry_check import HOVER_M_S, OdometryCheck
from thermobs_ros.core.ego.parallax import Parallax
from thermobs_ros.core.ego.state import KNOWN_TRAVEL_RAD, Ego, lens_of
from thermobs_ros.core.ego.turn_errors import (
    LONGEST_COAST_S,
    ODOMETRY_DRIFT_RAD_S,
    UNSEEN_DRIFT_RAD_S,
    Coast,
    corner_drift_rad_s,
    guess_sigma_rad,
    is_heading_reset,
    odometry_sigma_rad,
)
from thermobs_ros.core.frame import FrameInfo
from thermobs_ros.core.geometry.calibration import Calibration
from thermobs_ros.core.geometry.rotation import camera_rotation, rotation_by, unit, vector_of

_KEYFRAME_S, _LONGEST_KEYFRAME_S = 0.28, 1.0
_ENOUGH_PARALLAX_PX = 3.0
_SAME_GUESS_PX = 3.0  # in the flow image: corners are followed to the same places from either
_FEWEST_SURVIVORS = 0.6
_FITTING_SHARE = 0.3  # of the corners; those in noise agree on nothing
_NEAREST_CORNER_S = 3.0
_FRESH_ATTITUDE_RAD = math.radians(0.15)
_USABLE_GROUND_DOUBT = 0.5
_NEARING_PER_RAD = 0.25  # a turn brings new things into view, as nearing does
_RATE_MEMORY_S, _RATE_LIFE_S = 0.03, 2.0
_BODY_AHEAD, _BODY_UP = 0, 2


@dataclass(frozen=True)
class _Pose:
    time_s: float
    rotation: np.ndarray
    position: np.ndarray
    said_attitude: np.ndarray | None  # the odometry's, if fresh
    said_position: np.ndarray  # where its velocity alone leads, in the pose's axes


class EgoEstimator:
    def __init__(self) -> None:
        self._epoch: int | None = None

    def _start(self, info: FrameInfo, mount: np.ndarray) -> None:
        self._epoch = info.epoch
        self._parallax, self._odometry, self._coverage = Parallax(), OdometryCheck(), Coverage()
        self._course, self._level = Course(mount[_BODY_AHEAD].copy()), Level(mount[_BODY_UP].copy())
        self._pose = self._seen = _Pose(info.time_s, np.eye(3), np.zeros(3), None, np.zeros(3))
        self._key: _Pose | None = None
        self._rate_rad_s, self._drift_rad = np.zeros(3), 0.0
        self._drift_rad_s, self._coast = UNSEEN_DRIFT_RAD_S, Coast()
        self._velocities = np.zeros((2, 3))  # ours and the odometry's

    def is_measure_due(self, info: FrameInfo) -> bool:
        """Whether the pose can no longer be carried on without measuring it in the picture."""
        return info.epoch != self._epoch or info.time_s - self._seen.time_s + info.period_s / 2 >= self._coast.seconds

    @property
    def has_jolted(self) -> bool:
        """Whether the last measurement moved the pose too far for tracks to be carried by it."""
        return self._coast.has_jolted

    @property
    def nearness_hz(self) -> float:
        """How fast the scene changes, as a share of its distance. Infinite while the camera's motion is unknown."""
        is_known = self._epoch is not None and self._coast.seconds > 0
        if not is_known:
            return math.inf
        return self._course.speed * self._parallax.typical_inverse_depth + _NEARING_PER_RAD * math.hypot(
            *self._rate_rad_s
        )

    def step(self, info: FrameInfo, image: np.ndarray) -> tuple[FrameInfo, Ego]:
        """`image` is the frame's flow image, or empty. `info` comes back with its odometry vetted."""
        lens = lens_of(info)
        mount = camera_rotation(*lens.mount_rad)
        if info.epoch != self._epoch:
            self._start(info, mount)
        before, odometry, course, level = self._pose, self._odometry, self._course, self._level
        odometry.read(info, mount)
        if (scale := course.take_speed(odometry.speed_m_s)) != 1:
            self._parallax.rescale(scale)
            level.ground, self._key = level.ground / scale, None
        travel, travel_sigma_rad, is_aided = self._predict(info)
        if image.size and self._key:
            self._drift_rad_s = self._measure(self._key, image, lens, is_aided, travel_sigma_rad)
        elif info.time_s - self._seen.time_s > LONGEST_COAST_S + info.period_s:
            self._drift_rad_s = UNSEEN_DRIFT_RAD_S
        self._drift_rad += min(self._drift_rad_s, ODOMETRY_DRIFT_RAD_S if is_aided else math.inf) * (
            info.time_s - before.time_s
        )
        if self._drift_rad_s == UNSEEN_DRIFT_RAD_S and not is_aided:
            level.lose((UNSEEN_DRIFT_RAD_S + math.hypot(*self._rate_rad_s) / 2) * (info.time_s - before.time_s))
        rotation = self._pose.rotation
        attitude = odometry.align(rotation)
        if not odometry.turns_agree:
            level.distrust(rotation @ mount[_BODY_UP])
        level.update_from_attitude(rotation @ attitude[2] if attitude is not None and odometry.turns_agree else None)
        if image.size:
            self._remember_rate()
            if self._key is None or self._is_keyframe_due(self._key):
                self._renew_keyframe(image, lens, mount)
        travel, ground = travel @ rotation, level.ground @ rotation
        info = odometry.vetted(info, attitude, mount, travel)
        if travel_sigma_rad < KNOWN_TRAVEL_RAD and info.calibration:
            info = replace(info, travel=tuple((mount @ travel).tolist()))
        ego = Ego(
            rotation=rotation,
            position=self._pose.position,
            travel=travel,
            travel_sigma_rad=travel_sigma_rad,
            speed=course.speed,
            is_metric=course.is_metric,
            up=level.up @ rotation,
            up_sigma_rad=level.sigma_rad,
            ground=ground,
            ground_doubt=level.ground_doubt,
            is_ground_streaming=level.is_streaming and level.ground_doubt < _USABLE_GROUND_DOUBT,
            typical_inverse_depth=self._parallax.typical_inverse_depth,
            drift_rad=self._drift_rad,
            leg=course.leg,
        )
        return self._coverage.step(info, ego), ego

    def _predict(self, info: FrameInfo) -> tuple[np.ndarray, float, bool]:
        """Move the pose on. Returns the direction of travel, its sigma, and whether odometry gave the turn."""
        before, odometry, course = self._pose, self._odometry, self._course
        gap_s = info.time_s - before.time_s
        if before.time_s - self._seen.time_s > _RATE_LIFE_S:
            self._rate_rad_s = np.zeros(3)
        said_attitude = odometry.attitude if odometry.attitude_sigma_rad < _FRESH_ATTITUDE_RAD else None
        said_turn = _turn_between(before.said_attitude, said_attitude) if odometry.turns_agree else None
        expected_turn = self._turn_over(gap_s)
        if said_turn is not None and is_heading_reset(math.hypot(*vector_of(expected_turn.T @ said_turn)), gap_s):
            said_turn, self._key = None, self._key and replace(self._key, said_attitude=None)
        rotation = before.rotation @ (expected_turn if said_turn is None else said_turn)
        travel, sigma_rad, said_velocity = course.direction, course.sigma_rad, np.zeros(3)
        if info.own_motion:
            said_velocity = odometry.in_pose_axes(np.array(info.own_motion.velocity_m_s), rotation)
            if course.speed < HOVER_M_S:
                travel, sigma_rad = unit(said_velocity) if course.speed else travel, 2 * KNOWN_TRAVEL_RAD
            elif corrected := odometry.corrected(unit(said_velocity) @ rotation):
                travel, sigma_rad = rotation @ corrected[0], corrected[1]
        velocities = np.array([travel * course.speed, said_velocity])
        steps = (velocities + self._velocities) * (gap_s / 2)
        self._velocities = velocities
        self._pose = _Pose(
            info.time_s, rotation, before.position + steps[0], said_attitude, before.said_position + steps[1]
        )
        return travel, sigma_rad, said_turn is not None

    def _measure(
        self, key: _Pose, image: np.ndarray, lens: Calibration, is_aided: bool, travel_sigma_rad: float
    ) -> float:
        """Correct the rotation by the corners. Returns how fast its error grows."""
        seen, pose, shrink = self._seen, self._pose, shrink_of(lens.size_px, image)
        gap_s, age_s = pose.time_s - seen.time_s, pose.time_s - key.time_s
        turned_rad = math.hypot(*vector_of(key.rotation.T @ pose.rotation))
        guesses = [(pose.rotation, odometry_sigma_rad(turned_rad, age_s) if is_aided else guess_sigma_rad(gap_s))]
        if is_aided:  # odometry may be wrong altogether
            guesses.append((seen.rotation @ self._turn_over(gap_s), guess_sigma_rad(gap_s)))
        chord, step = (pose.position - key.position) @ key.rotation, (pose.position - seen.position) @ seen.rotation
        best, followed = None, None
        for rotation, sigma_rad in guesses:
            apart_px = math.hypot(*vector_of(pose.rotation.T @ rotation)) * lens.intrinsics_px[0] / shrink
            if followed is None or apart_px > _SAME_GUESS_PX:
                followed = self._parallax.follow(image, lens, shrink, seen.rotation.T @ rotation, step)
            fit = self._parallax.fit(followed.copy(), key.rotation.T @ rotation, chord, (sigma_rad, travel_sigma_rad))
            best = fit if best is None or fit.fitting_share > best.fitting_share + _FITTING_SHARE else best
            if best.fitting_share > 1 - _FITTING_SHARE:
                break
        assert best
        if best.fitting_share < _FITTING_SHARE:
            self._parallax.accept(image, best.corners[:0])
            self._rate_rad_s *= math.exp(-gap_s)
            self._coast.lose_corners(is_aided)
            return UNSEEN_DRIFT_RAD_S
        self._parallax.accept(image, best.corners)
        self._pose = replace(pose, rotation=rotation_by(vector_of(key.rotation @ best.turn)))  # or rounding grows
        off_px = math.hypot(*vector_of(pose.rotation.T @ self._pose.rotation)[:2]) * lens.intrinsics_px[0]
        self._coast.learn(off_px, gap_s, turned_rad / age_s, is_aided or bool(self._rate_rad_s.any()))
        return corner_drift_rad_s(best.sigma_rad, turned_rad / age_s)

    def _turn_over(self, gap_s: float) -> np.ndarray:
        """The turn as it was. No turn goes on for ever unseen."""
        return rotation_by(self._rate_rad_s * min(gap_s, _RATE_LIFE_S))

    def _remember_rate(self) -> None:
        if (gap_s := self._pose.time_s - self._seen.time_s) > 0:
            rate_rad_s = vector_of(self._seen.rotation.T @ self._pose.rotation) / gap_s
            gain = gap_s / (gap_s + _RATE_MEMORY_S) if self._rate_rad_s.any() else 1
            self._rate_rad_s += (rate_rad_s - self._rate_rad_s) * gain
        self._seen = self._pose

    def _is_keyframe_due(self, key: _Pose) -> bool:
        age_s, parallax = self._pose.time_s - key.time_s, self._parallax
        if age_s < _KEYFRAME_S:
            return parallax.surviving_share < _FEWEST_SURVIVORS and age_s > _KEYFRAME_S / 3
        is_worn = parallax.surviving_share < 1 - _FITTING_SHARE
        return is_worn or age_s >= _LONGEST_KEYFRAME_S or parallax.parallax_px >= _ENOUGH_PARALLAX_PX

    def _renew_keyframe(self, image: np.ndarray, lens: Calibration, mount: np.ndarray) -> None:
        key, pose, course, level = self._key or self._pose, self._pose, self._course, self._level
        age_s, turn = pose.time_s - key.time_s, key.rotation.T @ pose.rotation
        course.age(age_s, math.hypot(*vector_of(turn)), pose.rotation @ mount[_BODY_AHEAD])
        chord, said_chord = pose.position - key.position, pose.said_position - key.said_position
        is_said_moving = course.is_metric and course.speed >= HOVER_M_S and age_s > 0
        said_travel = unit(said_chord) @ key.rotation if is_said_moving else None
        start = unit(chord if chord.any() else course.direction) @ key.rotation
        said_turn = _turn_between(key.said_attitude, pose.said_attitude)
        heading = self._parallax.heading(turn, said_turn, start, math.hypot(*chord)) if age_s else None
        self._odometry.age(age_s)
        if heading:
            self._odometry.compare(heading, said_turn, said_travel, age_s)
            direction = None if heading.travel is None else key.rotation @ heading.travel
            course.observe(direction, heading.travel_sigma_rad, heading.speed_ratio)
        has_parallax = (
            heading
            and heading.travel is not None
            and (self._odometry.is_leading or course.sigma_rad < KNOWN_TRAVEL_RAD)
        )
        if heading and has_parallax and not self._odometry.is_leading:
            self._parallax.adopt(heading, math.hypot(*chord))
        level.update_from_depths(
            pose.rotation, self._parallax.depths() if has_parallax else None, course.direction, age_s
        )
        level.update_from_picture(
            pose.rotation,
            image,
            pose.rotation @ mount[_BODY_UP],
            age_s,
            heading is not None and heading.travel is not None,
        )
        spread = 1 / (_NEAREST_CORNER_S * max(course.speed, HOVER_M_S))
        self._parallax.start_keyframe(image, lens, shrink_of(lens.size_px, image), level.ground @ pose.rotation, spread)
        self._key = pose


def _turn_between(before: np.ndarray | None, after: np.ndarray | None) -> np.ndarray | None:
    return None if before is None or after is None else before.T @ after
