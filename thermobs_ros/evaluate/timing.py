"""CPU time per frame, stage by stage."""

import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
import onnxruntime

from thermobs_ros.core.classify.params import ClassifierParams
from thermobs_ros.core.errors import InputError
from thermobs_ros.core.geometry.camera import Camera
from thermobs_ros.core.ingest.decode import to_levels
from thermobs_ros.core.landing.detector import detect
from thermobs_ros.core.landing.levels import levels_of, shrunk
from thermobs_ros.core.landing.params import LandingZoneParams
from thermobs_ros.core.landing.spotter import PROPOSAL_SHARE
from thermobs_ros.core.params import Config
from thermobs_ros.core.pipeline import Pipeline
from thermobs_ros.core.warm_up import warm_up
from thermobs_ros.inference.models import load_landing_networks, load_networks
from thermobs_ros.io.recording import Shot

_PEER_STRIDE_PX = 32


class TimedPipeline:
    """On one CPU thread, whatever the configuration says."""

    def __init__(self, config: Config, camera: Camera) -> None:
        config.update({"classifier.threads": 1, "classifier.backend": "cpu"})
        warm_up(config)
        self.stage_ms: dict[str, list[float]] = defaultdict(list)
        self._pipeline = Pipeline(config, load_networks(config), camera)
        self._pipeline.on_stage_done = self._lap
        self._since_s = 0.0

    def step(self, shot: Shot) -> None:
        self._since_s = time.process_time()
        self._pipeline.step(shot.pixels, shot.stamp_ns, shot.odometry, arrival=shot.arrival)

    def _lap(self, stage: str) -> None:
        now_s = time.process_time()
        self.stage_ms[stage].append(1e3 * (now_s - self._since_s))
        self._since_s = now_s


class TimedDetector:
    """The landing-zone detector on every frame, with its scaling and Soft-NMS, to set beside a peer."""

    def __init__(self) -> None:
        self.stage_ms: dict[str, list[float]] = {"network": []}
        self._network, *_ = load_landing_networks(Config(classifier=ClassifierParams(backend="cpu")))

    def step(self, shot: Shot) -> None:
        counts, started_s = to_levels(shot.pixels), time.process_time()
        detect(self._network, levels_of(shrunk(counts)[0]), PROPOSAL_SHARE * LandingZoneParams.min_score)
        self.stage_ms["network"].append(1e3 * (time.process_time() - started_s))


class TimedPeer:
    """Any ONNX network that takes one RGB image. Only the network is timed: not its scaling, nor its decoding."""

    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.stage_ms: dict[str, list[float]] = {"network": []}
        try:
            self._session = onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"])
            (self._input,) = self._session.get_inputs()
            self.step(Shot(0, np.zeros((_PEER_STRIDE_PX, _PEER_STRIDE_PX), np.uint8)))
        except Exception as error:  # ONNX Runtime's errors share no other base
            raise InputError(
                f"{path} is not an ONNX network for one RGB image: {str(error).splitlines()[0]}"
            ) from error
        self.stage_ms["network"].clear()

    def step(self, shot: Shot) -> None:
        pixels = to_levels(shot.pixels)
        sides = zip(self._input.shape[2:], pixels.shape, strict=True)
        rows, columns = (fixed if isinstance(fixed, int) else own + -own % _PEER_STRIDE_PX for fixed, own in sides)
        grey = cv2.resize(pixels.astype(np.float32) / max(int(pixels.max()), 1), (columns, rows))
        batch = np.repeat(grey[None, None], 3, axis=1)
        started_s = time.process_time()
        self._session.run(None, {self._input.name: batch})
        self.stage_ms["network"].append(1e3 * (time.process_time() - started_s))
