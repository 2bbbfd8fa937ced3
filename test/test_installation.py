"""Mounts, odometry, stamps and faults: the answer is right, or the status says why not."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from flights import PERIOD_NS, azimuths, frames_of, networks, true_azimuths
from hypothesis import given
from hypothesis import strategies as st
from transforms import link, optical_link, quaternion_of

from thermobs_ros.core import pipeline as stages
from thermobs_ros.core.frame import Arrival
from thermobs_ros.core.geometry.camera import Camera
from thermobs_ros.core.geometry.mount import Mount
from thermobs_ros.core.geometry.odometry import OdometrySample
from thermobs_ros.core.geometry.rotation import camera_rotation, quaternion_rotation
from thermobs_ros.core.ingest.params import IngestParams
from thermobs_ros.core.ingest.stage import Ingest
from thermobs_ros.core.params import Config
from thermobs_ros.core.status import Reason, Status
from thermobs_ros.inference.ports import PATCHES
from thermobs_ros.io.bag_writer import make, odometry_message
from thermobs_ros.io.lateness import Lateness
from thermobs_ros.io.mounts import MountTree
from thermobs_ros.io.odometry_messages import odometry_of, world_frame_of

SECOND_NS = 10**9
NED_FROM_ENU, FLU_FROM_FRD = np.array([[0, 1, 0], [1, 0, 0], [0, 0, -1.0]]), np.diag([1.0, -1, -1])


def infos_at(stamps_s, camera=None, arrivals=None):
    ingest, frames = Ingest(IngestParams(), camera or Camera(hfov_deg=40)), frames_of()
    return [
        ingest.step(frames[index % len(frames)], round(stamp_s * 1e9), arrivals and arrivals[index]).info
        for index, stamp_s in enumerate(stamps_s)
    ]


def stamps_at(*spells):
    """From pairs of a rate and a duration."""
    return np.cumsum([1 / rate_hz for rate_hz, seconds in spells for _ in range(round(rate_hz * seconds))])


def tree_of(*links, is_static=True):
    tree = MountTree()
    tree.add(make("tf2_msgs/TFMessage", links), is_static)
    return tree


def test_stamp_out_of_order_costs_one_frame():
    stamps_s = stamps_at((30, 1))
    stamps_s[20] = stamps_s[19] - 0.002
    infos = infos_at(stamps_s)
    assert [info.index for info in infos if not info.is_fresh] == [20]
    assert {(info.epoch, info.reasons) for info in infos} == {(0, frozenset())}
    assert (np.diff([info.time_s for info in infos]) > 0).all()


@pytest.mark.parametrize(("back_s", "first"), [(0.15, 22), (5, 20)])
def test_clock_that_is_set_back_starts_afresh(back_s, first):
    stamps_s = 10 + stamps_at((30, 1))
    stamps_s[20:] -= back_s
    assert [info.epoch for info in infos_at(stamps_s)] == [0] * first + [1] * (30 - first)


def test_rate_that_falls_is_never_ok_until_it_is_back():
    infos = infos_at(stamps_at((30, 3), (8, 12), (30, 3)))
    assert all(info.reasons & {Reason.FRAMES_LOST, Reason.RATE_LOW} for info in infos[90 + 4 : 90 + 96])
    assert (Reason.RATE_LOW in infos[90 + 95].reasons, infos[-1].reasons) == (True, set())


@pytest.mark.parametrize(
    ("spells", "is_low"),
    [([(8.6, 10)], False), ([(60, 2), (30, 3)], False), ([(30, 3), (0.5, 2), (30, 1)], False), ([(2, 3)], True)],
)
def test_slow_camera_halved_rate_and_shutter_are_no_low_rate_but_two_hertz_is(spells, is_low):
    assert any(Reason.RATE_LOW in info.reasons for info in infos_at(stamps_at(*spells))) == is_low


@pytest.mark.parametrize("clock_behind_s", [0, 1.7e9, -40])
def test_frames_that_fall_behind_are_late_on_any_clock_until_they_catch_up(clock_behind_s):
    lateness, stamps_s = Lateness(), 100 + stamps_at((30, 9))
    received_s = clock_behind_s + stamps_s + np.interp(stamps_s, [102, 104, 108], [0.05, 2, 0.05])
    arrivals = [
        Arrival(age_s=lateness.age_s(round(a * 1e9), round(b * 1e9))) for a, b in zip(stamps_s, received_s, strict=True)
    ]
    infos = infos_at(stamps_s, arrivals=arrivals)
    assert [infos[index].reasons for index in (30, 120, -1)] == [set(), {Reason.FRAMES_LATE}, set()]


def test_camera_of_a_rig_says_so_until_it_has_a_mount_and_a_stale_one_is_named():
    arrivals = [Arrival(mount=one) for one in (None, Mount((0.3, 0, 0)), Mount((0.3, 0, 0), True), Mount((0.4, 0, 0)))]
    infos = infos_at(stamps_at((30, 4 / 30)), Camera(hfov_deg=40, needs_mount=True), arrivals)
    assert [info.reasons for info in infos] == [{Reason.MOUNT_UNKNOWN}, set(), {Reason.MOUNT_STALE}, set()]
    assert [(info.epoch, info.calibration.mount_rad[0]) for info in infos] == [(0, 0), (1, 0.3), (1, 0.3), (1, 0.4)]


def test_rig_file_wins_over_tf():
    (info,) = infos_at([0], Camera(hfov_deg=40, mount_rad=(0.1, 0, 0)), [Arrival(mount=Mount((0.3, 0, 0), True))])
    assert (info.calibration.mount_rad, info.reasons) == ((0.1, 0, 0), set())


def test_gimbal_is_interpolated_carried_on_briefly_and_then_stale():
    tree = tree_of(link("base_link", "gimbal_base"), optical_link("gimbal", "optical"))
    for tenth in range(11):
        turn = np.array([0, 0, -math.sin(0.01 * tenth), math.cos(0.01 * tenth)]) * (-1) ** tenth  # 0.2 rad/s right
        moving = link("gimbal_base", "gimbal", turn, (10 + tenth) * SECOND_NS // 10)
        tree.add(make("tf2_msgs/TFMessage", [moving, link("odom", "base_link", stamp_ns=1)]), False)
    mounts = [tree.mount_at("optical", round(stamp_s * 1e9)) for stamp_s in (1.25, 2.05, 3, 0.5)]
    assert [one.angles_rad[0] for one in mounts] == pytest.approx([0.05, 0.21, 0.22, 0], abs=1e-4)
    assert [one.is_stale for one in mounts] == [False, False, True, True]
    assert tree.mount_at("elsewhere", SECOND_NS) is None


@pytest.mark.parametrize("mount_deg", [(0, 0, 0), (90, 0, 0), (-35, -40, 5), (0, 0, 180), (20, -8, 178)])
@pytest.mark.parametrize("axes", ["optical", "x forward"])
def test_mount_is_read_right_whichever_axes_a_plainly_named_frame_has(mount_deg, axes):
    rotation = camera_rotation(*np.radians(mount_deg))
    turn = quaternion_of(rotation if axes == "optical" else rotation @ camera_rotation(0, 0, 0).T)
    mount = tree_of(link("base_link", "boson", turn)).mount_at("boson", 0)
    assert camera_rotation(*mount.angles_rad) == pytest.approx(rotation, abs=1e-6)


def test_loop_in_tf_gives_no_mount():
    assert tree_of(link("a", "b"), link("b", "a")).mount_at("a", 0) is None


attitudes = st.tuples(st.floats(-3, 3), st.floats(-0.6, 0.6), st.floats(-0.9, 0.9)).map(
    lambda angles: camera_rotation(*angles) @ camera_rotation(0, 0, 0).T
)


def assert_is_z_up(sample, attitude):
    assert sample.position_m == pytest.approx((1, 2, 3))
    assert sample.body_velocity_m_s == pytest.approx((20, 4, -1), abs=1e-4)
    assert quaternion_rotation(*sample.orientation) == pytest.approx(attitude, abs=1e-5)


@pytest.mark.parametrize(
    ("frames", "is_world_down", "is_body_down"),
    [
        (("odom", "base_link"), False, False),
        (("odom_ned", "base_link_frd"), True, True),
        (("odom_ned", "base_link"), True, True),
        (("odom_ned", "base_link"), True, False),
        (("odom", "base_link_frd"), False, True),
        (("NED/odom", "FRD"), True, True),
    ],
)
@given(attitude=attitudes)
def test_odometry_comes_out_with_z_up(frames, is_world_down, is_body_down, attitude):
    world, body = NED_FROM_ENU if is_world_down else np.eye(3), FLU_FROM_FRD if is_body_down else np.eye(3)
    message = odometry_message(
        OdometrySample(5, world @ (1, 2, 3), quaternion_of(world @ attitude @ body), body @ (20, 4, -1))
    )
    message.header.frame_id, message.child_frame_id = frames
    assert_is_z_up(odometry_of(message, 0), attitude)
    assert world_frame_of(message) == "odom"


@pytest.mark.parametrize("velocity_frame", [1, 3])
@given(attitude=attitudes)
def test_px4_odometry_comes_out_with_z_up(velocity_frame, attitude):
    velocity = (NED_FROM_ENU @ attitude if velocity_frame == 1 else FLU_FROM_FRD) @ (20, 4, -1)
    turn = np.roll(quaternion_of(NED_FROM_ENU @ attitude @ FLU_FROM_FRD), 1).astype("f")
    message = SimpleNamespace(
        timestamp=9,
        timestamp_sample=7,
        pose_frame=1,
        position=np.float32([2, 1, -3]),
        q=turn,
        velocity_frame=velocity_frame,
        velocity=velocity,
    )
    assert_is_z_up(odometry_of(message, 0), attitude)
    assert odometry_of(message, 0).stamp_ns == 7000


def test_silence_is_blind_within_200_ms():
    pipeline = stages.Pipeline(Config(), networks(), Camera(hfov_deg=40))
    for index in range(3):
        pipeline.step(frames_of()[index], index * PERIOD_NS)
    statuses = [
        pipeline.report_at(stamp_ns, OdometrySample(stamp_ns, (0, 0, 0), (0, 0, 0, 1), (0, 0, 0))).status
        for stamp_ns in (2 * PERIOD_NS + 100_000_000, 2 * PERIOD_NS + 180_000_000)
    ]
    assert statuses == [Status.INITIALISING, Status.BLIND]


def flown_with_faults(pipeline, set_fault, faulty, frames=130):
    """A hover, in which the fault is on for those frames."""
    pipeline.on_fault, reports = lambda stage, error: None, []
    for index in range(frames):
        set_fault(index in faulty)
        reports.append(pipeline.step(frames_of()[abs(index % 8 - 4)], index * PERIOD_NS)[1])
    return reports


def assert_sees_the_masts(report):
    assert (report.status, azimuths(report)) == (Status.OK, pytest.approx(true_azimuths(index=0), abs=0.5))


@pytest.mark.parametrize("faulty", [[40], range(40, 50)], ids=["once", "a run"])
def test_stage_that_raises_is_blind_then_degraded_and_recovers(faulty):
    pipeline = stages.Pipeline(Config(), networks(), Camera(hfov_deg=40))
    handlers = pipeline._handlers["front"][stages.STAGES["tracker"]]
    sound = handlers[stages.CANDIDATES]

    def set_fault(is_on):
        handlers[stages.CANDIDATES] = (lambda candidates: 1 / 0) if is_on else sound

    reports = flown_with_faults(pipeline, set_fault, faulty)
    assert [index for index, one in enumerate(reports) if Reason.STAGE_FAILED in one.reasons] == list(faulty)
    assert (reports[40].status, reports[90].status, reports[90].reasons) == (
        Status.BLIND,
        Status.DEGRADED,
        {Reason.RECENT_FAULT},
    )
    assert_sees_the_masts(reports[-1])
    ids_before, ids_after = ({one.id for one in reports[index].obstacles} for index in (39, -1))
    assert (ids_before == ids_after) == (len(faulty) == 1)


def test_network_that_answers_nan_is_named_while_lines_go_out_unclassified():
    added = [0.0]

    def gate(variants):
        return PATCHES.answer(lambda batch: 20 * networks().gate(batch) - 10 + added[0], variants)

    def set_fault(is_on):
        added[0] = math.nan if is_on else 0.0

    pipeline = stages.Pipeline(Config(), networks()._replace(gate=gate), Camera(hfov_deg=40))
    reports = flown_with_faults(pipeline, set_fault, range(5, 60))
    assert all(Reason.NETWORK_FAILED in one.reasons for one in reports[6:60])
    assert {one.kind for one in reports[59].obstacles} == {"unclassified"}
    assert_sees_the_masts(reports[-1])
