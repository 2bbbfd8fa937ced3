"""Bad weather and bad video, as a thermal camera would show them, each at five severities.

Weather takes contrast away and leaves the sensor's noise, so each of those puts back the noise that it scaled down.
"""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from thermobs_ros.sim.textures import fractal_noise

SEVERITIES = (1, 2, 3, 4, 5)


def corrupted(pixels: np.ndarray, name: str, severity: int, rng: Generator) -> np.ndarray:
    """A float32 copy of a grey picture."""
    return CORRUPTIONS[name](pixels.astype(np.float32), severity, rng).astype(np.float32)


def _noise(image: np.ndarray) -> float:
    """From second differences down the columns, to which poles and stripes add nothing. At least that of rounding."""
    return max(float(np.median(np.abs(np.diff(image[:, ::4], 2, axis=0)))) / 1.65, 0.3)


def _with_noise_restored(
    changed: np.ndarray, image: np.ndarray, kept: float | np.ndarray, rng: Generator
) -> np.ndarray:
    return changed + _noise(image) * np.sqrt(1 - np.square(kept)) * rng.standard_normal(image.shape, np.float32)


def _veiled(image: np.ndarray, transmission: float | np.ndarray, rng: Generator) -> np.ndarray:
    air = np.median(image[::4, ::4])
    return _with_noise_restored(air + (image - air) * transmission, image, transmission, rng)


def _patchiness(shape: tuple[int, ...], rng: Generator) -> np.ndarray:
    """Smooth, from 0 to 1."""
    return 0.5 + 0.5 * np.tanh(cv2.resize(fractal_noise(rng, 16, 20), shape[::-1], interpolation=cv2.INTER_CUBIC))


def _fog(image: np.ndarray, severity: int, rng: Generator) -> np.ndarray:
    return _veiled(image, 0.72**severity, rng)


def _cloud(image: np.ndarray, severity: int, rng: Generator) -> np.ndarray:
    return _veiled(image, np.exp(-0.55 * severity * _patchiness(image.shape, rng)), rng)


def _falling(image: np.ndarray, severity: int, length_px: float, noises: float, rng: Generator) -> np.ndarray:
    """Drops or flakes near the lens, in a veil of all those further off."""
    marks, lean = np.zeros(image.shape, np.uint8), rng.normal(0, 0.4)
    for start in rng.uniform(0, image.shape[::-1], (severity * image.size // 2000, 2)):
        end = start + rng.uniform(0.3, 1) * length_px * np.array([np.sin(lean), np.cos(lean)])
        cv2.line(marks, start.astype(int).tolist(), end.astype(int).tolist(), (int(rng.integers(256)),), 1, cv2.LINE_AA)
    blurred = cv2.GaussianBlur(marks.astype(np.float32) / 255, (0, 0), 0.9)
    return _veiled(image, 0.85**severity, rng) + noises * _noise(image) * blurred


def _rain(image: np.ndarray, severity: int, rng: Generator) -> np.ndarray:
    wet = np.clip(4 * (_patchiness(image.shape, rng) - 1) + 0.35 * severity, 0, 1)  # water on the window
    return _falling(image + wet * (_blur(image, 4, rng) - image), severity, 12, 12, rng)


def _snow(image: np.ndarray, severity: int, rng: Generator) -> np.ndarray:
    return _falling(image, severity, 4, -60, rng)


def _blur(image: np.ndarray, severity: int, rng: Generator) -> np.ndarray:
    return _with_noise_restored(cv2.GaussianBlur(image, (0, 0), 0.3 + 0.35 * severity), image, 0.4, rng)


def _motion_blur(image: np.ndarray, severity: int, rng: Generator) -> np.ndarray:
    smear, angle = np.zeros((13, 13), np.float32), rng.uniform(0, np.pi)
    for share in np.linspace(-1, 1, 41):
        smear[round(6 + share * severity * np.sin(angle)), round(6 + share * severity * np.cos(angle))] += 1 / 41
    return _with_noise_restored(cv2.filter2D(image, -1, smear), image, 0.6, rng)


def _gain(image: np.ndarray, severity: int, rng: Generator) -> np.ndarray:
    """Gain control that has been pulled off by something hot or cold, and leaves the scene fewer grey levels."""
    low, high = np.quantile(image[::4, ::4], [0.002 * severity, 1 - 0.002 * severity])
    levels = np.clip((image - low) / max(high - low, 1e-3), 0, 1) ** (1.15 ** (severity * rng.choice([-1, 1])))
    return np.rint(levels * 255 * 0.75**severity)


def _occlusion(image: np.ndarray, severity: int, rng: Generator) -> np.ndarray:
    """Dirt on the window, far out of focus."""
    dirt = np.zeros(image.shape, np.float32)
    for centre in rng.uniform(0, image.shape[::-1], (2 * severity, 2)):
        cv2.circle(dirt, centre.astype(int).tolist(), round(len(image) * rng.uniform(0.02, 0.08)), (0.95,), -1)
    return _veiled(image, 1 - cv2.GaussianBlur(dirt, (0, 0), len(image) / 60), rng)


CORRUPTIONS: dict[str, Callable[[np.ndarray, int, Generator], np.ndarray]] = {
    "fog": _fog,
    "rain": _rain,
    "snow": _snow,
    "cloud": _cloud,
    "blur": _blur,
    "motion blur": _motion_blur,
    "gain": _gain,
    "occlusion": _occlusion,
}
