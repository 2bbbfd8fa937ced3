"""The fusion node: publishes /obstacles after every frame, and on a timer when frames stop."""

import math
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from std_msgs.msg import Bool
from std_srvs.srv import SetBool
from vision_msgs.msg import Detection2DArray
from visualization_msgs.msg import MarkerArray

from thermobs_ros.core.data import Detections
from thermobs_ros.core.frame import FrameInfo
from thermobs_ros.core.fuse.fusion import Fusion
from thermobs_ros.core.fuse.report import Report
from thermobs_ros.core.pipeline import CONFIRMED, Stage
from thermobs_ros.core.status import Reason, Status
from thermobs_ros.io.odometry_messages import odometry_of
from thermobs_ros.msg import ObstacleArray
from thermobs_ros.nodes.outputs.crew import CrewOutputs
from thermobs_ros.nodes.outputs.markers import markers_of
from thermobs_ros.nodes.outputs.messages import detections_of, obstacle_array_of
from thermobs_ros.nodes.outputs.overlay import ScenePublisher
from thermobs_ros.nodes.outputs.planners import PlannerOutputs
from thermobs_ros.nodes.runtime.base import ENABLED_ECHO_TOPIC, ENABLED_TOPIC, LATCHED, Process, StageNode
from thermobs_ros.nodes.runtime.health import explained
from thermobs_ros.nodes.stages.companions import now_ns
from thermobs_ros.nodes.stages.odometry import OdometrySubscription

_WATCH_S = 0.01
_BLIND_PERIOD_S = 0.1
_SIDE_OUTPUT_PERIOD_S = 0.095  # markers, cloud and scan
_LOG_PERIOD_S = 1.0
_ODOMETRY_POLL_S = 0.25


class FusionNode(StageNode):
    def __init__(self, stage: Stage, process: Process) -> None:
        super().__init__(stage, process)
        cameras = [feed.camera.name for feed in process.settings.feeds]
        self._fusion, self._frame = (
            Fusion(self.config, cameras, process.first_id),
            process.settings.body_frame,
        )
        self._order = threading.Lock()  # reports go out in the order in which they were made
        self._infos: dict[str, FrameInfo] = {}
        self._live: list[str] = []
        self._is_enabled, self._age_s = True, math.nan
        self._published_s = self._side_published_s = self._logged_s = time.monotonic()
        self._logged: object = None
        self._obstacles = self.create_publisher(ObstacleArray, "obstacles", 10)
        self._markers = self.create_publisher(MarkerArray, "obstacles/markers", 2)
        self._planners = PlannerOutputs(self)
        self._crew, self._scenes = CrewOutputs(self, self._fusion.map), ScenePublisher(self, cameras)
        self._odometry_frame = ""
        if topic := self.resolved(process.settings.odometry_topic):
            self._odometry = OdometrySubscription(self, topic, self.surviving(self._on_odometry))
            self.every(_ODOMETRY_POLL_S, self._follow_silence)
        self._detections = {name: self.create_publisher(Detection2DArray, f"{name}/detections", 10) for name in cameras}
        self._enabled = self.create_publisher(Bool, ENABLED_TOPIC, LATCHED)
        self._has_been_told = False
        self.create_subscription(Bool, ENABLED_ECHO_TOPIC, self._on_echo, LATCHED)
        self.create_service(SetBool, "obstacles/enable", self._on_enable)
        for name in cameras:
            self.listen(CONFIRMED, self._on_detections, name)

    def start(self) -> None:
        self.process.start_thread(self._watch)

    def diagnostic_values(self) -> dict[str, object]:
        return {"frame_age_ms": f"{1e3 * self._age_s:.1f}", "cameras": ", ".join(self._live) or "none"}

    def _on_enable(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        self._set_enabled(request.data)
        response.success, response.message = True, "enabled" if request.data else "disabled"
        return response

    def _on_echo(self, enabled: Bool) -> None:
        if not self._has_been_told:
            self._set_enabled(enabled.data)

    def _set_enabled(self, is_enabled: bool) -> None:
        self._is_enabled, self._has_been_told = is_enabled, True
        self._enabled.publish(Bool(data=is_enabled))

    def _on_detections(self, detections: Detections) -> None:
        info = detections.info
        with self._order:
            with self.stepping():
                report = self._fused(partial(self._fusion.step, detections), time.monotonic())
            self._infos[info.camera], self._odometry_frame = info, info.odometry_frame or self._odometry_frame
            self._publish(report, info)
        self._age_s = (self.get_clock().now().nanoseconds - info.stamp_ns) * 1e-9
        if self._detections[info.camera].get_subscription_count():
            self._detections[info.camera].publish(detections_of(report, info))

    def _follow_silence(self) -> None:
        """Frames bring the odometry. Without them it is heard directly, so that what is remembered still warns."""
        if self._live or not self._infos:
            self._odometry.close()
        else:
            self._odometry.poll()

    def _on_odometry(self, message: Any) -> None:
        with self._order:
            self._fusion.follow_odometry(odometry_of(message, now_ns(self)), time.monotonic())

    def _watch(self) -> None:
        """A thread, because it costs a tenth of what a timer this fast would."""
        check = self.surviving(self._check_silence)
        while not self.process.stop.wait(_WATCH_S):
            check()

    def _check_silence(self) -> None:
        with self._order:
            now_s = time.monotonic()
            live = self._fusion.live_cameras(now_s)
            if live != self._live or (not live and now_s - self._published_s >= _BLIND_PERIOD_S):
                self._publish(self._fused(self._fusion.report, now_s))

    def _fused(self, fuse: Callable[[float], Report], now_s: float) -> Report:
        """A fault in the stage must not leave the topic silent, nor its cause in the stage's memory."""
        try:
            return fuse(now_s)
        except Exception:
            self._fusion.reset()
            stamp_ns = max((info.stamp_ns for info in self._infos.values()), default=0)
            self._publish(Report.blind(stamp_ns, Reason.FUSION_FAILED))
            raise

    def _publish(self, report: Report, info: FrameInfo | None = None) -> None:
        now_s = self._published_s = time.monotonic()
        self._live = self._fusion.live_cameras(now_s)
        if not self._is_enabled:
            report = Report.blind(report.stamp_ns, Reason.DISABLED)
        self.health.count_listeners(self._obstacles.get_subscription_count())
        for reason in self.health.own_reasons():
            report = report.with_reason(reason)
        self._obstacles.publish(obstacle_array_of(report, self._frame))
        self._crew.publish(report, self._odometry_frame, now_s)
        self._scenes.publish(report, info, self._live, now_s)
        self.health.set_outcome(report.reasons, report.status)
        if now_s - self._side_published_s >= _SIDE_OUTPUT_PERIOD_S:
            self._side_published_s = now_s
            self._publish_side_outputs(report)
        if (report.status, report.reasons) != self._logged and now_s - self._logged_s >= _LOG_PERIOD_S:
            self._logged, self._logged_s = (report.status, report.reasons), now_s
            self._log(report)

    def _publish_side_outputs(self, report: Report) -> None:
        if self._markers.get_subscription_count():
            self._markers.publish(markers_of(report, self._infos, self._live, self._frame))
        self._planners.publish(report, self._infos)

    def _log(self, report: Report) -> None:
        if report.status in (Status.OK, Status.INITIALISING):
            self.get_logger().info(f"status {report.status.label}")
        else:
            self.get_logger().warning(f"status {report.status.label} ({explained(report.reasons)})")
