"""Runs some or all of the nodes in this process."""

import ctypes
import gc
import importlib
import os
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import cv2
import rclpy
from rclpy.executors import SingleThreadedExecutor

from thermobs_ros.core.params import misspellings, refuse_unknown
from thermobs_ros.core.pipeline import STAGES
from thermobs_ros.io.config import read_settings
from thermobs_ros.nodes.runtime.base import Process
from thermobs_ros.nodes.runtime.settings import ARGUMENTS, CAMERA_STAGES, settings_from
from thermobs_ros.nodes.runtime.tuning import Tuning
from thermobs_ros.nodes.runtime.watchdog import BEAT_S

# The launch file shares the graph out among processes with these.
_SHARING = ["stages", "only_camera", "restarts", "heartbeat"]
_JOIN_S = 2.0
_LANDING_ZONE_NICENESS = 15  # it gets the CPU that the masts leave


def run(executable: str, stop: threading.Event) -> int:
    values, namespace = _read_parameters(executable)
    known = [*ARGUMENTS, *_SHARING, "use_sim_time", "start_type_description_service"]
    from_files, others = _read_parameter_files()
    refuse_unknown([name for name in values if "." not in name and name not in others], known)
    values = {name: value for name, value in others.items() if name in known} | values | from_files
    process = Process(settings_from(values), namespace, int(values.get("restarts", 0)), stop)
    stages = list(values.get("stages") or (STAGES if executable == "graph" else [executable]))
    refuse_unknown(stages, STAGES)
    if stages == ["landing_zone"]:
        os.nice(_LANDING_ZONE_NICENESS)
    elif len(stages) > 1:
        stages = [name for name in stages if process.settings.runs(STAGES[name])]
    cv2.setNumThreads(1)
    _create_nodes(process, stages, values.get("only_camera"))
    process.tuning = Tuning(process.settings.config, process.nodes, f"{namespace}obstacles/_settings")
    if "fusion" in stages:  # once for the whole graph
        for remark in process.settings.remarks + misspellings(others, known):
            process.nodes[0].get_logger().warning(remark)
    process.start_thread(partial(_warm_up, process, stages))
    if values.get("heartbeat"):
        process.start_thread(partial(_beat, process, Path(values["heartbeat"])))
    executors = []
    for node in process.nodes:
        node.link()
    for node in process.nodes:
        # One executor each: rclpy's cost for every message grows with all that its executor waits on.
        executors.append(SingleThreadedExecutor())
        executors[-1].add_node(node)
        process.start_thread(partial(_spin, executors[-1], stop))
        node.start()
    stop.wait()
    for executor in executors:
        executor.wake()
    deadline_s = time.monotonic() + _JOIN_S
    for thread in process.threads:
        thread.join(max(deadline_s - time.monotonic(), 0))
    for node in process.nodes:
        node.destroy_node()
    return int(process.has_failed)


def _read_parameters(executable: str) -> tuple[dict[str, Any], str]:
    """The nodes to make depend on the parameters, so a node that lasts a moment reads them."""
    reader = rclpy.create_node(
        executable,
        automatically_declare_parameters_from_overrides=True,
        start_parameter_services=False,
        enable_rosout=False,
    )
    values = {name: parameter.value for name, parameter in reader.get_parameters_by_prefix("").items()}
    namespace = reader.get_namespace().rstrip("/") + "/"
    reader.destroy_node()
    return values, namespace


def _read_parameter_files() -> tuple[dict[str, Any], dict[str, Any]]:
    """ROS would give each node only its own part of a --params-file, but ours share one configuration."""
    settings: dict[str, Any] = {}
    others: dict[str, Any] = {}
    for option, value in pairwise(sys.argv):
        if option == "--params-file":
            more_settings, more_others = read_settings(Path(value))
            settings, others = settings | more_settings, others | more_others
        elif option in ("-p", "--param"):
            settings.pop(value.partition(":=")[0], None)
    return settings, others


def _create_nodes(process: Process, stages: list[str], only_camera: str | None) -> None:
    for stage in map(STAGES.__getitem__, stages):
        module = ("worker" if stage.is_shared else "relay") if stage.build else stage.name
        # Imported on demand, so that each process holds only the libraries that its own stages need.
        kind = getattr(importlib.import_module(f"thermobs_ros.nodes.stages.{module}"), f"{module.title()}Node")
        if stage.is_shared:
            kind(stage, process)
        for feed in () if stage.is_shared else process.settings.feeds:
            if only_camera in (None, feed.camera.name):
                kind(stage, process, feed)


def _warm_up(process: Process, stages: list[str]) -> None:
    if set(stages) & set(CAMERA_STAGES):
        from thermobs_ros.core.warm_up import warm_up

        warm_up(process.settings.config)
    gc.collect()
    gc.freeze()  # or every full collection would hold up a frame, to walk all that has been loaded
    with suppress(AttributeError):  # only glibc has it
        ctypes.CDLL(None).malloc_trim(0)  # loading a network leaves as much spare heap as its file is large
    process.is_warm.set()


def _beat(process: Process, heartbeat: Path) -> None:
    while not process.stop.wait(BEAT_S):
        if not (process.is_warm.is_set() and any(node.is_stuck() for node in process.nodes)):
            heartbeat.touch()


def _spin(executor: SingleThreadedExecutor, stop: threading.Event) -> None:
    while not stop.is_set():
        executor.spin_once()
