"""Made-up clouds and farmland."""

import cv2
import numpy as np
from numpy.random import Generator

from thermobs_ros.core.kernel import kernel


def fractal_noise(rng: Generator, rows: int, columns: int, roughness: float = 0.55) -> np.ndarray:
    """float32 noise with detail at every scale, zero mean and unit deviation. Higher `roughness` is finer."""
    noise = np.zeros((3, 3), np.float32)
    amplitude, size = 1.0, 4
    while size < 2 * max(rows, columns):
        shape = (min(size, rows), min(size, columns))
        noise = cv2.resize(noise, shape[::-1], interpolation=cv2.INTER_CUBIC)
        noise += amplitude * rng.standard_normal(shape, np.float32)
        amplitude, size = amplitude * roughness, size * 2
    return standardised(noise)


def standardised(image: np.ndarray) -> np.ndarray:
    return ((image - image.mean()) / (image.std() + 1e-6)).astype(np.float32)


def farmland(rng: Generator, size_px: int = 1024) -> np.ndarray:
    """Fields, hedges and winding roads seen from above, with zero mean and unit deviation."""
    land = np.zeros((size_px, size_px), np.float32)
    for _ in range(150):
        field = (tuple(rng.uniform(0, size_px, 2)), tuple(rng.uniform(30, 200, 2)), rng.uniform(0, 180))
        corners = cv2.boxPoints(field).astype(np.int32)
        cv2.fillConvexPoly(land, corners, (rng.normal(),))
        if rng.random() < 0.3:
            cv2.polylines(land, [corners], True, (rng.normal(0, 1.5),), 2)
    for _ in range(6):
        heading = rng.uniform(0, 2 * np.pi) + np.cumsum(rng.normal(0, 0.12, 100))
        road = rng.uniform(0, size_px, 2) + 10 * np.cumsum(np.stack([np.cos(heading), np.sin(heading)], 1), 0)
        cv2.polylines(land, [road.astype(np.int32)], False, (rng.uniform(1, 2.5),), int(rng.integers(2, 6)))
    return standardised(cv2.GaussianBlur(land, (0, 0), 0.8) + 0.7 * fractal_noise(rng, size_px, size_px, 0.85))


def ground_from(picture: np.ndarray) -> np.ndarray:
    """A real picture from above, in the form that `farmland` gives."""
    return standardised(cv2.resize(picture.astype(np.float32), (512, 512)))


@kernel
def mirrored(texture: np.ndarray, u: float, v: float) -> float:
    """A point of a square texture that repeats by mirroring."""
    last = len(texture) - 1.001
    u, v = abs(u - 2 * last * np.floor(u / (2 * last) + 0.5)), abs(v - 2 * last * np.floor(v / (2 * last) + 0.5))
    column, row = int(u), int(v)
    u, v = u - column, v - row
    upper = texture[row, column] * (1 - u) + texture[row, column + 1] * u
    return upper * (1 - v) + (texture[row + 1, column] * (1 - u) + texture[row + 1, column + 1] * u) * v
