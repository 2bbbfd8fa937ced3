"""The sounder: speaks /obstacles/alert through eSpeak NG, or any program that reads its text from standard input."""

import shlex
import shutil
import subprocess
import threading
import time
from contextlib import suppress
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from thermobs_ros.core.alert.speech import Heard, Speech, Utterance
from thermobs_ros.core.errors import InputError
from thermobs_ros.msg import Alert

SPEAKER = "espeak-ng -v en-gb -s 190"
_POLL_S = 0.1
_LONGEST_UTTERANCE_S = 10.0  # a player that hangs must not silence the next warning


class SounderNode(Node):
    def __init__(self) -> None:
        super().__init__("sounder")
        self._command = shlex.split(self._setting("command", SPEAKER, "It is given each text on standard input."))
        if not (self._command and shutil.which(self._command[0])):
            raise InputError(f"the sounder cannot find '{shlex.join(self._command)}'; apt install espeak-ng")
        self._speech = Speech(self._setting("cautions", False, "Speak cautions too."), time.monotonic())
        self._voice: subprocess.Popen[str] | None = None
        self._saying: Utterance | None = None
        self._began_s = 0.0
        self.create_subscription(Alert, "obstacles/alert", self._on_alert, 1)
        self.create_timer(_POLL_S, self._poll, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def hush(self) -> None:
        if self._voice:
            self._voice.kill()
            self._voice.wait()
        self._voice = self._saying = None

    def _setting(self, name: str, default: str | bool, text: str) -> Any:
        return self.declare_parameter(name, default, ParameterDescriptor(description=text, read_only=True)).value

    def _on_alert(self, alert: Alert) -> None:
        has_seen = bool(alert.header.stamp.sec or alert.header.stamp.nanosec)
        self._speech.hear(Heard(alert.level, alert.text, alert.notice, alert.serial), has_seen, time.monotonic())
        self._poll()

    def _poll(self) -> None:
        now_s = time.monotonic()
        if self._voice and (self._voice.poll() is not None or now_s - self._began_s > _LONGEST_UTTERANCE_S):
            if self._voice.returncode != 0:
                self.get_logger().error(f"{self._command[0]} failed or hung, so the alert may not have been heard")
            self.hush()
        if utterance := self._speech.next(self._saying, now_s):
            self.hush()
            self.get_logger().info(f"says: {utterance.text}")
            self._saying, self._began_s = utterance, now_s
            self._voice = subprocess.Popen(self._command, stdin=subprocess.PIPE, text=True)
            with suppress(BrokenPipeError), self._voice.stdin as words:  # type: ignore[union-attr]
                words.write(utterance.text + "\n")


def sound(stop: threading.Event) -> int:
    node, executor = SounderNode(), SingleThreadedExecutor()
    executor.add_node(node)
    try:
        while not stop.is_set():
            executor.spin_once()  # its timer ends the wait
    finally:
        node.hush()
    return 0
