import os
import re
import signal
import sys
from dataclasses import replace

import numpy as np
import pytest
from flights import PEOPLE_PX, frames_of, true_azimuths, with_people
from geometry_msgs.msg import TransformStamped
from harness import HOVER, Bench, azimuths, ids, sees_the_masts
from rcl_interfaces.srv import GetParameters
from std_msgs.msg import Header
from std_srvs.srv import SetBool
from tf2_msgs.msg import TFMessage
from thermobs_ros.msg import ObstacleArray

from thermobs_ros.io.config import CONFIG_DIR
from thermobs_ros.io.image_messages import stamp_ns_of
from thermobs_ros.nodes.runtime.base import LATCHED
from thermobs_ros.sim.flight import Flight, Mast

FULL_SIZE = Flight(frames=8, speed_m_s=0, weave_deg=0, masts=(Mast(-7, 600), Mast(0, 800), Mast(6, 500, 70, 1)))


@pytest.fixture
def bench(tmp_path, launch_system):
    with Bench(tmp_path) as bench:
        yield bench
    assert "Traceback" not in bench.log


def pid_of(bench, label):
    return int(re.findall(rf"\[{label}-\d+\]: process started with pid \[(\d+)", bench.log)[-1])


@pytest.mark.parametrize("reliability", ["RELIABLE", "BEST_EFFORT"])
def test_full_size_frames_from_a_driver_give_true_bearings_and_ctrl_c_ends_it(bench, reliability):
    profile = {"FASTRTPS_DEFAULT_PROFILES_FILE": str(CONFIG_DIR / "fastdds.xml")} if reliability != "RELIABLE" else None
    set_camera = bench.camera("--reliability", reliability, "--clock", flight=FULL_SIZE, environment=profile)
    launch = bench.launch("mono.launch.py", image_topic="/camera/image_raw", use_sim_time="true")
    bench.report_that(lambda report: sees_the_masts(report, FULL_SIZE))
    for _ in range(45):  # one at a time, so that only the transport can lose one, and not a busy machine
        last_ns = set_camera("step")
        bench.until(lambda: any(stamp_ns_of(report) > last_ns for report in bench.reports[-5:]))  # noqa: B023
    assert bench.diagnostics["front/ingest"]["bad_frames"] == "0"
    assert bench.diagnostics["front/ingest"]["reliability"] == reliability.lower()
    assert bench.interrupt(launch)
    assert bench.log.count("process has finished cleanly") == 3


def test_each_killed_process_is_restarted_and_the_gap_is_reported(bench):
    bench.camera()
    bench.launch("mono.launch.py", image_topic="/camera/image_raw")
    used_ids = set(ids(bench.report_that(sees_the_masts)))
    for label in ("front", "classifier", "fusion"):
        os.kill(pid_of(bench, label), signal.SIGKILL)
        if label == "front":
            bench.first_report_that(lambda report: report.status == ObstacleArray.BLIND)
        bench.first_report_that(lambda report: "restarted" in report.reasons)
        seen = set(ids(bench.report_that(sees_the_masts)))
        assert label == "classifier" or not seen & used_ids
        used_ids |= seen


def test_hung_process_is_restarted_and_keeps_a_setting_that_was_changed_in_flight(bench):
    def hits_of(node):
        answer = bench.call(GetParameters, f"{node}/get_parameters", names=["temporal_filter.hits"])
        return answer.values[0].integer_value

    bench.camera()
    bench.launch("mono.launch.py", image_topic="/camera/image_raw")
    bench.report_that(sees_the_masts)
    assert bench.set_parameter("/front/temporal_filter", "temporal_filter.hits", 6).successful
    bench.until(lambda: hits_of("/classifier") == 6)
    os.kill(pid_of(bench, "front"), signal.SIGSTOP)
    bench.report_that(lambda report: report.status == ObstacleArray.BLIND)
    bench.first_report_that(lambda report: "restarted" in report.reasons)
    bench.report_that(sees_the_masts)
    assert (hits_of("/front/temporal_filter"), bench.log.count("it hangs")) == (6, 1)


_INCLUDING = """
from ament_index_python import get_package_share_directory
from launch import LaunchDescription, LaunchService
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource

ours = PythonLaunchDescriptionSource(get_package_share_directory("thermobs_ros") + "/launch/dual.launch.py")
included = IncludeLaunchDescription(ours, launch_arguments=[("odom_topic", "/odom")])
service = LaunchService()
service.include_launch_description(LaunchDescription([DeclareLaunchArgument("fcu_url", default_value="a"), included]))
service.run()
"""


def test_shipped_rig_without_tf_is_degraded_and_a_misspelt_argument_in_an_include_is_named(bench):
    for name in ("/left", "/right"):
        bench.camera("--name", name, "--fps", 10)
    (bench.folder / "mine.py").write_text(_INCLUDING)
    bench.start(sys.executable, bench.folder / "mine.py")
    assert bench.report_that(
        lambda report: list(report.reasons) == ["mount_unknown"] and len(report.obstacles) == 4, 90
    )
    assert "did you mean 'odometry_topic'" in bench.log and "fcu_url" not in bench.log
    links = [TransformStamped(header=Header(frame_id="base_link"), child_frame_id=name) for name in ("left", "right")]
    bench.node.create_publisher(TFMessage, "/tf_static", LATCHED).publish(TFMessage(transforms=links))
    assert bench.report_that(sees_the_masts)


def test_disabled_graph_stays_disabled_when_fusion_restarts(bench):
    bench.camera()
    bench.launch("mono.launch.py", image_topic="/camera/image_raw")
    bench.report_that(sees_the_masts)
    bench.call(SetBool, "/obstacles/enable", data=False)
    bench.spin(0.5)
    os.kill(pid_of(bench, "fusion"), signal.SIGKILL)
    bench.first_report_that(lambda report: {"restarted", "disabled"} <= set(report.reasons))
    assert all("disabled" in report.reasons for report in bench.spin(1))
    bench.call(SetBool, "/obstacles/enable", data=True)
    assert bench.report_that(sees_the_masts)


def test_landing_zone_reports_people_and_its_loss_never_holds_up_a_mast(bench):
    np.save(bench.folder / "scene.npy", np.tile(with_people(frames_of(HOVER)), (40, 1, 1)))
    bench.launch("mono.launch.py", source=bench.folder / "scene.npy", hfov=40, loop="true", landing_zone="true")

    def kinds(report):
        return sorted(one.kind for one in report.obstacles)

    report = bench.report_that(lambda report: kinds(report) == ["person"] * len(PEOPLE_PX) + ["vertical"] * 2)
    assert len(set(ids(report))) == len(report.obstacles)
    assert os.getpriority(os.PRIO_PROCESS, pid_of(bench, "landing_zone")) > os.getpriority(os.PRIO_PROCESS, 0)
    os.kill(pid_of(bench, "landing_zone"), signal.SIGSTOP)
    report = bench.report_that(lambda report: "landing_zone_lost" in report.reasons and report.obstacles)
    assert (report.status, kinds(report)) == (ObstacleArray.DEGRADED, ["vertical"] * 2)
    os.kill(pid_of(bench, "landing_zone"), signal.SIGKILL)
    assert bench.report_that(lambda report: report.status == ObstacleArray.OK and "person" in kinds(report))


def test_frames_never_wait_for_a_stalled_classifier(bench):
    set_camera = bench.camera("--clock")
    bench.launch("mono.launch.py", image_topic="/camera/image_raw", use_sim_time="true")
    bench.report_that(sees_the_masts)
    os.kill(pid_of(bench, "classifier"), signal.SIGSTOP)
    assert len(bench.report_that(lambda report: "classifier_lost" in report.reasons).obstacles) >= 2
    set_camera("rewind")
    report = bench.report_that(lambda report: report.obstacles and report.obstacles[0].kind == "unclassified")
    assert report.status == ObstacleArray.DEGRADED
    for azimuth in true_azimuths(HOVER):
        assert pytest.approx(azimuth, abs=0.3) in azimuths(report)
    os.kill(pid_of(bench, "classifier"), signal.SIGCONT)
    assert {one.kind for one in bench.report_that(sees_the_masts).obstacles} == {"vertical"}


@pytest.mark.parametrize(("name", "yaws_deg"), [("dual", [-30, 0]), ("triple", [-30, 0, 30])])
def test_unlike_cameras_share_a_mast_and_losing_one_is_degraded(bench, tmp_path, name, yaws_deg):
    azimuths_deg = [-35, -15, 3, 4.5, 40][: 2 + len(yaws_deg)]
    masts = tuple(Mast(azimuth, 300, 45, 0.8, 4) for azimuth in azimuths_deg)
    cameras, rig = [], []
    for number, (yaw_deg, size_px, fps) in enumerate(
        zip(yaws_deg, [(320, 256), (640, 512), (400, 300)], [30, 25, 9], strict=False)
    ):
        flight = replace(HOVER, masts=masts, mount_yaw_deg=yaw_deg, size_px=size_px)
        cameras.append(bench.camera("--name", f"/c{number}", "--fps", fps, flight=flight))
        rig.append(f"c{number}: {{image_topic: /c{number}/image_raw, mount: {{yaw: {yaw_deg}}}}}")
    (tmp_path / "rig.yaml").write_text(f"cameras: {{{', '.join(rig)}}}")
    bench.launch(f"{name}.launch.py", rig=tmp_path / "rig.yaml")

    def sees_all(report):
        return report.status == ObstacleArray.OK and azimuths(report) == pytest.approx(azimuths_deg, abs=0.3)

    bench.report_that(sees_all, 90)
    report = bench.report_that(lambda report: any(len(one.cameras) == 2 for one in report.obstacles))
    (shared_id,) = [one.id for one in report.obstacles if len(one.cameras) == 2]
    cameras[0]("stop")
    report = bench.report_that(lambda report: "camera_lost" in report.reasons)
    assert (report.status, shared_id in ids(report)) == (ObstacleArray.DEGRADED, True)
    cameras[0]("good")
    bench.report_that(sees_all)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"image_topik": "/a"}, "did you mean 'image_topic'"),
        ({"source": "/no/such.mp4"}, "does not exist"),
        ({"classifier.model_dir": "/no"}, "resnet50_int8.onnx does not exist"),
    ],
)
def test_mistake_ends_the_launch_with_its_cause(bench, arguments, cause):
    assert bench.launch("mono.launch.py", **arguments).wait(60) != 0
    assert cause in bench.log
