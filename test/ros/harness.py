"""Real processes on real rclpy, in a ROS domain of their own, and a node that listens to them."""

import math
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
import pytest
import rclpy
from ament_index_python import get_package_prefix
from diagnostic_msgs.msg import DiagnosticArray
from flights import SHORT, frames_of, true_azimuths
from rcl_interfaces.srv import SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from thermobs_ros.msg import ObstacleArray

HOVER = replace(SHORT, frames=8, speed_m_s=0, weave_deg=0)
_STEADY_REPORTS = 10
_LOAD_REASONS = {"no_frames", "camera_lost", "frames_lost", "falling_behind", "frames_late", "rate_low"}
_domains = count(os.getpid())


def azimuths(report):
    return sorted(math.degrees(one.azimuth) for one in report.obstacles)


def ids(report):
    return [one.id for one in report.obstacles]


def sees_the_masts(report, flight=HOVER, turned_deg=0):
    """As in any frame of the flight, since a report does not say which one it is of."""
    seen = [azimuth - turned_deg for azimuth in azimuths(report)]
    truths = (true_azimuths(flight, index) for index in range(flight.frames))
    return report.status == ObstacleArray.OK and any(seen == pytest.approx(one, abs=0.3) for one in truths)


class Bench(ExitStack):
    def __init__(self, folder, obstacles_topic="/obstacles"):
        super().__init__()
        self.folder, self.log_path = folder, folder / "log"
        self.log_path.touch()
        domain = 70 + next(_domains) % 30
        self.environment = os.environ | {"ROS_DOMAIN_ID": str(domain), "ROS_LOG_DIR": str(folder)}
        self.environment.pop("FASTRTPS_DEFAULT_PROFILES_FILE", None)
        self.node = self.node_apart("test")
        self._executor = SingleThreadedExecutor(context=self.node.context)
        self._executor.add_node(self.node)
        self.reports, self.diagnostics = [], {}
        self.node.create_subscription(ObstacleArray, obstacles_topic, self.reports.append, 1000)
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 100)

    def node_apart(self, name):
        """With a context, and so a DDS participant, of its own."""
        context = rclpy.Context()
        context.init(args=[], domain_id=int(self.environment["ROS_DOMAIN_ID"]))
        self.callback(context.try_shutdown)
        node = rclpy.create_node(name, context=context)
        self.callback(node.destroy_node)
        return node

    def _on_diagnostics(self, message):
        for one in message.status:
            values = {pair.key: pair.value for pair in one.values}
            self.diagnostics[one.name.removesuffix(": status")] = values | {"message": one.message}

    @property
    def log(self):
        return self.log_path.read_text()

    def start(self, *command, environment=None, **pipes):
        log = self.enter_context(self.log_path.open("a"))
        process = subprocess.Popen(
            [*map(str, command)],
            env=self.environment | (environment or {}),
            start_new_session=True,
            text=True,
            **{"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log} | pipes,
        )
        self.callback(self.interrupt, process)
        return process

    def interrupt(self, process):
        """Ctrl-C, which a terminal sends to the whole group. Returns whether that ended all of it."""
        with suppress(ProcessLookupError, subprocess.TimeoutExpired):
            process.stdin.close() if process.stdin else os.killpg(process.pid, signal.SIGINT)
            process.wait(15)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
            return False
        return True

    def executable(self, name, *ros_arguments, **parameters):
        pairs = [word for key, value in parameters.items() for word in ("-p", f"{key}:={value}")]
        path = Path(get_package_prefix("thermobs_ros"), "lib/thermobs_ros", name)
        return self.start(path, "--ros-args", *ros_arguments, *pairs)

    def launch(self, name, **arguments):
        return self.start("ros2", "launch", "thermobs_ros", name, *(f"{key}:={v}" for key, v in arguments.items()))

    def stack(self, flight):
        path = self.folder / f"{abs(hash(flight))}.npy"
        np.save(path, frames_of(flight))
        return path

    def camera(self, *options, flight=HOVER, environment=None):
        """Returns a function that sets the camera's fault, and gives the stamp of the last frame before that."""
        command = sys.executable, Path(__file__).with_name("camera.py"), self.stack(flight), *options
        process = self.start(*command, environment=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

        def set_mode(mode):
            print(mode, file=process.stdin, flush=True)
            self.spin(0.01)
            return int(process.stdout.readline())

        return set_mode

    def spin(self, seconds):
        """Returns the reports heard meanwhile."""
        first, end_s = len(self.reports), time.monotonic() + seconds
        while time.monotonic() < end_s:
            self._executor.spin_once(0.01)
        return self.reports[first:]

    def until(self, condition, timeout_s=40):
        end_s = time.monotonic() + timeout_s
        while not (result := condition()):
            assert time.monotonic() < end_s, f"timed out after {self.reports[-1:]}\n{self.log}"
            self._executor.spin_once(0.02)
        return result

    def first_report_that(self, condition, timeout_s=40):
        """For a state that passes: the next such report."""
        return next(report for report in self._coming(timeout_s) if condition(report))

    def report_that(self, condition, timeout_s=40):
        """For a state that lasts: the last of a run of such reports.

        The state before may show at first, so one run may break. Another fails, unless a busy machine is the cause.
        """
        run, broken_by = 0, []
        for report in self._coming(timeout_s):
            if condition(report):
                run += 1
            else:
                broken_by += [report] * (run > 0 and not _LOAD_REASONS & set(report.reasons))
                run = 0
            assert len(broken_by) < 2, f"it flickers: {broken_by}"
            if run == _STEADY_REPORTS:
                return report
        return None

    def _coming(self, timeout_s):
        end_s = time.monotonic() + timeout_s
        for index in count(len(self.reports)):
            self.until(lambda index=index: len(self.reports) > index, end_s - time.monotonic())
            yield self.reports[index]

    def set_parameter(self, node, name, value):
        parameter = Parameter(name, value=value).to_parameter_msg()
        return self.call(SetParameters, f"{node}/set_parameters", parameters=[parameter]).results[0]

    def message(self, kind, topic, condition=lambda message: True):
        heard = []
        subscription = self.node.create_subscription(kind, topic, heard.append, 10)
        message = self.until(lambda: heard and condition(heard[-1]) and heard[-1])
        self.node.destroy_subscription(subscription)
        return message

    def call(self, kind, service, **fields):
        client = self.node.create_client(kind, service)
        self.until(client.service_is_ready)
        self.spin(0.2)  # the way back is discovered separately
        future = client.call_async(kind.Request(**fields))
        self.until(future.done)
        return future.result()
