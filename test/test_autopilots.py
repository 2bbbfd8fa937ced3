"""The scan, as the two autopilots act on it, and the point cloud."""

import math

import numpy as np
import pytest
from autopilots import ArduPilot, Px4
from hypothesis import given
from hypothesis import strategies as st
from transforms import quaternion_of

from thermobs_ros.core.frame import FrameInfo
from thermobs_ros.core.fuse.obstacle import Obstacle, View
from thermobs_ros.core.fuse.report import Report
from thermobs_ros.core.geometry.calibration import from_hfov
from thermobs_ros.core.geometry.odometry import OwnMotion
from thermobs_ros.core.geometry.rotation import bearing_of, camera_rotation, direction_of
from thermobs_ros.core.map.landmark import Landmark, Remembered
from thermobs_ros.core.params import Config
from thermobs_ros.core.scan.points import cloud_m
from thermobs_ros.core.scan.sectors import FURTHEST_M, NEAREST_M, scan_m
from thermobs_ros.core.status import Reason, status_of


def flying(velocity_m_s=(10, 0, 0), attitude_deg=(0, 0, 0)):
    attitude = camera_rotation(*np.radians(attitude_deg)) @ camera_rotation(0, 0, 0).T
    return OwnMotion((0, 0, 0), tuple(quaternion_of(attitude)), velocity_m_s, 0)


LEVEL = flying()


def ends_of(azimuth_deg, distance_m, top_m):
    place = distance_m * direction_of(math.radians(azimuth_deg), 0)
    return np.array([place + (0, 0, top_m), place + (0, 0, top_m - 30)])


def mast(azimuth_deg, distance_m, top_m=10, own_motion=LEVEL, **changes):
    ends_m = ends_of(azimuth_deg, distance_m, top_m) @ own_motion.world_from_body
    ranges_m = np.linalg.norm(ends_m, axis=1)
    view = View("front", 0, ends_m / ranges_m[:, None], False, False, own_motion, True)
    seen = Obstacle(1, "vertical", 1, *bearing_of(ends_m[0]), 0, 0, False, {}, view, ranges_m[0])
    return seen._replace(**changes)


def remembered(azimuth_deg, distance_m):
    ends_m = ends_of(azimuth_deg, distance_m, 10)
    return Remembered(Landmark(2, "vertical", ends_m, 1, 0, 0, False), tuple(ends_m[0]), 1, LEVEL, distance_m)


def wire(ahead_m, up_m):
    return mast(0, ahead_m, up_m, kind="wire", span_m=np.array([[ahead_m, 200, up_m], [ahead_m, -200, up_m]]))


def scan(*obstacles, reasons=(), own_motion=LEVEL, hfov_deg=40, memory=(), unseen="unknown"):
    lens, reasons, config = from_hfov(hfov_deg, (640, 512)), frozenset(reasons), Config()
    config.scan.unseen = unseen
    info = FrameInfo("front", 0, 0, 0, 0, 0.03, lens.size_px, 1, True, reasons, lens, own_motion)
    return scan_m(Report(0, status_of(reasons), reasons, list(obstacles), memory), [info], config)


def told(ranges_m, **px4_settings):
    px4, ardupilot = Px4(**px4_settings), ArduPilot(NEAREST_M, FURTHEST_M)
    px4.receive(ranges_m, 0)
    ardupilot.receive(ranges_m, 0)
    return px4, ardupilot


@pytest.mark.parametrize("reads", [0, 1])
@pytest.mark.parametrize("own_motion", [LEVEL, flying((0, 0, 0))], ids=["cruise", "hover"])
@pytest.mark.parametrize(("hfov_deg", "free_deg"), [(40, 19), (6, 1)])
def test_empty_view_lets_px4_fly_into_it_and_nowhere_else(reads, own_motion, hfov_deg, free_deg):
    px4, ardupilot = told(scan(own_motion=own_motion, hfov_deg=hfov_deg), reads=reads)
    assert all(px4.room_m(azimuth, 0) > FURTHEST_M for azimuth in range(-free_deg, free_deg + 1))
    assert not any(px4.room_m(azimuth, 0) for azimuth in range(21, 340))
    assert (ardupilot.is_healthy(0), ardupilot.room_m(0)) == (True, math.inf)


@given(azimuth_deg=st.floats(-19.9, 19.9), distance_m=st.floats(0.5, 650), reads=st.sampled_from([0, 1]))
def test_pole_never_falls_between_sectors(azimuth_deg, distance_m, reads):
    azimuth_deg = round(azimuth_deg, 1) + 0.01  # off the edge of a bin
    px4, ardupilot = told(scan(mast(azimuth_deg, distance_m, top_m=0)), reads=reads)
    for room_m in (px4.room_m(azimuth_deg, 0), ardupilot.room_m(azimuth_deg)):
        assert room_m == pytest.approx(max(distance_m, 1.1), abs=0.02)


@pytest.mark.parametrize(
    "fault",
    [
        {"reasons": [reason]}
        for reason in (Reason.NO_FRAMES, Reason.FLAT, Reason.WARMING_UP, Reason.ODOMETRY_DISAGREES, Reason.CAMERA_LOST)
    ]
    + [{"own_motion": None}, {"own_motion": flying(attitude_deg=(0, -30, 0))}],
)
def test_while_it_cannot_see_or_range_ardupilot_has_a_fault_and_px4_stops(fault):
    px4, ardupilot = told(scan())
    for autopilot in (px4, ardupilot):
        autopilot.receive(scan(**fault), 0.6)
    assert (ardupilot.is_healthy(0.6), px4.room_m(0, 0.6)) == (False, 0)
    for autopilot in (px4, ardupilot):
        autopilot.receive(scan(), 0.7)
    assert ardupilot.is_healthy(0.7) and px4.room_m(0, 0.7) > FURTHEST_M


def test_sector_opens_again_once_its_pole_has_gone():
    px4, _ = told(scan(mast(3, 50)))
    px4.receive(scan(), 1)
    assert px4.room_m(3, 1) > FURTHEST_M


def test_mast_far_below_is_left_out_unless_the_aircraft_descends_on_it():
    assert told(scan(mast(3, 100, top_m=-25)))[1].room_m(3) == math.inf
    descending = flying((10, 0, -2))
    assert told(scan(mast(3, 100, top_m=-25), own_motion=descending))[1].room_m(3) == pytest.approx(100, abs=0.02)


def test_bank_and_pitch_do_not_move_a_pole():
    banked = flying(attitude_deg=(0, -8, 35))
    ranges_m = scan(mast(2, 100, top_m=30, own_motion=banked), own_motion=banked)
    assert np.flatnonzero(ranges_m < FURTHEST_M).tolist() == [0, 1]
    assert ranges_m[0] == pytest.approx(100)


def test_pole_with_no_range_is_unknown_and_never_clear():
    px4, _ = told(scan(mast(3, 100, range_m=math.nan)))
    assert px4.room_m(3, 0) == 0 and px4.room_m(15, 0) > FURTHEST_M
    _, ardupilot = told(scan(mast(3, 100, range_m=math.nan, time_to_contact_s=9)))
    assert ardupilot.room_m(3) == pytest.approx(90, abs=0.02)


def test_wire_closes_every_direction_that_it_crosses_near_the_aircrafts_height():
    px4, _ = told(scan(wire(80, 5)))
    assert all(80 <= px4.room_m(azimuth, 0) <= 80 / math.cos(math.radians(azimuth)) + 0.2 for azimuth in range(-19, 20))
    assert all(told(scan(wire(80, up_m)))[1].room_m(0) == math.inf for up_m in (-40, 40))


def test_wire_with_no_range_across_the_whole_view_leaves_nothing_to_send():
    across = {"front": np.array([[0.0, 250], [639, 260]])}
    assert scan(mast(0, 80, kind="wire", range_m=math.nan, polylines=across)) is None


def test_remembered_pole_behind_the_aircraft_stops_it_backing_up():
    px4, ardupilot = told(scan(memory=[remembered(183, 20)], unseen="clear"))
    assert (px4.room_m(183, 0), ardupilot.room_m(183)) == pytest.approx((20, 20), abs=0.02)
    px4.receive(scan(unseen="clear"), 1)
    assert px4.room_m(183, 1) > FURTHEST_M


def test_far_remembered_pole_does_not_close_an_unseen_direction_for_good():
    px4, _ = told(scan(memory=[remembered(183, 300)]), goes_with_no_data=True)
    px4.receive(scan(), 1)
    assert px4.room_m(183, 1) == math.inf


def test_cloud_has_a_point_each_metre_of_all_that_is_ranged():
    obstacles = [mast(0, 100), mast(9, 100, range_m=math.nan), wire(80, 5)]
    memory = [remembered(180, 20), remembered(90, 20)._replace(own_motion=None)]
    points_m = cloud_m(Report(0, status_of([]), frozenset(), obstacles, memory))
    aheads_m, counts = np.unique(points_m[:, 0].round(3), return_counts=True)
    assert dict(zip(aheads_m, counts, strict=True)) == {-20: 32, 80: 402, 100: 32}
