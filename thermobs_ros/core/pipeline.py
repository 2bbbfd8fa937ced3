"""All the stages in a plain loop, as the command line runs them."""

from collections.abc import Callable, Sequence

import numpy as np

from thermobs_ros.core.cadence import Cadence
from thermobs_ros.core.camera import DEFAULT_CAMERA, Camera
from thermobs_ros.core.candidates import CandidateFinder
from thermobs_ros.core.classifier import Classifier
from thermobs_ros.core.data import Detections, Frame, Report
from thermobs_ros.core.errors import InputError
from thermobs_ros.core.fusion import Fusion
from thermobs_ros.core.ingest import Ingest
from thermobs_ros.core.landing.joiner import Joiner
from thermobs_ros.core.landing.stage import LandingZone
from thermobs_ros.core.networks import Networks
from thermobs_ros.core.own_motion import OdometrySample
from thermobs_ros.core.params import Config
from thermobs_ros.core.preprocess import preprocess
from thermobs_ros.core.temporal_filter import TemporalFilter
from thermobs_ros.core.tracker import Tracker

_LARGEST_SKEW_NS = 1_000_000_000  # between cameras; a longer step back is a new start


class _CameraStages:
    def __init__(self, config: Config, networks: Networks, camera: Camera) -> None:
        self.ingest = Ingest(config.ingest, camera)
        self._config = config
        self._finder = CandidateFinder(config.candidates)
        self._tracker = Tracker(config.tracker)
        self._classifier = Classifier(config.classifier, config.temporal_filter, networks.resnet, networks.gate)
        self._filter = TemporalFilter(config.temporal_filter)
        self._zone = LandingZone(config.landing_zone, *networks.landing_zone) if networks.landing_zone else None
        self._looks, self._joiner = Cadence(), Joiner(config.landing_zone)

    def step(
        self, pixels: np.ndarray | InputError, stamp_ns: int, done: Callable[[str], None]
    ) -> tuple[Frame, Detections]:
        frame = self.ingest.step(pixels, stamp_ns)
        done("ingest")
        frame = preprocess(frame, self._config.preprocess)
        done("preprocess")
        candidates = self._finder.step(frame)
        done("candidates")
        tracks, patches = self._tracker.step(candidates)
        done("tracker")
        verdicts = self._classifier.step(patches) if patches else None
        done("classifier")
        detections = self._filter.step(tracks, verdicts)
        done("temporal_filter")
        if self._zone:
            if self._looks.picks(
                frame.info, self._config.landing_zone.every_n_frames, self._config.landing_zone.every_s
            ):
                self._joiner.accept(self._zone.step(frame))
            detections = self._joiner.step(detections, tracks.motion)
            done("landing_zone")
        return frame, detections


class Pipeline:
    """Set `on_stage_done` to be told each stage's name as it finishes."""

    def __init__(self, config: Config, networks: Networks, *cameras: Camera) -> None:
        self.on_stage_done: Callable[[str], None] = lambda name: None
        self._stages = {camera.name: _CameraStages(config, networks, camera) for camera in cameras or [Camera()]}
        self._fusion = Fusion(config.fusion, config.threat, list(self._stages))
        self._stamp_ns, self._clock_s = 0, 0.0

    @property
    def ingests(self) -> Sequence[Ingest]:
        return [stages.ingest for stages in self._stages.values()]

    def step(
        self,
        pixels: np.ndarray | InputError,
        stamp_ns: int,
        odometry: Sequence[OdometrySample] = (),
        camera: str = DEFAULT_CAMERA,
    ) -> tuple[Frame, Report]:
        """The cleaned frame, and what is known after it."""
        for sample in odometry:
            self._stages[camera].ingest.odometry.add(sample)
        frame, detections = self._stages[camera].step(pixels, stamp_ns, self.on_stage_done)
        if not -_LARGEST_SKEW_NS < stamp_ns - self._stamp_ns < 0:
            self._clock_s += max(stamp_ns - self._stamp_ns, 0) * 1e-9
            self._stamp_ns = stamp_ns
        report = self._fusion.step(detections, self._clock_s)
        self.on_stage_done("fusion")
        return frame, report
