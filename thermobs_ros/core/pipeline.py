"""All the stages for one camera in a plain loop, as the command line runs them."""

from collections.abc import Callable

import numpy as np

from thermobs_ros.core.calibration import Calibration
from thermobs_ros.core.candidates import CandidateFinder
from thermobs_ros.core.classifier import Classifier, Network
from thermobs_ros.core.data import Frame, Report
from thermobs_ros.core.errors import InputError
from thermobs_ros.core.fusion import Fusion
from thermobs_ros.core.ingest import Ingest
from thermobs_ros.core.params import Config
from thermobs_ros.core.preprocess import preprocess
from thermobs_ros.core.temporal_filter import TemporalFilter
from thermobs_ros.core.tracker import Tracker

DEFAULT_CAMERA = "front"


class Pipeline:
    def __init__(
        self,
        config: Config,
        networks: tuple[Network, Network],
        calibration: Calibration | None = None,
        hfov_deg: float | None = None,
    ) -> None:
        self.ingest = Ingest(config.ingest, DEFAULT_CAMERA, calibration, hfov_deg)
        self._config = config
        self._finder = CandidateFinder(config.candidates)
        self._tracker = Tracker(config.tracker)
        self._classifier = Classifier(config.classifier, config.temporal_filter, *networks)
        self._filter = TemporalFilter(config.temporal_filter)
        self._fusion = Fusion(config.fusion, [DEFAULT_CAMERA])

    def reset(self) -> None:
        self.ingest.reset()  # the other stages follow the new epoch

    def step(
        self, pixels: np.ndarray | InputError, stamp_ns: int, on_stage_done: Callable[[str], None] = lambda name: None
    ) -> tuple[Frame, Report]:
        """The cleaned frame, and what is known after it."""
        frame = self.ingest.step(pixels, stamp_ns)
        on_stage_done("ingest")
        frame = preprocess(frame, self._config.preprocess)
        on_stage_done("preprocess")
        candidates = self._finder.step(frame)
        on_stage_done("candidates")
        tracks, patches = self._tracker.step(candidates)
        on_stage_done("tracker")
        verdicts = self._classifier.step(patches) if patches else None
        on_stage_done("classifier")
        detections = self._filter.step(tracks, verdicts)
        on_stage_done("temporal_filter")
        report = self._fusion.step(detections, frame.info.time_s)
        on_stage_done("fusion")
        return frame, report
