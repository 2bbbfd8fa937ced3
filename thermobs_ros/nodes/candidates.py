"""The candidates node."""

from thermobs_ros.core.candidates import CandidateFinder
from thermobs_ros.core.data import Frame
from thermobs_ros.io.rig import Feed
from thermobs_ros.nodes.base import Process, StageNode


class CandidatesNode(StageNode):
    def __init__(self, process: Process, feed: Feed) -> None:
        super().__init__("candidates", process, feed.camera.name)
        self._finder = CandidateFinder(self.config.candidates)
        self.listen("clean_frames", Frame, self._on_frame)
        self.offer("candidates")

    def _on_frame(self, frame: Frame) -> None:
        with self.stepping():
            candidates = self._finder.step(frame)
        self.send("candidates", candidates)
