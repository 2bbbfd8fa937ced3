"""What a microbolometer and its video processing do to a scene."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

COUNTS_PER_KELVIN = 100.0
_COUNTS_AT_AMBIENT = 8000.0


@dataclass(frozen=True)
class SensorModel:
    blur_px: float = 0.6
    noise_k: float = 0.06
    stripes_k: float = 0.04
    gain_stripes: float = 0.001  # these show where the scene is far from ambient, as the sky is
    dead_fraction: float = 1e-4


class Sensor:
    """One camera, with its own fixed pattern."""

    def __init__(self, model: SensorModel, shape: tuple[int, int], rng: Generator) -> None:
        self._model = model
        self._column_offsets_k = (model.stripes_k * rng.standard_normal(shape[1])).astype(np.float32)
        self._column_gains = (1 + model.gain_stripes * rng.standard_normal(shape[1])).astype(np.float32)
        self._dead = rng.integers(0, shape[0] * shape[1], round(model.dead_fraction * shape[0] * shape[1]))
        self._dead_counts = rng.choice([0, 16383], len(self._dead))

    def expose(self, scene_k: np.ndarray, rng: Generator) -> np.ndarray:
        """14-bit counts from a scene in kelvin above ambient."""
        image = cv2.GaussianBlur(scene_k, (0, 0), self._model.blur_px) * self._column_gains + self._column_offsets_k
        image += np.float32(self._model.noise_k) * rng.standard_normal(image.shape, np.float32)
        counts = np.clip(image * COUNTS_PER_KELVIN + (_COUNTS_AT_AMBIENT + 0.5), 0, 16383).astype(np.uint16)
        counts.flat[self._dead] = self._dead_counts
        return counts


def as_video(image: np.ndarray, rng: Generator) -> np.ndarray:
    """8 bits, through a random choice of the gain control and sharpening that cameras apply."""
    image = image.astype(np.float32)
    if rng.random() < 0.5:  # local tone mapping, which leaves halos
        image -= rng.uniform(0.2, 0.8) * cv2.blur(cv2.blur(image, (21, 21)), (21, 21))
    if rng.random() < 0.5:
        image += rng.uniform(0.3, 1.8) * (image - cv2.GaussianBlur(image, (0, 0), rng.uniform(0.8, 2.5)))
    shares = np.linspace(rng.uniform(0.001, 0.03), rng.uniform(0.95, 0.999), 17)
    levels = np.quantile(image[::4, ::4], shares) + np.arange(17) * 1e-3
    equalised = rng.uniform(0, 0.7)
    greys = equalised * np.linspace(0, 1, 17) + (1 - equalised) * (levels - levels[0]) / (levels[-1] - levels[0])
    return np.rint(255 * np.interp(image, levels, greys)).astype(np.uint8)


def compressed(video: np.ndarray, rng: Generator) -> np.ndarray:
    encoded = cv2.imencode(".jpg", video, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(55, 98))])[1]
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE))
