"""Ctrl-C at the worst moment: while rclpy is building a message that it has taken."""

import sys
from pathlib import Path

import pytest
from ament_index_python import get_package_prefix
from harness import Bench
from sensor_msgs.msg import Image
from thermobs_ros.msg import Alert, TrackArray

_INTERRUPTED = """
import importlib, runpy, signal, sys

module, name = sys.argv[1:3]
kind = getattr(importlib.import_module(module), name)
build = kind.__init__

def interrupt_and_build(message, **fields):
    signal.raise_signal(signal.SIGINT)
    build(message, **fields)

kind.__init__ = interrupt_and_build
sys.argv = sys.argv[3:]
runpy.run_path(sys.argv[0], run_name="__main__")
"""
PREFIX = Path(get_package_prefix("thermobs_ros"))
EXAMPLE = Path(__file__).parents[2] / "examples" / "own_classifier.py"
SOUNDER = PREFIX / "lib/thermobs_ros/sounder", "--ros-args", "-p", "command:=cat"
DOCTOR = PREFIX / "bin/thermobs", "doctor", "--topic", "/image", "--seconds", 30


@pytest.mark.parametrize(
    ("command", "kind", "topic", "exit_code"),
    [((EXAMPLE,), TrackArray, "/tracks", 0), (SOUNDER, Alert, "/obstacles/alert", 0), (DOCTOR, Image, "/image", 130)],
    ids=["example", "sounder", "doctor"],
)
def test_ctrl_c_ends_a_program_without_a_traceback(tmp_path, command, kind, topic, exit_code):
    with Bench(tmp_path) as bench:
        publisher = bench.node.create_publisher(kind, topic, 1)
        program = bench.start(sys.executable, "-c", _INTERRUPTED, kind.__module__, kind.__name__, *command)
        bench.until(lambda: publisher.publish(kind()) or program.poll() is not None)
    assert "Traceback" not in bench.log
    assert program.returncode == exit_code
