"""From pixels to directions in the aircraft frame."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from thermobs_ros.core.errors import InputError
from thermobs_ros.core.geometry.lenses import Lens, lens_of
from thermobs_ros.core.geometry.rotation import camera_rotation

_COEFFICIENT_COUNTS = {"plumb_bob": (0, 4, 5, 8), "rational_polynomial": (8, 12, 14), "equidistant": (4,)}


@dataclass(frozen=True)
class Calibration:
    """A lens and its mount.

    With the model `polynomial`, `coefficients` holds two square tables, for azimuth and then elevation in
    degrees, whose entry [i][j] multiplies x**i * y**j.
    """

    size_px: tuple[int, int]  # columns, rows
    intrinsics_px: tuple[float, ...]  # fx, fy, cx, cy
    model: str = "plumb_bob"
    coefficients: tuple[float, ...] = ()
    mount_rad: tuple[float, ...] = (0.0, 0.0, 0.0)  # yaw right, pitch up, roll right

    def __post_init__(self) -> None:
        if not all(map(math.isfinite, (*self.intrinsics_px, *self.coefficients, *self.mount_rad))):
            raise InputError("the calibration holds a value that is not a finite number")
        if len(self.intrinsics_px) != 4 or min(*self.intrinsics_px[:2], *self.size_px) <= 0:
            raise InputError("the calibration needs a positive image size and positive focal lengths")
        if self.model == "polynomial":
            return
        if self.model not in _COEFFICIENT_COUNTS:
            raise InputError(f"distortion model '{self.model}' is not one of {', '.join(_COEFFICIENT_COUNTS)}")
        if len(self.coefficients) not in _COEFFICIENT_COUNTS[self.model]:
            raise InputError(f"distortion model '{self.model}' cannot have {len(self.coefficients)} coefficients")

    def fitted_to(self, size_px: tuple[int, int]) -> "Calibration":
        """The same lens for frames of this size: scaled, or with up to three rows of telemetry more or less."""
        (columns, rows), (own_columns, own_rows) = size_px, self.size_px
        if columns == own_columns and abs(rows - own_rows) <= 3:
            return self
        scale = columns / own_columns
        if self.model == "polynomial" or abs(rows - own_rows * scale) > 3:
            raise InputError(f"the calibration is for {own_columns}x{own_rows} but frames are {columns}x{rows}")
        fx, fy, cx, cy = self.intrinsics_px
        intrinsics = (fx * scale, fy * scale, (cx + 0.5) * scale - 0.5, (cy + 0.5) * scale - 0.5)
        return replace(self, size_px=size_px, intrinsics_px=intrinsics)

    @property
    def body_from_optical(self) -> np.ndarray:
        return _rotation_of(self.mount_rad)

    def to_plane(self, pixels: np.ndarray) -> np.ndarray:
        """Pixels (n, 2) as x/z and y/z in optical axes. Well outside the picture it is finite, but only rough."""
        return self._lens.to_plane(pixels)

    def to_pixels(self, plane: np.ndarray) -> np.ndarray:
        """The inverse of `to_plane`."""
        return self._lens.to_pixels(plane)

    def directions(self, pixels: np.ndarray) -> np.ndarray:
        """Unit vectors (n, 3) in the aircraft frame for pixels (n, 2)."""
        rotation = self.body_from_optical
        rays = self.to_plane(pixels) @ rotation[:, :2].T + rotation[:, 2]
        return rays / np.sqrt(np.einsum("ij,ij->i", rays, rays))[:, None]

    def pixels_at(self, directions: np.ndarray) -> np.ndarray:
        """The inverse of `directions`, for vectors of any length. NaN for those behind the camera."""
        rays = directions @ self.body_from_optical
        return self.to_pixels(rays[:, :2] / np.where(rays[:, 2:] > 0, rays[:, 2:], math.nan))

    def in_view(self, directions: np.ndarray) -> np.ndarray:
        """Whether each direction (n, 3) in the aircraft frame lies within the picture."""
        pixels = self.pixels_at(directions) + 0.5
        return ((pixels >= 0) & (pixels <= self.size_px)).all(axis=1)

    @property
    def _lens(self) -> Lens:
        return lens_of(self.size_px, self.intrinsics_px, self.model, self.coefficients)


@lru_cache(maxsize=32)
def _rotation_of(mount_rad: tuple[float, ...]) -> np.ndarray:
    rotation = camera_rotation(*mount_rad)
    rotation.flags.writeable = False
    return rotation


@lru_cache(maxsize=32)
def from_hfov(hfov_deg: float, size_px: tuple[int, int]) -> Calibration:
    """An ideal lens with square pixels, whose field spans the frame from edge to edge."""
    check_hfov(hfov_deg)
    focal_px = size_px[0] / 2 / math.tan(math.radians(hfov_deg) / 2)
    return Calibration(size_px, (focal_px, focal_px, (size_px[0] - 1) / 2, (size_px[1] - 1) / 2))


def check_hfov(hfov_deg: float) -> None:
    if not 1 <= hfov_deg <= 170:
        raise InputError(f"hfov must be from 1 to 170 degrees, not {hfov_deg:g}")
