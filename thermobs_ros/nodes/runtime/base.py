"""What the nodes share: parameters, links to their neighbours, diagnostics and surviving errors."""

import math
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile

from thermobs_ros.core.errors import InputError
from thermobs_ros.core.pipeline import Link, Stage
from thermobs_ros.msg import StageData
from thermobs_ros.nodes.runtime.health import Health
from thermobs_ros.nodes.runtime.packing import pack, unpack
from thermobs_ros.nodes.runtime.settings import Settings
from thermobs_ros.nodes.runtime.tuning import Tuning
from thermobs_ros.nodes.runtime.watchdog import STUCK_S

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
ENABLED_TOPIC = "obstacles/_enabled"
ENABLED_ECHO_TOPIC = "obstacles/_enabled_echo"  # the cameras remember it for a fusion that restarts
_LINK_DEPTH = 3  # frames; the oldest is dropped
_REPEAT_ERROR_S = 10.0


@dataclass
class Process:
    """What the nodes of one process have in common."""

    settings: Settings
    namespace: str  # ends in a slash
    restarts: int
    stop: threading.Event
    is_warm: threading.Event = field(default_factory=threading.Event)
    nodes: list["StageNode"] = field(default_factory=list)
    threads: list[threading.Thread] = field(default_factory=list)
    has_failed: bool = False
    tuning: Tuning | None = None  # once the nodes are made

    @property
    def first_id(self) -> int:
        """After a restart, ids must not repeat those that subscribers remember."""
        return 1 + self.restarts % 2000 * 1_000_000

    def start_thread(self, work: Callable[[], None]) -> None:
        """A thread that dies takes the process with it, so that the launch file can start it afresh."""

        def guarded() -> None:
            try:
                work()
            except Exception:
                if not self.stop.is_set():
                    traceback.print_exc()
                    self.has_failed = True
                    self.stop.set()

        self.threads.append(threading.Thread(target=guarded, daemon=True))
        self.threads[-1].start()


class StageNode(Node):
    """A link within a process hands its data over directly. A link between processes is a hidden topic."""

    def __init__(self, stage: Stage, process: Process, camera: str = "") -> None:
        namespace = (process.namespace + camera).rstrip("/") or "/"
        super().__init__(stage.name, cli_args=["--ros-args", "-r", f"__ns:={namespace}", "-r", f"__node:={stage.name}"])
        self.stage, self.process, self.config, self.camera = stage, process, process.settings.config, camera
        self.health = Health(is_restarted=process.restarts > 0)
        self.inputs: dict[tuple[str, Link], Callable[[Any], None]] = {}
        self.outputs: dict[tuple[str, Link], Callable[[Any], None] | None] = {
            (name, link): None
            for name in ([camera] if camera else [feed.camera.name for feed in process.settings.feeds])
            for link in process.settings.links_in_use(stage.outputs)
        }
        self._link_publishers: list[Any] = []
        self._last_index: dict[str, int] = {}
        self._step_lock = threading.Lock()
        self._step_started_s = self._ticked_s = math.inf
        self._declare(stage.settings)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self.every(1.0, self._publish_diagnostics)
        process.nodes.append(self)

    def start(self) -> None:
        """Called once all the nodes of the process are linked."""

    def problem(self) -> str:
        return ""

    def diagnostic_values(self) -> dict[str, object]:
        return {}

    def resolved(self, topic: str | None) -> str | None:
        """A topic that the user named: relative to the graph's namespace, not the camera's, and remapped."""
        if topic is None or topic == "none":
            return None
        remapped = self.resolve_topic_name(topic)
        if remapped != self.resolve_topic_name(topic, only_expand=True):
            return str(remapped)
        return topic if topic.startswith("/") else self.process.namespace + topic

    def typed_topic(self, camera: str, link: Link) -> str:
        """Where users see a link."""
        return f"{self.process.namespace}{camera}/{link.name}"

    def fault_topic(self, camera: str) -> str:
        """A stage that raises names a Reason here, with which that camera's ingest node marks the next frames."""
        return f"{self.process.namespace}{camera}/_faults"

    def every(self, period_s: float, callback: Callable[[], None]) -> Any:
        """On the steady clock, since simulated time stands still while a bag is paused."""
        return self.create_timer(period_s, self.surviving(callback), clock=Clock(clock_type=ClockType.STEADY_TIME))

    def surviving(self, callback: Callable[..., None]) -> Callable[..., None]:
        def call(message: object = None) -> None:
            try:
                callback() if message is None else callback(message)
            except Exception:  # no node dies of one frame
                self.health.errors += 1
                if not self.process.stop.is_set():
                    self.get_logger().error(
                        f"skipped after an error: {traceback.format_exc()}", throttle_duration_sec=_REPEAT_ERROR_S
                    )

        return call

    @contextmanager
    def stepping(self) -> Iterator[None]:
        """Around the stage's own work: it is timed, and never runs on two threads at once."""
        with self._step_lock:
            self._step_started_s = time.monotonic()
            try:
                yield
                self.health.count_step(time.monotonic() - self._step_started_s)
            finally:
                self._step_started_s = math.inf

    def is_stuck(self) -> bool:
        """In a step, or anywhere else that keeps its timers from running."""
        return time.monotonic() - min(self._step_started_s, self._ticked_s) > STUCK_S

    def listen(self, link: Link, handler: Callable[[Any], None], camera: str = "") -> None:
        if link in self.process.settings.links_in_use(self.stage.inputs):
            self.inputs[camera or self.camera, link] = self.surviving(handler)

    def send(self, results: dict[Link, Any]) -> None:
        for link, data in results.items():
            if data is None:
                continue
            if self.process.restarts:
                self.health.count_listeners(sum(one.get_subscription_count() for one in self._link_publishers))
            for reason in self.health.own_reasons():
                data = replace(data, info=data.info.with_reason(reason))
            self.health.set_outcome(data.info.reasons)
            if deliver := self.outputs.get((data.info.camera, link)):
                deliver(data)

    def link(self) -> None:
        local_inputs = {key: handler for node in self.process.nodes for key, handler in node.inputs.items()}
        for key in self.outputs:
            self.outputs[key] = local_inputs.get(key) or self._publishing(key)
        for key, handler in self.inputs.items():
            if not any(key in node.outputs and key[1] in node.stage.outputs for node in self.process.nodes):
                receive = self.surviving(partial(self._receive, key[1], handler))
                self.create_subscription(StageData, self._topic(key), receive, _LINK_DEPTH)

    def is_heard(self) -> bool:
        return all(publisher.get_subscription_count() for publisher in self._link_publishers)

    def _topic(self, key: tuple[str, Link]) -> str:
        return f"{self.process.namespace}{key[0]}/_{key[1].name}"

    def _publishing(self, key: tuple[str, Link]) -> Callable[[Any], None]:
        publisher = self.create_publisher(StageData, self._topic(key), _LINK_DEPTH)
        self._link_publishers.append(publisher)
        return lambda data: publisher.publish(pack(data))

    def _receive(self, link: Link, handler: Callable[[Any], None], message: StageData) -> None:
        data: Any = unpack(message, link.kind)
        if not link.is_sparse:
            self.health.dropped += max(data.info.index - self._last_index.get(data.info.camera, data.info.index) - 1, 0)
            self._last_index[data.info.camera] = data.info.index
        if self.process.is_warm.is_set():
            handler(data)

    def _declare(self, sections: Sequence[str]) -> None:
        for name, declared in self.config.declarations().items():
            if name.partition(".")[0] in sections or name in sections:
                # Typed dynamically, so that 1 serves for 1.0. Config checks the type and the range.
                about = ParameterDescriptor(
                    description=declared.metadata["text"], read_only=declared.metadata["fixed"], dynamic_typing=True
                )
                self.declare_parameter(name, self.config.get(name), about, ignore_override=True)
        self.add_on_set_parameters_callback(self._set_parameters)

    def _set_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        assert self.process.tuning
        try:
            self.process.tuning.change(
                {one.name: one.value for one in parameters if one.name in self.config.declarations()}
            )
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _publish_diagnostics(self) -> None:
        self._ticked_s = time.monotonic()
        name = f"{self.get_fully_qualified_name().lstrip('/')}: status"
        message = DiagnosticArray(
            status=[self.health.take_status(name, self.camera or "thermobs", self.problem(), self.diagnostic_values())]
        )
        message.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(message)
