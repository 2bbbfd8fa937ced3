"""One obstacle, as users get it."""

import math
from collections.abc import Mapping
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from thermobs_ros.core.fuse.path import FlightPath
from thermobs_ros.core.geometry.odometry import OwnMotion
from thermobs_ros.core.landing.boxes import KINDS

WIDEST_RANGE_DOUBT = 0.15  # one sigma, as a share; anything vaguer is unknown


class Threat(IntEnum):
    """The values are those of the constants in Obstacle.msg."""

    NONE = 0
    CAUTION = 1
    WARNING = 2


class View(NamedTuple):
    """The sighting that an obstacle's angles come from."""

    camera: str
    stamp_s: float
    ends: np.ndarray  # directions of the top and the base in the aircraft frame, (2, 3)
    is_top_cut: bool  # by the frame's edge
    is_base_cut: bool
    own_motion: OwnMotion | None
    is_fresh: bool
    path: FlightPath | None = None
    inverse_range: float = math.nan  # of the top, in the lengths of `path`, however vague
    inverse_sigma: float = math.nan


class Obstacle(NamedTuple):
    """A tuple, since each is copied several times a frame, and a dataclass is slow at that."""

    id: int
    kind: str
    score: float
    azimuth_rad: float  # of the top, positive right. Angles are NaN without a calibration.
    elevation_rad: float
    width_rad: float
    height_rad: float
    is_coasting: bool
    lines: dict[str, np.ndarray]  # by camera, in pixels of its input image
    view: View
    range_m: float = math.nan  # to the top
    range_sigma_m: float = math.nan
    time_to_contact_s: float = math.nan
    threat: Threat = Threat.CAUTION
    # A wire's `lines` join its ends in view, and its angles, range and threat are those of `view.ends[0]`.
    polylines: Mapping[str, np.ndarray] = {}  # a wire's pixels, (n, 2), by camera
    span_m: np.ndarray | None = None  # a ranged wire's points in the aircraft frame, (n, 3)
    is_inferred: bool = False  # a span deduced from its supports

    @property
    def may_move(self) -> bool:
        return self.kind in KINDS

    def renumbered(self, number: int) -> "Obstacle":
        """As `_replace`, in a third of the time."""
        return Obstacle._make((number, *self[1:]))

    def ends_m(self) -> np.ndarray:
        """The top and the base in the aircraft frame, (2, 3). The base lies as far out as the top."""
        up = self.view.path.axes[2] if self.view.path else np.array([0, 0, 1])
        levels = np.sqrt(np.maximum(1 - (self.view.ends @ up) ** 2, 1e-3))
        return self.view.ends * (self.range_m * levels[0] / levels)[:, None]
