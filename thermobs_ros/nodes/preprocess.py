"""The preprocess node. It has the cleaned frames, so it draws the overlay too."""

from thermobs_ros.core.data import Frame
from thermobs_ros.core.preprocess import preprocess
from thermobs_ros.io.rig import Feed
from thermobs_ros.nodes.base import Process, StageNode
from thermobs_ros.nodes.overlay import OverlayPublisher


class PreprocessNode(StageNode):
    def __init__(self, process: Process, feed: Feed) -> None:
        super().__init__("preprocess", process, feed.camera.name)
        self._overlay = OverlayPublisher(self)
        self.listen("frames", Frame, self._on_frame)
        self.offer("clean_frames")

    def _on_frame(self, frame: Frame) -> None:
        with self.stepping():
            frame = preprocess(frame, self.config.preprocess)
        self._overlay.remember(frame)
        self.send("clean_frames", frame)
