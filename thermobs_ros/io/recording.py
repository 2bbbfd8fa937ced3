"""What every reader of recorded input gives."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from thermobs_ros.core.calibration import Calibration
from thermobs_ros.core.camera import Camera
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
    mount_rad: tuple[float, ...] | None = None

    def completed(self, camera: Camera) -> Camera:
        """The camera, with what the user left open taken from the recording."""
        if isinstance(self.calibration, InputError):
            if not camera.has_lens:
                raise self.calibration
            return camera.completed(None, self.mount_rad)
        return camera.completed(self.calibration, self.mount_rad)
