"""`make demo`: plays a simulated flight through the real graph, and holds what it hears against the truth."""

import json
import math
import shlex
import shutil
import subprocess
import sys
import time
from contextlib import closing
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import Image
from thermobs_ros.msg import Alert, ObstacleArray, ObstacleMap

from thermobs_ros.cli.main import main as thermobs
from thermobs_ros.cli.simulate import write_flight
from thermobs_ros.core.fuse.obstacle import Threat
from thermobs_ros.core.status import Status
from thermobs_ros.io.atomic import replacing
from thermobs_ros.io.image_messages import pixels_of, stamp_ns_of
from thermobs_ros.io.video import VideoWriter
from thermobs_ros.nodes.outputs.sounder import SPEAKER
from thermobs_ros.nodes.runtime.starter import graph_command, running
from thermobs_ros.nodes.tools.spinning import spin_for
from thermobs_ros.sim.flight import Flight

FLIGHT = Flight(frames=240)
TOLERANCE_DEG = 0.3
TIMEOUT_S = 180


def watch(
    bag: Path, video_path: Path, last_stamp_s: float
) -> tuple[ObstacleArray | None, list[Alert], list[ObstacleMap]]:
    """Runs the graph to the end of the flight. Gives its last report, and all its alerts and maps."""
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node, reports, alerts, maps = rclpy.create_node("demo"), [], [], []
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    with replacing(video_path) as scratch, closing(VideoWriter(scratch, FLIGHT.fps)) as video:
        node.create_subscription(ObstacleArray, "/obstacles", reports.append, 100)
        node.create_subscription(Alert, "/obstacles/alert", alerts.append, 100)
        node.create_subscription(ObstacleMap, "/obstacles/map", maps.append, 100)
        node.create_subscription(
            Image, "/front/overlay", lambda image: stamp_ns_of(image) and video.write(pixels_of(image)), 30
        )
        command, deadline_s = graph_command(source=bag), time.monotonic() + TIMEOUT_S
        print("$", *command, flush=True)
        with running(command) as graph:
            while graph.poll() is None and time.monotonic() < deadline_s:
                spin_for(executor, 0.1)
                if reports and stamp_ns_of(reports[-1]) * 1e-9 > last_stamp_s - 1e-3:
                    break
    rclpy.try_shutdown()
    return next((report for report in reversed(reports) if report.status != Status.BLIND), None), alerts, maps


def compare(report: ObstacleArray, truths: list[dict]) -> bool:
    truth = min(truths, key=lambda frame: abs(frame["stamp"] - stamp_ns_of(report) * 1e-9))
    print(
        f"\nFrame {truth['frame']}, status {Status(report.status).label}, {len(report.obstacles)} obstacles."
        " The truth is in brackets."
    )
    found = 0
    for mast in truth["obstacles"]:
        near = [
            one for one in report.obstacles if abs(math.degrees(one.azimuth) - mast["azimuth_deg"]) <= TOLERANCE_DEG
        ]
        found += bool(near)
        for one in near:
            print(
                f"  #{one.id} {mast['kind']:14}"
                f" azimuth {math.degrees(one.azimuth):+6.2f} ({mast['azimuth_deg']:+6.2f}) deg,"
                f" elevation {math.degrees(one.elevation):+5.2f} ({mast['elevation_deg']:+5.2f}) deg,"
                f" range {one.range:.0f} ({mast['range_m']:.0f}) m, threat {Threat(one.threat).name.lower()}"
            )
        if not near:
            print(f"  MISSED the {mast['kind']} at azimuth {mast['azimuth_deg']:+.2f}")
    return found == len(truth["obstacles"])


def show_map(last: ObstacleMap) -> None:
    print(f"\nThe map, in the frame {last.header.frame_id}. The aircraft is at x {last.own_pose.position.x:.0f} m.")
    for one in last.obstacles:
        top, where = one.position, "in view" if one.in_view else "remembered"
        print(
            f"  #{one.id} top at x {top.x:.0f}, y {top.y:+.0f}, z {top.z:.0f} m, ±{one.position_sigma:.0f} m, {where}"
        )


def announce(alerts: list[Alert], sound_path: Path) -> bool:
    """Prints each change of the alert, and has the last warning spoken into a file."""
    print("\nThe alert:")
    for (level, text), _ in groupby((one.level, one.text) for one in alerts if one.id):
        print(f"  {Threat(level).name:8}{text}")
    warning = next((one.text for one in reversed(alerts) if one.level == Alert.WARNING), None)
    if warning and shutil.which((speaker := shlex.split(SPEAKER))[0]):
        subprocess.run([*speaker, "-w", sound_path], input=warning, text=True, check=True)
        print(f"Hear it in {sound_path}, or in flight with sound:=true")
    return warning is not None


def main(out: Path) -> int:
    with TemporaryDirectory() as folder:
        bag, truth_path = Path(folder, "flight"), Path(folder, "truth.jsonl")
        print(f"Simulating {FLIGHT.frames / FLIGHT.fps:.0f} s of flight at {FLIGHT.speed_m_s:.0f} m/s", flush=True)
        write_flight(FLIGHT, bag, truth_path)
        truths = [json.loads(line) for line in truth_path.read_text().splitlines()]
        report, alerts, maps = watch(bag, out / "demo.mp4", truths[-1]["stamp"])
        if report is None or not maps:
            sys.exit("The graph reported nothing.")
        is_right = compare(report, truths)
        show_map(maps[-1])
        is_right &= announce(alerts, out / "alert.wav") and bool(maps[-1].obstacles)
        print("\nThe same flight through the command line:", flush=True)
        failure = thermobs(["run", str(bag), "--out", str(out / "demo.jsonl")]) or thermobs(
            ["report", str(out / "demo.jsonl")]
        )
    print(f"The annotated video is {out / 'demo.mp4'}")
    return failure or int(not is_right)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
