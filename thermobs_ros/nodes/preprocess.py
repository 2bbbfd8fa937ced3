"""The preprocess node. It has the cleaned frames, so it draws the overlay and feeds the landing zone too."""

from thermobs_ros.core.cadence import Cadence
from thermobs_ros.core.data import Frame
from thermobs_ros.core.preprocess import preprocess
from thermobs_ros.io.rig import Feed
from thermobs_ros.nodes.base import Process, StageNode
from thermobs_ros.nodes.overlay import OverlayPublisher


class PreprocessNode(StageNode):
    def __init__(self, process: Process, feed: Feed) -> None:
        super().__init__(
            "preprocess",
            process,
            feed.camera.name,
            ["preprocess", "landing_zone.every_n_frames", "landing_zone.every_s"],
        )
        self._overlay = OverlayPublisher(self)
        self.listen("frames", Frame, self._on_frame)
        self.offer("clean_frames")
        self._looks = Cadence()
        if self.config.landing_zone.enabled:
            self.offer("looks")

    def _on_frame(self, frame: Frame) -> None:
        with self.stepping():
            frame = preprocess(frame, self.config.preprocess)
        self._overlay.remember(frame)
        self.send("clean_frames", frame)
        zone = self.config.landing_zone
        if zone.enabled and self._looks.picks(frame.info, zone.every_n_frames, zone.every_s):
            self.send("looks", frame)  # last, when this frame's masts have gone out
