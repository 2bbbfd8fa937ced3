"""One frame, and what is known about it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from thermobs_ros.core.geometry.calibration import Calibration
from thermobs_ros.core.geometry.geodesy import Fix
from thermobs_ros.core.geometry.mount import Mount
from thermobs_ros.core.geometry.odometry import OwnMotion
from thermobs_ros.core.preprocess.clean import clean
from thermobs_ros.core.preprocess.params import PreprocessParams
from thermobs_ros.core.status import Reason


@dataclass(frozen=True)
class Arrival:
    """What a running graph, or a bag, knows of a frame besides its pixels and its stamp."""

    frame_id: str = ""
    mount: Mount | None = None  # from TF
    age_s: float = 0.0
    odometry_frame: str = ""
    fix: Fix | None = None  # the newest


@dataclass(frozen=True)
class FrameInfo:
    """Travels with everything that is made from one frame."""

    camera: str
    epoch: int  # changes with the clock, the frame size or the mount, and after faults; every stage then starts afresh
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
    origin_px: tuple[int, int] = (0, 0)  # of `size_px` within the input image, which may have bars or a crop
    measured_mount_rad: tuple[float, ...] | None = None  # with MOUNT_DISAGREES: yaw right, pitch up, roll right
    travel: tuple[float, ...] | None = None  # from the tracker on: the direction of travel in the aircraft frame
    odometry_frame: str = ""  # in TF: the one that `own_motion` is in
    fix: Fix | None = None  # the newest, repeated until the next

    def with_reason(self, reason: Reason) -> "FrameInfo":
        return replace(self, reasons=self.reasons | {reason})


@dataclass(frozen=True)
class Frame:
    info: FrameInfo
    pixels: np.ndarray  # uint16 (rows, columns); empty for a frame that could not be decoded
    cleaning: PreprocessParams | None = None  # what is yet to be done to them

    @cached_property
    def counts(self) -> np.ndarray:
        """The pixels, cleaned."""
        return clean(self.pixels, self.cleaning) if self.cleaning else self.pixels
