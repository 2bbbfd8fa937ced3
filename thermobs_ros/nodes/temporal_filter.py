"""The temporal filter node. Frames never wait for verdicts, nor for the landing zone."""

from thermobs_ros.core.data import Detections, Tracks, Verdicts
from thermobs_ros.core.landing.joiner import Joiner
from thermobs_ros.core.temporal_filter import TemporalFilter
from thermobs_ros.io.rig import Feed
from thermobs_ros.nodes.base import Process, StageNode


class TemporalFilterNode(StageNode):
    def __init__(self, process: Process, feed: Feed) -> None:
        super().__init__("temporal_filter", process, feed.camera.name)
        self._filter = TemporalFilter(self.config.temporal_filter)
        self.listen("tracks", Tracks, self._on_tracks)
        self.listen("verdicts", Verdicts, self._on_verdicts, is_sparse=True)
        self.offer("confirmed")
        self._joiner = Joiner(self.config.landing_zone)
        if self.config.landing_zone.enabled:
            self.listen("zone_objects", Detections, self._on_zone_objects, is_sparse=True)

    def _on_zone_objects(self, found: Detections) -> None:
        with self._step_lock:
            self._joiner.accept(found)

    def _on_verdicts(self, verdicts: Verdicts) -> None:
        with self._step_lock:
            self._filter.accept(verdicts)

    def _on_tracks(self, tracks: Tracks) -> None:
        with self.stepping():
            detections = self._filter.step(tracks)
            if self.config.landing_zone.enabled:
                detections = self._joiner.step(detections, tracks.motion)
        self.send("confirmed", detections)
