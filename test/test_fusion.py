"""Fusion alone, on one frame's real detections, given as if from several cameras."""

import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from flights import PERIOD_NS, frames_of, networks
from sightings import motion_at

from thermobs_ros.core.fuse.fusion import Fusion
from thermobs_ros.core.fuse.obstacle import Threat
from thermobs_ros.core.geometry.camera import Camera
from thermobs_ros.core.geometry.odometry import OdometrySample
from thermobs_ros.core.map.landmark import Landmark
from thermobs_ros.core.params import Config
from thermobs_ros.core.pipeline import CONFIRMED, Pipeline
from thermobs_ros.core.status import Reason, Status, labels_of


@pytest.fixture(scope="module")
def seen():
    """Makes the detections of two masts, from any camera and time."""
    pipeline = Pipeline(Config(), networks(), Camera(hfov_deg=40))
    for index, pixels in enumerate(frames_of()):
        pipeline.step(pixels, index * PERIOD_NS)
    detections = pipeline.sent[CONFIRMED]

    def make(camera, time_s=0.0, *reasons, **changes):
        changes |= {"camera": camera, "stamp_ns": round(time_s * 1e9), "reasons": frozenset(reasons)}
        return replace(detections, info=replace(detections.info, **changes))

    return make


def both(seen, left=(), right=()):
    fusion = Fusion(Config(), ["left", "right"], first_id=10)
    fusion.step(seen("left", 0, *left), 0)
    return fusion, fusion.step(seen("right", 0, *right), 0)


def test_fusion_does_without_the_compiler(seen):
    code = """import pickle, sys
from thermobs_ros.core.fuse.fusion import Config, Fusion
assert Fusion(Config(), ["front"]).step(pickle.load(sys.stdin.buffer), 0).obstacles and "numba" not in sys.modules"""
    assert subprocess.run([sys.executable, "-c", code], input=pickle.dumps(seen("front"))).returncode == 0


def test_sightings_from_two_cameras_are_one_obstacle_each(seen):
    _, report = both(seen)
    assert [(one.id, set(one.lines)) for one in report.obstacles] == [(10, {"left", "right"}), (11, {"left", "right"})]


@pytest.mark.parametrize(("is_coasting", "ids"), [(True, [10, 11]), (False, [10, 11, 12, 13])])
def test_only_a_fresh_sighting_parts_what_two_cameras_saw_as_one(seen, is_coasting, ids):
    fusion, _ = both(seen)
    detections = seen("right", 0.5)
    lines = detections.lines + np.float32([30, 0, 30, 0, 0, 0, 0, 0])
    fusion.step(seen("left", 0.5), 0.5)
    report = fusion.step(replace(detections, lines=lines, is_coasting=np.full(2, is_coasting)), 0.5)
    assert [one.id for one in report.obstacles] == ids


def test_camera_with_no_mount_is_never_merged_and_its_obstacles_are_never_harmless(seen):
    fusion = Fusion(Config(), ["left", "right"])
    askew = replace(seen("left").info.calibration, mount_rad=(1.0, 0.0, 0.0))
    fusion.step(seen("left", calibration=askew), 0)
    report = fusion.step(seen("right", 0, Reason.MOUNT_UNKNOWN, calibration=askew), 0)
    assert [list(one.lines) for one in report.obstacles] == [["left"], ["left"], ["right"], ["right"]]
    assert all(one.threat >= Threat.CAUTION for one in report.obstacles[2:])


@pytest.mark.parametrize(
    ("left", "right", "status", "reasons"),
    [
        ([Reason.PATH_OUT_OF_VIEW], [], Status.OK, []),
        ([Reason.PATH_OUT_OF_VIEW], [Reason.PATH_OUT_OF_VIEW], Status.DEGRADED, ["path_out_of_view"]),
        ([Reason.PATH_OUT_OF_VIEW], [Reason.FLAT], Status.DEGRADED, ["flat", "path_out_of_view", "camera_lost"]),
        ([], [Reason.FLAT], Status.DEGRADED, ["flat", "camera_lost"]),
        ([Reason.FROZEN], [Reason.FLAT], Status.BLIND, ["frozen", "flat"]),
    ],
)
def test_status_is_that_of_the_cameras_that_see(seen, left, right, status, reasons):
    _, report = both(seen, left, right)
    assert (report.status, labels_of(report.reasons)) == (status, reasons)


def test_silence_is_blindness_and_ids_outlast_it(seen):
    fusion, before = both(seen)
    assert (fusion.report(0.1).status, fusion.report(0.2).status, fusion.report(0.2).obstacles) == (
        Status.OK,
        Status.BLIND,
        [],
    )
    assert [one.id for one in fusion.step(seen("left", 1), 1).obstacles] == [one.id for one in before.obstacles]


def test_new_epoch_or_reset_never_reuses_an_id(seen):
    fusion = Fusion(Config(), ["front"])
    ids = [one.id for epoch in (0, 1) for one in fusion.step(seen("front", epoch=epoch), 0).obstacles]
    fusion.reset()
    assert ids + [one.id for one in fusion.step(seen("front"), 0).obstacles] == [1, 2, 3, 4, 5, 6]


@pytest.fixture
def mapped(seen):
    """It has flown for a second at 20 m/s, with mast 99 in its map, 200 m to the left."""
    fusion = Fusion(Config(), ["front"])
    for step in range(11):
        fusion.step(seen("front", step / 10, own_motion=motion_at(2.0 * step, speed_m_s=20)), step / 10)
    points_m = np.array([[0.0, 200, 40], [0, 200, 0]])
    fusion.map._store.put(Landmark(99, "vertical", points_m, 2, 0, 0, False), 99).evidence_s = 4
    return fusion


@pytest.mark.parametrize("reason", [Reason.ODOMETRY_DISAGREES, Reason.MOUNT_DISAGREES])
def test_map_is_cleared_aloud_when_what_placed_it_proves_wrong(seen, mapped, reason):
    report = mapped.step(seen("front", 1.1, reason), 1.1)
    assert (report.remembered, Reason.MAP_CLEARED in report.reasons) == ([], True)
    assert report.alert.notice == "Obstacle map lost"
    assert mapped.step(seen("front", 7), 7).status == Status.OK


def test_odometry_alone_keeps_the_map_in_use_while_no_frames_come(mapped):
    for step in range(12, 101):
        sample = OdometrySample(step * 10**8, (2.0 * step, 0, 25), (0, 0, 0, 1), (20, 0, 0))
        mapped.follow_odometry(sample, step / 10)
    report = mapped.report(10)
    assert report.status == Status.BLIND
    assert {one.id: one.range_m for one in report.remembered}[99] == pytest.approx(283.2, abs=0.1)
