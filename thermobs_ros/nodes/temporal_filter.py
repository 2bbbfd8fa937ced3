"""The temporal filter node. Frames never wait for verdicts."""

from thermobs_ros.core.data import Tracks, Verdicts
from thermobs_ros.core.temporal_filter import TemporalFilter
from thermobs_ros.io.rig import Feed
from thermobs_ros.nodes.base import Process, StageNode


class TemporalFilterNode(StageNode):
    def __init__(self, process: Process, feed: Feed) -> None:
        super().__init__("temporal_filter", process, feed.camera.name)
        self._filter = TemporalFilter(self.config.temporal_filter)
        self.listen("tracks", Tracks, self._on_tracks)
        self.listen("verdicts", Verdicts, self._on_verdicts)
        self.offer("confirmed")

    def _on_verdicts(self, verdicts: Verdicts) -> None:
        with self._step_lock:
            self._filter.accept(verdicts)

    def _on_tracks(self, tracks: Tracks) -> None:
        with self.stepping():
            detections = self._filter.step(tracks)
        self.send("confirmed", detections)
