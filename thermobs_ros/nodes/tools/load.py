"""Plays the part of the cameras and of a subscriber, to measure the launched graph from outside."""

import json
import os
import subprocess
import threading
import time
from array import array
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from sensor_msgs.msg import Image

from thermobs_ros.core.errors import InputError
from thermobs_ros.io.image_messages import stamp_ns_of
from thermobs_ros.msg import ObstacleArray
from thermobs_ros.nodes.outputs.messages import header_of
from thermobs_ros.nodes.runtime.settings import large_frame_environment
from thermobs_ros.nodes.runtime.starter import graph_command, running
from thermobs_ros.nodes.tools.spinning import spin_for

_OWN_DOMAIN = 64
_LONGEST_START_S = 180.0
_SETTLING_S = 4.0


def measure_graph(
    frames: Sequence[np.ndarray],
    cameras: int,
    fps: float,
    seconds: float,
    has_landing_zone: bool,
    has_profile: bool = True,
) -> dict[str, float]:
    """The driver is reliable. Without `has_profile` it is on the default transport."""
    # Simulated masts must never reach a real aircraft's /obstacles.
    local = {"ROS_LOCALHOST_ONLY": "1"} if os.environ.get("ROS_DISTRO") == "humble" else {}
    local |= {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_STATIC_PEERS": "", "ROS_DOMAIN_ID": str(_OWN_DOMAIN)}
    os.environ.update(local)
    context, stop = rclpy.Context(), threading.Event()
    # For this driver alone: the graph is left to set up its own.
    transport = large_frame_environment() if has_profile else {}
    os.environ.update(transport)
    context.init(args=[])
    node = rclpy.create_node("thermobs_bench", context=context)
    for name in transport:
        del os.environ[name]
    executor = SingleThreadedExecutor(context=context)
    executor.add_node(node)
    driver = threading.Thread(target=_publish, args=(node, frames, cameras, fps, stop))
    driver.start()
    try:
        with TemporaryDirectory() as folder:
            rig = {f"c{n}": {"image_topic": f"/c{n}/raw", "hfov": 40, "mount": {"yaw": 35 * n}} for n in range(cameras)}
            Path(folder, "rig.yaml").write_text(json.dumps({"cameras": rig}))
            with running(
                graph_command(rig=Path(folder, "rig.yaml"), landing_zone=has_landing_zone), subprocess.DEVNULL
            ) as graph:
                return _watch(node, executor, graph, cameras * fps, seconds)
    finally:
        stop.set()
        driver.join()
        executor.shutdown()
        node.destroy_node()
        context.try_shutdown()


def _publish(node: Node, frames: Sequence[np.ndarray], cameras: int, fps: float, stop: threading.Event) -> None:
    """Forwards and backwards, so that there is no jump. The cameras take turns."""
    publishers = [node.create_publisher(Image, f"/c{number}/raw", 5) for number in range(cameras)]
    rows, columns = frames[0].shape
    images = [
        Image(height=rows, width=columns, step=2 * columns, encoding="mono16", data=array("B", one.tobytes()))
        for one in frames
    ]
    images, started_s = images + images[-2:0:-1], time.time()
    for turn in count():
        due_s = started_s + turn / (cameras * fps)
        if stop.wait(max(due_s - time.time(), 0)):
            return
        image = images[turn // cameras % len(images)]
        image.header = header_of(round(due_s * 1e9), "")
        publishers[turn % cameras].publish(image)


def _watch(
    node: Node, executor: SingleThreadedExecutor, graph: subprocess.Popen[bytes], frames_per_s: float, seconds: float
) -> dict[str, float]:
    heard = array("d")  # time, stamp and whether the landing zone was lost, for each report
    started_s = time.time()

    def on_report(report: ObstacleArray) -> None:
        if report.status != ObstacleArray.BLIND:
            heard.extend((time.time(), stamp_ns_of(report) * 1e-9, "landing_zone_lost" in report.reasons))

    node.create_subscription(ObstacleArray, "/obstacles", on_report, 1000)
    while not heard:
        spin_for(executor, 0.05)
        if graph.poll() is not None or time.time() - started_s > _LONGEST_START_S:
            raise InputError("the graph did not start; run `thermobs doctor`")
    spin_for(executor, _SETTLING_S)
    first_s, (cpu_before_s, _, heap_before_mb) = time.time(), _usage(graph.pid)
    spin_for(executor, seconds / 2)
    heap_halfway_mb = _usage(graph.pid)[2]
    spin_for(executor, seconds / 2)
    last_s, (cpu_s, memory_mb, heap_mb) = time.time(), _usage(graph.pid)
    spin_for(executor, 0.5)
    times_s, stamps_s, is_zone_lost = np.array(heard).reshape(-1, 3).T
    is_timed, sent = (stamps_s >= first_s) & (stamps_s < last_s), (last_s - first_s) * frames_per_s
    median_ms, high_ms = np.quantile(1e3 * (times_s - stamps_s)[is_timed], [0.5, 0.99])
    return {
        "processed %": min(100 * is_timed.sum() / int(sent), 100),
        "zone lost %": 100 * is_zone_lost[is_timed].mean(),
        "CPU ms/frame": 1e3 * (cpu_s - cpu_before_s) / sent,
        "median ms": median_ms,
        "99th ms": high_ms,
        "start-up s": times_s[0] - started_s,
        "PSS MB": memory_mb,
        "heap MB": heap_before_mb,
        "halfway": heap_halfway_mb,
        "at last": heap_mb,
    }


def _usage(group: int) -> list[float]:
    """CPU seconds, PSS and anonymous megabytes of a process group. PSS also moves with what else is running."""
    usage = np.zeros(3)
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):  # a process may end meanwhile
            if os.getpgid(int(folder.name)) == group:
                ticks = (folder / "stat").read_text().rpartition(")")[2].split()[11:13]
                rollup = (folder / "smaps_rollup").read_text()
                megabytes = (int(rollup.partition(name)[2].split()[0]) / 1024 for name in ("Pss:", "Anonymous:"))
                usage += [sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"), *megabytes]
    return usage.tolist()
