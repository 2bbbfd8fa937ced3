"""A node that runs a network for all cameras, on a thread of its own, so that no frame waits for it."""

import threading
from collections import deque
from collections.abc import Callable
from typing import Any

from std_msgs.msg import String

from thermobs_ros.core.faults import reason_for
from thermobs_ros.core.networks import LandingNetworks, Networks
from thermobs_ros.core.pipeline import VERDICTS, Stage, Supplies
from thermobs_ros.inference.models import load_landing_networks, load_mast_networks
from thermobs_ros.nodes.outputs.verdict_topic import VerdictTopic
from thermobs_ros.nodes.runtime.base import Process, StageNode


class WorkerNode(StageNode):
    def __init__(self, stage: Stage, process: Process) -> None:
        config = process.settings.config
        if stage.name == "classifier":
            self._network, gate = load_mast_networks(config.classifier)
            networks, self._title, waiting = Networks(self._network, gate), "ResNet50", 2
        else:
            self._network, verifier, context = load_landing_networks(config)
            networks = Networks(landing_zone=LandingNetworks(self._network, verifier, context))
            self._title, waiting = "The landing-zone detector", 1  # always the newest frame
        super().__init__(stage, process)
        self._jobs: list[tuple[deque[Any], Callable[[Any], None]]] = []
        self._has_work, self._logged_backend = threading.Event(), ""
        for feed in process.settings.feeds:
            self._serve(feed.camera.name, Supplies(config, networks, process.first_id), waiting)

    def _serve(self, camera: str, supplies: Supplies, waiting: int) -> None:
        """Past `waiting` requests, the oldest is dropped."""
        assert self.stage.build
        ((link, step),) = self.stage.build(supplies).items()
        requests: deque[Any] = deque(maxlen=waiting)
        topic = VerdictTopic(self, camera) if VERDICTS in self.stage.outputs else None
        faults = self.create_publisher(String, self.fault_topic(camera), 10)

        def on_request(request: Any) -> None:
            self.health.dropped += len(requests) == waiting
            requests.append(request)
            self._has_work.set()

        def answer(request: Any) -> None:
            try:
                with self.stepping():
                    results = step(request)
            except Exception as error:
                faults.publish(String(data=reason_for(error, stops_the_frame=False).name))
                raise
            self.send(results or {})
            if topic and results:
                topic.publish(results[VERDICTS])

        self._jobs.append((requests, self.surviving(answer)))
        self.listen(link, on_request, camera)

    def start(self) -> None:
        self.process.start_thread(self._work)
        self.process.start_thread(self._network.build_engine)

    def diagnostic_values(self) -> dict[str, object]:
        backend, problem = self._network.backend, self._network.tensorrt_problem
        if backend != self._logged_backend:
            self._logged_backend = backend
            self.get_logger().info(f"{self._title} runs on {backend}" + f" (not TensorRT: {problem})" * bool(problem))
        return {"backend": backend, "tensorrt_problem": problem or "none"}

    def _work(self) -> None:
        while not self.process.stop.is_set():
            self._has_work.wait(0.2)
            self._has_work.clear()
            while any(requests for requests, _ in self._jobs) and not self.process.stop.is_set():
                for requests, answer in self._jobs:
                    if requests:
                        answer(requests.popleft())
