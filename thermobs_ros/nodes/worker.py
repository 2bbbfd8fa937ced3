"""A node that runs a network for all cameras, on a thread of its own, so that no frame waits for it."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from thermobs_ros.inference.models import BestNetwork
from thermobs_ros.nodes.base import Process, StageNode


class WorkerNode(StageNode):
    def __init__(self, stage: str, process: Process, sections: Sequence[str], network: BestNetwork, title: str) -> None:
        super().__init__(stage, process, sections=sections)
        self._network, self._title = network, title
        self._jobs: list[tuple[deque[Any], Callable[[Any], None]]] = []
        self._has_work, self._logged_backend = threading.Event(), ""

    def serve(self, camera: str, links: tuple[str, str], kind: type, step: Callable[[Any], Any], waiting: int) -> None:
        """Answer each request on the first link with `step`, on the second. Past `waiting`, the oldest is dropped."""
        requests: deque[Any] = deque(maxlen=waiting)

        def on_request(request: Any) -> None:
            self.health.dropped += len(requests) == waiting
            requests.append(request)
            self._has_work.set()

        def answer(request: Any) -> None:
            with self.stepping():
                result = step(request)
            self.send(links[1], result)

        self._jobs.append((requests, self.surviving(answer)))
        self.listen(links[0], kind, on_request, camera, is_sparse=True)
        self.offer(links[1], camera)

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
