import importlib.util
import os
import signal

import pytest

# Whatever the shell says, test traffic stays on this machine.
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ.pop("ROS_STATIC_PEERS", None)
if os.environ.get("ROS_DISTRO") == "humble":
    os.environ["ROS_LOCALHOST_ONLY"] = "1"

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it, and would pass that on

if importlib.util.find_spec("rclpy") is None:
    collect_ignore_glob = ["test_*.py"]


@pytest.fixture(scope="session")
def launch_system():
    if importlib.util.find_spec("launch_ros") is None:
        (pytest.fail if os.environ.get("THERMOBS_REQUIRE_LAUNCH") else pytest.skip)("ros2 launch is not installed")
