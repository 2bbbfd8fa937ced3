"""The classifier node. One serves all cameras, on a thread of its own."""

import threading
from collections import deque

from thermobs_ros.core.classifier import Classifier
from thermobs_ros.core.data import TrackPatches
from thermobs_ros.inference.models import load_networks
from thermobs_ros.nodes.base import Process, StageNode

_WAITING_ROUNDS = 2  # for each camera; the oldest is dropped


class ClassifierNode(StageNode):
    def __init__(self, process: Process) -> None:
        super().__init__("classifier", process, sections=["classifier", "temporal_filter.hits"])
        self._resnet, gate = load_networks(self.config.classifier)
        cameras = [feed.camera.name for feed in process.settings.feeds]
        self._classifiers = {
            name: Classifier(self.config.classifier, self.config.temporal_filter, self._resnet, gate)
            for name in cameras
        }
        self._waiting: dict[str, deque[TrackPatches]] = {name: deque(maxlen=_WAITING_ROUNDS) for name in cameras}
        self._has_work, self._logged_backend = threading.Event(), ""
        for name in cameras:
            self.listen("patches", TrackPatches, self._on_patches, name)
            self.offer("verdicts", name)

    def start(self) -> None:
        self.process.start_thread(self._work)
        self.process.start_thread(self._resnet.build_engine)

    def diagnostic_values(self) -> dict[str, object]:
        if self._resnet.backend != self._logged_backend:
            self._logged_backend, problem = self._resnet.backend, self._resnet.tensorrt_problem
            self.get_logger().info(
                f"ResNet50 runs on {self._logged_backend}" + f" (not TensorRT: {problem})" * bool(problem)
            )
        return {"backend": self._resnet.backend, "tensorrt_problem": self._resnet.tensorrt_problem or "none"}

    def _on_patches(self, request: TrackPatches) -> None:
        waiting = self._waiting[request.info.camera]
        self.health.dropped += len(waiting) == _WAITING_ROUNDS
        waiting.append(request)
        self._has_work.set()

    def _work(self) -> None:
        judge = self.surviving(self._judge)
        while not self.process.stop.is_set():
            self._has_work.wait(0.2)
            self._has_work.clear()
            while any(self._waiting.values()) and not self.process.stop.is_set():
                for waiting in filter(None, self._waiting.values()):
                    judge(waiting.popleft())

    def _judge(self, request: TrackPatches) -> None:
        with self.stepping():
            verdicts = self._classifiers[request.info.camera].step(request)
        self.send("verdicts", verdicts)
