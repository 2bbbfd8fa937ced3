"""What passes from one stage to the next. Arrays of lines have the columns of `core.lines`."""

from dataclasses import dataclass, replace

import numpy as np

from thermobs_ros.core.calibration import Calibration
from thermobs_ros.core.status import Reason, Status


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


@dataclass(frozen=True)
class TrackPatches:
    info: FrameInfo
    ids: np.ndarray
    patches: np.ndarray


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


@dataclass(frozen=True)
class Report:
    stamp_ns: int
    status: Status
    reasons: frozenset[Reason]
    obstacles: list[Obstacle]

    def with_reason(self, reason: Reason) -> "Report":
        status = max(self.status, reason.status, key=lambda one: one.gravity)
        return replace(self, status=status, reasons=self.reasons | {reason})
