"""Flights without pixels, for the map and the alert: obstacles go in as a perfect camera would list them."""

import math
from dataclasses import replace

import numpy as np

from thermobs_ros.core.alert.alerter import Alerter
from thermobs_ros.core.frame import FrameInfo
from thermobs_ros.core.fuse.corridor import threat_at
from thermobs_ros.core.fuse.obstacle import Obstacle, Threat, View
from thermobs_ros.core.fuse.report import Report
from thermobs_ros.core.geometry.calibration import from_hfov
from thermobs_ros.core.geometry.odometry import OwnMotion
from thermobs_ros.core.geometry.rotation import bearing_of
from thermobs_ros.core.map.landmark import in_body_m
from thermobs_ros.core.map.obstacle_map import ObstacleMap
from thermobs_ros.core.params import Config
from thermobs_ros.core.status import status_of

STEP_S, SIZE_PX = 0.1, (640, 512)
LENS = from_hfov(40, SIZE_PX)


def motion_at(x_m, y_m=0.0, heading_deg=0.0, speed_m_s=0.0, z_m=25.0):
    """It flies where it points. The heading is positive left."""
    heading = math.radians(heading_deg)
    velocity = (speed_m_s * math.cos(heading), speed_m_s * math.sin(heading), 0.0)
    return OwnMotion((x_m, y_m, z_m), (0, 0, math.sin(heading / 2), math.cos(heading / 2)), velocity, 0.0)


def mast(number, top_m, motion, is_ranged=True, is_top_cut=False, kind="vertical"):
    ends_m = in_body_m(np.array([top_m, (*top_m[:2], 0)], float), motion)
    range_m, line = float(np.linalg.norm(ends_m[0])), np.array([*LENS.pixels_at(ends_m).ravel(), 1, 50, 9], np.float32)
    view = View("front", 0.0, ends_m / np.linalg.norm(ends_m, axis=1, keepdims=True), is_top_cut, False, motion, True)
    angles = map(float, bearing_of(ends_m[0]))
    seen = Obstacle(number, kind, 1.0, *angles, 0.001, 0.1, False, {"front": line}, view, threat=Threat.NONE)
    if not is_ranged:
        return seen
    time_s, threat = threat_at(np.subtract(top_m, motion.position_m), 0.03 * range_m, motion, False, Config().threat)
    return seen._replace(range_m=range_m, range_sigma_m=0.03 * range_m, time_to_contact_s=time_s, threat=threat)


def wire(number, x_m, z_m, motion, half_m=100):
    """Across the x axis."""
    span_m = in_body_m(np.linspace((x_m, -half_m, z_m), (x_m, half_m, z_m), 5), motion)
    points_px = LENS.pixels_at(span_m)
    seen = mast(number, (x_m, 0, z_m), motion, kind="wire")
    line = np.array([*points_px[0], *points_px[-1], 1, 50, 9], np.float32)
    return seen._replace(span_m=span_m, polylines={"front": points_px}, lines={"front": line})


class Cockpit:
    def __init__(self, **settings):
        config = Config()
        config.update({name.replace("__", "."): value for name, value in settings.items()})
        self.map = ObstacleMap(config.map, config.threat)
        self._alerter, self.now_s = Alerter(config.alert, config.threat, self.map.landmark), 0.0
        self.reports, self.info = [], None

    def step(self, motion, *obstacles, reasons=()):
        self.now_s += STEP_S
        reasons, stamp_ns = frozenset(reasons), round(self.now_s * 1e9)
        self.info = FrameInfo(
            "front", 0, len(self.reports), stamp_ns, self.now_s, STEP_S, SIZE_PX, 1, True, reasons, LENS, motion
        )
        if motion:
            self.map.follow(motion, self.now_s, self.now_s)
        obstacles = [one._replace(view=one.view._replace(stamp_s=self.now_s)) for one in obstacles]
        listed = self.map.step(obstacles, [self.info], self.now_s)
        report = Report(stamp_ns, status_of(reasons), reasons, *listed, own_motion=self.map.pose.at(self.now_s)[0])
        self.reports.append(replace(report, alert=self._alerter.step(report, self.now_s)))
        return self.reports[-1]

    def hold(self, seconds, motion, *obstacles, reasons=()):
        return [self.step(motion, *obstacles, reasons=reasons) for _ in range(round(seconds / STEP_S))][-1]

    def fly(self, from_m, to_m, sees=lambda motion: (), speed_m_s=50.0, reasons=()):
        """Along the x axis."""
        for x_m in np.arange(from_m, to_m, speed_m_s * STEP_S).tolist():
            self.step(motion := motion_at(x_m, speed_m_s=speed_m_s), *sees(motion), reasons=reasons)
        return self.reports[-1]

    def turn(self, x_m, from_deg, to_deg):
        """In a hover, at 40 degrees a second, seeing nothing."""
        for heading_deg in np.linspace(from_deg, to_deg, abs(to_deg - from_deg) // 4 + 1).tolist():
            self.step(motion_at(x_m, heading_deg=heading_deg))
        return self.reports[-1]
