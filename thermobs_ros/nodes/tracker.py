"""The tracker node."""

from thermobs_ros.core.data import Candidates
from thermobs_ros.core.tracker import Tracker
from thermobs_ros.io.rig import Feed
from thermobs_ros.nodes.base import Process, StageNode


class TrackerNode(StageNode):
    def __init__(self, process: Process, feed: Feed) -> None:
        super().__init__("tracker", process, feed.camera.name)
        self._tracker = Tracker(self.config.tracker)
        self.listen("candidates", Candidates, self._on_candidates)
        self.offer("tracks")
        self.offer("patches")

    def _on_candidates(self, candidates: Candidates) -> None:
        with self.stepping():
            tracks, patches = self._tracker.step(candidates)
        self.send("tracks", tracks)
        if patches:
            self.send("patches", patches)
