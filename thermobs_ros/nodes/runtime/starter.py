"""Starts the whole graph from another program, for the demo and the benchmark."""

import json
import os
import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ament_index_python import get_package_prefix

from thermobs_ros.nodes.runtime.settings import large_frame_environment


def graph_command(**settings: object) -> list[str]:
    """`ros2 launch` where that exists, and otherwise the same nodes in one process."""
    if shutil.which("ros2"):
        return ["ros2", "launch", "thermobs_ros", "mono.launch.py", *(f"{k}:={v}" for k, v in settings.items())]
    words = [word for name, value in settings.items() for word in ("-p", f"{name}:={json.dumps(str(value))}")]
    return [f"{get_package_prefix('thermobs_ros')}/lib/thermobs_ros/graph", "--ros-args", *words]


@contextmanager
def running(command: list[str], output: int | None = None) -> Iterator[subprocess.Popen[bytes]]:
    """In a process group of its own, which gets a Ctrl-C at the end."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it, and would pass that on
    environment = os.environ | ({} if command[0] == "ros2" else large_frame_environment(hears_a_driver=True))
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=environment, start_new_session=True
    ) as graph:
        try:
            yield graph
        finally:
            with suppress(ProcessLookupError):
                os.killpg(graph.pid, signal.SIGINT)
