"""Obstacles in a single picture, where there is no time to confirm anything over."""

from copy import deepcopy

import numpy as np

from thermobs_ros.core.frame import Frame
from thermobs_ros.core.fuse.report import Report
from thermobs_ros.core.geometry.camera import Camera
from thermobs_ros.core.landing.suppression import MOST_BOXES
from thermobs_ros.core.networks import Networks
from thermobs_ros.core.params import Config
from thermobs_ros.core.pipeline import Pipeline

_MOST_GATE_SCORE = 0.2  # what the gate drops gets no second chance here


def detect_still(pixels: np.ndarray, config: Config, networks: Networks, camera: Camera) -> tuple[Frame, Report]:
    """Every candidate is judged once, and one hit is enough. Raises InputError for an unusable picture."""
    config = deepcopy(config)
    config.temporal_filter.hits = config.landing_zone.hits = 1
    config.landing_zone.most_objects = MOST_BOXES
    config.wires.hits, config.wires.search = 1, "full"
    config.classifier.schedule = "all"
    config.classifier.gate_score = min(config.classifier.gate_score, _MOST_GATE_SCORE, config.classifier.min_score)
    pipeline = Pipeline(config, networks, camera)
    frame, report = pipeline.step(pixels, 0, camera=camera.name)
    pipeline.ingests[0].raise_if_unusable()
    return frame, report
