"""Compiles or loads every kernel before the first real frame, which would otherwise wait for it."""

from collections.abc import Iterator
from copy import deepcopy

import cv2
import numpy as np

from thermobs_ros.core.arrays import halved, quartered
from thermobs_ros.core.candidates.slant import Slant
from thermobs_ros.core.confirm.mesh import Mesh
from thermobs_ros.core.confirm.openings import OPENING_FIELDS, Y
from thermobs_ros.core.confirm.outline import outlines_of_mesh
from thermobs_ros.core.ego.ground import fit_ground
from thermobs_ros.core.geometry.camera import Camera
from thermobs_ros.core.geometry.lines import no_lines
from thermobs_ros.core.ingest.colour import warm_up_colour
from thermobs_ros.core.ingest.decode import counts_of
from thermobs_ros.core.ingest.panels import hard_edges
from thermobs_ros.core.ingest.repeats import typical_change
from thermobs_ros.core.networks import LandingNetworks, Networks
from thermobs_ros.core.params import Config
from thermobs_ros.core.pipeline import Pipeline
from thermobs_ros.core.track.association import common_shift_px
from thermobs_ros.core.track.rows import TRACK_FIELDS
from thermobs_ros.core.wires.warm_up import accept_wires, warm_up_wires

_PERIOD_NS = 200_000_000


def warm_up(config: Config) -> None:
    warm_up_colour()
    counts_of(np.zeros((1, 1), np.uint8))
    typical_change(np.zeros((1, 1), np.uint8))
    hard_edges(np.zeros((1, 1), np.uint8))
    config = deepcopy(config)
    config.temporal_filter.hits = 1

    def accept_all(variants: np.ndarray) -> np.ndarray:
        return np.ones(len(variants))

    def one_person(levels: np.ndarray) -> np.ndarray:
        return np.array([[[10], [10], [20], [30], [1], [0]]], np.float32)

    zone = LandingNetworks(one_person, lambda crops: np.ones((len(crops), 2)), lambda crops: np.zeros((len(crops), 2)))
    pipeline = Pipeline(config, Networks(accept_all, accept_all, zone, accept_wires), Camera(hfov_deg=40))
    for index, pixels in enumerate(_flight()):
        pipeline.step(pixels, index * _PERIOD_NS)
    if config.wires.enabled:
        warm_up_wires()
    quartered(pixels)
    halved(pixels)
    _outline_a_mesh(pixels)
    Slant(0.5, (pixels.shape[1], len(pixels))).upright(pixels)
    common_shift_px(np.empty((0, TRACK_FIELDS)), no_lines())
    fit_ground(np.empty((0, 2)), np.empty(0), np.empty(0), np.zeros(3), 0.0, np.zeros(3))


def _outline_a_mesh(pixels: np.ndarray) -> None:
    openings = np.ones((2, OPENING_FIELDS), np.float32)
    openings[:, Y] = 50, 150
    outlines_of_mesh(pixels, Mesh(openings, 1.0), no_lines(), 0.0)


def _flight() -> Iterator[np.ndarray]:
    """A pole and a crane before ground that streams past, so that every stage has work."""
    texture = cv2.GaussianBlur(np.random.default_rng(0).normal(8000, 900, (192, 256)).astype(np.float32), (0, 0), 2)
    x, y = np.meshgrid(np.arange(-128, 128, dtype=np.float32), np.arange(-96, 96, dtype=np.float32))
    for index in range(5):
        nearing = 1 + index * np.maximum(y, 0) / 2000
        pixels = cv2.remap(texture, x / nearing + 128, y / nearing + 96, cv2.INTER_LINEAR).astype(np.uint16)
        pixels[20:150, [60, 61, 180, 181]] += 2000
        pixels[22:26, 182:220] += 2000
        yield pixels
