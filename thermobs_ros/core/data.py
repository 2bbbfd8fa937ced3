"""What passes from one stage to the next. Arrays of lines have the columns of `core.lines`."""

import math
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from thermobs_ros.core.calibration import Calibration
from thermobs_ros.core.landing.boxes import KINDS
from thermobs_ros.core.own_motion import OwnMotion
from thermobs_ros.core.status import Reason, Status

UPRIGHT = -1


@dataclass(frozen=True)
class FrameInfo:
    """Travels with everything that is made from one frame."""

    camera: str
    epoch: int  # changes when time runs backwards or the frame size changes; every stage then starts afresh
    index: int
    stamp_ns: int
    time_s: float  # always advances, even where stamps repeat
    period_s: float
    size_px: tuple[int, int]  # columns, rows
    quantum_counts: float
    is_fresh: bool  # usable pixels that have not been seen before
    reasons: frozenset[Reason]
    calibration: Calibration | None
    own_motion: OwnMotion | None = None
    frame_id: str = ""  # in TF

    def with_reason(self, reason: Reason) -> "FrameInfo":
        return replace(self, reasons=self.reasons | {reason})


@dataclass(frozen=True)
class Frame:
    info: FrameInfo
    counts: np.ndarray  # uint16 (rows, columns); empty for a frame that could not be decoded


@dataclass(frozen=True)
class Candidates:
    info: FrameInfo
    lines: np.ndarray
    flow_image: np.ndarray  # uint8; empty unless the frame is fresh
    is_round: bool  # whether the classifier is due
    patches: np.ndarray  # one for each line in a round, else none


@dataclass(frozen=True)
class Tracks:
    info: FrameInfo
    ids: np.ndarray
    lines: np.ndarray
    sightings: np.ndarray  # how many frames each has been seen in
    is_coasting: np.ndarray
    is_round: bool
    motion: np.ndarray  # the camera's own since the last fresh frame, as a homography


@dataclass(frozen=True)
class TrackPatches:
    info: FrameInfo
    ids: np.ndarray
    patches: np.ndarray
    strengths: np.ndarray


@dataclass(frozen=True)
class Verdicts:
    info: FrameInfo  # of the frame that the patches were cut from
    ids: np.ndarray
    scores: np.ndarray
    is_hit: np.ndarray


@dataclass(frozen=True)
class Detections:
    """The obstacles that one camera has confirmed."""

    info: FrameInfo
    ids: np.ndarray
    lines: np.ndarray
    scores: np.ndarray  # NaN for an unclassified one
    is_coasting: np.ndarray
    kinds: np.ndarray  # UPRIGHT, or a kind of `core.landing.boxes`


class Threat(IntEnum):
    """The values are those of the constants in Obstacle.msg."""

    NONE = 0
    CAUTION = 1
    WARNING = 2


@dataclass(frozen=True)
class View:
    """The sighting that an obstacle's angles come from."""

    camera: str
    stamp_s: float
    ends: np.ndarray  # directions of the top and the base in the aircraft frame, (2, 3)
    is_top_cut: bool  # by the frame's edge
    is_base_cut: bool
    own_motion: OwnMotion | None
    is_fresh: bool


@dataclass(frozen=True)
class Obstacle:
    id: int
    kind: str
    score: float
    azimuth_rad: float  # of the top, positive right. Angles are NaN without a calibration.
    elevation_rad: float
    width_rad: float
    height_rad: float
    is_coasting: bool
    lines: dict[str, np.ndarray]  # by camera
    view: View
    range_m: float = math.nan  # to the top
    range_sigma_m: float = math.nan
    time_to_contact_s: float = math.nan
    threat: Threat = Threat.CAUTION

    @property
    def may_move(self) -> bool:
        return self.kind in KINDS

    def ends_m(self) -> np.ndarray:
        """The top and the base in the aircraft frame, (2, 3). The base lies as far out as the top."""
        up = self.view.own_motion.world_from_body[2] if self.view.own_motion else np.array([0, 0, 1])
        levels = np.sqrt(np.maximum(1 - (self.view.ends @ up) ** 2, 1e-3))
        return self.view.ends * (self.range_m * levels[0] / levels)[:, None]


@dataclass(frozen=True)
class Report:
    stamp_ns: int
    status: Status
    reasons: frozenset[Reason]
    obstacles: list[Obstacle]

    def with_reason(self, reason: Reason) -> "Report":
        status = max(self.status, reason.status, key=lambda one: one.gravity)
        return replace(self, status=status, reasons=self.reasons | {reason})
