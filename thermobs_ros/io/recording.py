"""What every reader of recorded input gives."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from thermobs_ros.core.calibration import Calibration
from thermobs_ros.core.errors import InputError

DEFAULT_FPS = 30.0


@dataclass(frozen=True)
class Shot:
    """One frame as it was stored, or the reason why it could not be read."""

    stamp_ns: int
    pixels: np.ndarray | InputError


@dataclass
class Recording:
    shots: Iterator[Shot]
    frame_count: int | None
    fps: float
    calibration: Calibration | InputError | None = None  # an error matters only if the user gives no other
