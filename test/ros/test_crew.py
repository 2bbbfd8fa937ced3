"""The map, the alert and the sounder on the launched graph, and a report from a bag of what it published."""

import csv
import io
import math
import shutil
import time
import wave
from dataclasses import replace
from itertools import count
from types import SimpleNamespace

import pytest
from flights import SHORT, frames_of, thermobs
from harness import HOVER, Bench
from nav_msgs.msg import Odometry
from rclpy.serialization import deserialize_message, serialize_message
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from sensor_msgs.msg import Image, NavSatFix
from thermobs_ros.msg import Alert, ObstacleArray, ObstacleMap
from visualization_msgs.msg import MarkerArray

from thermobs_ros.core.geometry.geodesy import Georeference
from thermobs_ros.io.bag_writer import TYPES, image_message, odometry_message
from thermobs_ros.io.output_types import OUTPUT_FIELDS, definition_of, output_type
from thermobs_ros.nodes.outputs.messages import header_of
from thermobs_ros.sim.flight import Mast
from thermobs_ros.sim.odometry import odometry_by_frame

# The camera dies after 6 s, 130 m short of the mast. The aircraft flies on for 4 s.
SEEING = replace(SHORT, masts=(Mast(0, 280, 45, 0.8, 4),), fps=15, frames=90, speed_m_s=25, weave_deg=0.5)
FLIGHT, TOP_M = replace(SEEING, frames=150), (280, 0, 45)
EARTH = Georeference((0, 0, 0), 47, 8, 400, 0.5, 0, 0)
_LEAST_SAID_BYTES = 50_000
RECORDED = {
    "/obstacles": ObstacleArray,
    "/obstacles/map": ObstacleMap,
    "/obstacles/alert": Alert,
    "/front/overlay": Image,
}


def as_ros(message, kind):
    return deserialize_message(bytes(TYPES.serialize_cdr(message, message.__msgtype__)), kind)


def said_when_blind(bench):
    """The file is rewritten for each utterance, so it is read while the sounder still runs."""
    if "sensor blind" in bench.log.partition("says: Mast")[2] and (path := bench.folder / "said.wav").exists():
        said = path.read_bytes()
        return len(said) > _LEAST_SAID_BYTES and said
    return None


@pytest.fixture(scope="module")
def flown(tmp_path_factory, launch_system):
    frames, heard = frames_of(SEEING), []
    with Bench(folder := tmp_path_factory.mktemp("crew")) as bench:
        images, odometry, fixes = (
            bench.node.create_publisher(kind, topic, 10)
            for kind, topic in ((Image, "/image_raw"), (Odometry, "/odom"), (NavSatFix, "/fix"))
        )
        bench.launch("mono.launch.py", hfov=40, odometry_topic="/odom", fix_topic="/fix", **{"fusion.silence_s": 0.5})
        if shutil.which("espeak-ng"):
            bench.executable("sounder", command=f"espeak-ng -w {folder / 'said.wav'}")
        for topic, kind in RECORDED.items():
            bench.node.create_subscription(
                kind, topic, lambda one, at=topic: heard.append((at, time.time_ns(), one)), 100
            )
        empty, shown = frames_of(replace(HOVER, masts=())), count()

        def is_seeing():
            images.publish(as_ros(image_message(time.time_ns(), empty[next(shown) % len(empty)]), Image))
            reports = bench.spin(1 / FLIGHT.fps)
            return reports and reports[-1].status == ObstacleArray.DEGRADED and odometry.get_subscription_count()

        bench.until(is_seeing, 90)
        heard.clear()
        start_ns = time.time_ns()
        for index, samples in enumerate(odometry_by_frame(FLIGHT, start_ns)):
            stamp_ns = start_ns + round(FLIGHT.time_s(index) * 1e9)
            bench.spin((stamp_ns - time.time_ns()) * 1e-9)
            for sample in samples:
                odometry.publish(as_ros(odometry_message(sample), Odometry))
            latitude, longitude, altitude = EARTH.geodetic(FLIGHT.position_m(FLIGHT.time_s(index)).tolist())
            fixes.publish(
                NavSatFix(header=header_of(stamp_ns, ""), latitude=latitude, longitude=longitude, altitude=altitude)
            )
            if index < len(frames):
                images.publish(as_ros(image_message(stamp_ns, frames[index]), Image))
        recorded, markers = list(heard), bench.message(MarkerArray, "/obstacles/markers").markers
        said = bench.until(lambda: said_when_blind(bench)) if shutil.which("espeak-ng") else b""
    assert "Traceback" not in bench.log
    on = {topic: [one for at, _, one in recorded if at == topic] for topic in RECORDED}
    return SimpleNamespace(said=said, log=bench.log, recorded=recorded, on=on, markers=markers)


def test_mast_stays_mapped_and_warns_after_the_camera_has_died(flown):
    last, alert = flown.on["/obstacles/map"][-1], flown.on["/obstacles/alert"][-1]
    (mast,) = last.obstacles
    assert (last.header.frame_id, mast.in_view, mast.threat) == ("odom", False, Alert.WARNING)
    assert math.dist((mast.position.x, mast.position.y, mast.position.z), TOP_M) < 3 * mast.position_sigma < 30
    assert last.own_pose.position.x > 225 and last.odometry_age < 1  # further than dead reckoning goes
    assert (mast.latitude, mast.longitude) == pytest.approx(EARTH.geodetic(TOP_M)[:2], abs=2e-4)
    assert (alert.level, alert.id, alert.notice) == (Alert.WARNING, mast.id, "Obstacle sensor blind")
    assert alert.text.startswith("Mast, twelve o'clock")
    assert len({one.serial for one in flown.on["/obstacles/alert"] if one.level == Alert.WARNING}) == 1


def test_rviz_and_the_overlay_show_the_alert_and_what_is_remembered(flown):
    assert {"alert", "remembered"} <= {one.ns for one in flown.markers}
    blue, green, red = flown.on["/front/overlay"][-1].data[:3]
    assert red > 200 > 50 > max(blue, green)


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="espeak-ng is not installed")
def test_sounder_speaks_the_warning(flown):
    assert "says: Mast, twelve o'clock" in flown.log and "failed" not in flown.log.partition("says:")[2]
    with wave.open(io.BytesIO(flown.said)) as sound:
        assert len(sound.readframes(10**6)) > 2 * sound.getframerate()


def test_report_reads_a_bag_of_the_outputs(flown, tmp_path):
    store = get_typestore(Stores.ROS2_HUMBLE)
    for name in OUTPUT_FIELDS:
        store.register(get_types_from_msg(definition_of(name), output_type(name)))
    with Writer(tmp_path / "bag", version=8) as bag:
        connections = {
            topic: bag.add_connection(topic, f"{kind.__module__.split('.')[0]}/msg/{kind.__name__}", typestore=store)
            for topic, kind in RECORDED.items()
        }
        for topic, received_ns, message in flown.recorded:
            bag.write(connections[topic], received_ns, serialize_message(message))
    assert thermobs("report", tmp_path / "bag", "--csv", tmp_path / "a.csv", "--kml", tmp_path / "a.kml") == 0
    with (tmp_path / "a.csv").open() as table:
        (row,) = csv.DictReader(table)
    assert float(row["warned_s"]) + float(row["warning_time_s"]) == pytest.approx(280 / 25, abs=1)
    assert float(row["latitude_deg"]) == pytest.approx(EARTH.geodetic(TOP_M)[0], abs=2e-4)
    page = (tmp_path / "bag.html").read_text()
    assert "Mast, twelve o" in page and "No frames" in page and "data:image/jpeg" in page
