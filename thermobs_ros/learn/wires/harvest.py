"""Training windows, cut by the same stage that runs in flight."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from numpy.random import Generator
from tqdm import tqdm

from thermobs_ros.core.ingest.decode import quantum_of, to_counts
from thermobs_ros.core.labels import Label
from thermobs_ros.core.preprocess.clean import clean
from thermobs_ros.core.preprocess.params import PreprocessParams
from thermobs_ros.core.wires.curves import FULL, ON_AXIS_PX, Curve, find_curves
from thermobs_ros.core.wires.polylines import offsets_from
from thermobs_ros.core.wires.strips import CHANNELS, MOST_INPUT, WINDOW_CELLS, WINDOW_STEPS, windows_of
from thermobs_ros.learn.material import Material
from thermobs_ros.learn.wires.scenes import WireScene, random_wire_scene

CLUTTER, WIRE, DOUBTFUL = 0, 1, -1
STORED_GAIN = 127 / MOST_INPUT  # windows are kept as int8
_STILL_SHARE = 0.15
_MOST_CLUTTER, _STRIPE_SHARE = 24, 0.25  # a scene of stripes or seams has dozens of curves, all alike
_GUYED_KINDS = ("mast", "utility_pole", "crane")  # their shapes may hold wires that have no label
Still = tuple[np.ndarray, bool]  # and whether it shows a wire


def harvest(material: Material, stills: Sequence[Still], count: int, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """`count` windows, and the class of each of their steps."""
    windows, classes = np.empty((count, CHANNELS, 1, WINDOW_CELLS), np.int8), np.empty((count, WINDOW_STEPS), np.int8)
    examples = _examples(material, stills, rng)
    for index in tqdm(range(count), "windows", unit="window", disable=None):
        curve, known = next(examples)
        start = rng.integers(max(len(known) - WINDOW_STEPS, 0) + 1)
        window = windows_of(curve, np.array([start]), 0.0)
        windows[index] = np.rint(window[0] * STORED_GAIN)
        classes[index] = np.append(known[start:], [DOUBTFUL] * WINDOW_STEPS)[:WINDOW_STEPS]
    return windows, classes


def _examples(material: Material, stills: Sequence[Still], rng: Generator) -> Iterator[tuple[Curve, np.ndarray]]:
    while True:
        if stills and rng.random() < _STILL_SHARE:
            pixels, has_wire = stills[rng.integers(len(stills))]
            curves = _curves_in(_varied(pixels, rng))
            classes = classes_in_still(curves, has_wire)
        else:
            scene = random_wire_scene(material, rng)
            curves = _curves_in(scene.pixels)
            classes = [classes_in_scene(curve, scene) for curve in curves]
        for curve, known in zip(curves, classes, strict=True):
            odds = min(_MOST_CLUTTER / len(curves), _STRIPE_SHARE if curve.off_axis_px < ON_AXIS_PX else 1)
            if (known == WIRE).any() or ((known == CLUTTER).any() and rng.random() < odds):
                yield from [(curve, known)] * (1 + (len(known) > 1.5 * WINDOW_STEPS))


def _curves_in(pixels: np.ndarray) -> list[Curve]:
    counts = to_counts(pixels)
    return find_curves(clean(counts, PreprocessParams()), quantum_of(counts), FULL)


def _varied(pixels: np.ndarray, rng: Generator) -> np.ndarray:
    """Stills with wires may be sharper than those without, so sharpness must say nothing."""
    scale = rng.choice([1, rng.uniform(1, 2)])
    pixels = np.ascontiguousarray(np.rot90(pixels, rng.integers(4)))
    return cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)


def classes_in_still(curves: Sequence[Curve], has_wire: bool) -> list[np.ndarray]:
    """Only the picture has a label. Its clearest line is a wire, and so are those like it and parallel to it.

    Conductors of one line are all warmer or all colder than the ground, so lines of the other polarity are clutter.
    """
    if not has_wire or not curves:
        return [np.full(len(curve.points), CLUTTER) for curve in curves]
    best = max(curves, key=lambda curve: curve.strength * (curve.scale == 1))
    is_clear = best.strength > 11 and all(
        curve.strength < 0.8 * best.strength for curve in curves if curve.contrast * best.contrast < 0
    )

    def class_of(curve: Curve) -> int:
        if not is_clear:
            return DOUBTFUL
        if curve.contrast * best.contrast < 0:
            return CLUTTER
        is_like = curve.contrast / best.contrast > 0.4 and curve.scale == 1
        return WIRE if is_like and abs(_direction(curve.points) @ _direction(best.points)) > 0.99 else DOUBTFUL

    return [np.full(len(curve.points), class_of(curve)) for curve in curves]


def classes_in_scene(curve: Curve, scene: WireScene) -> np.ndarray:
    points = curve.in_pixels(curve.points)
    columns, rows = np.clip(np.rint(points), 0, np.array(scene.change.shape[::-1]) - 1).astype(int).T
    is_alike = scene.change[rows, columns] * curve.contrast > 0
    is_on, is_near = np.zeros((2, len(points)), bool)
    for wire, width_px in scene.wires:
        offsets, places = offsets_from(wire, points)
        is_beside = (places > 0) & (places < len(wire) - 1)
        on = is_beside & (np.abs(offsets) < 0.6 + 0.6 * curve.scale + width_px / 4)
        if on.sum() >= 4:  # not a mere crossing
            is_on |= on
            is_near |= np.abs(offsets) < 1.5 + curve.scale + width_px / 2
    if is_on.any() and is_alike[is_on].mean() > 0.5:
        return np.where(is_on & is_alike, WIRE, np.where(is_near, DOUBTFUL, CLUTTER))
    return np.full(len(points), DOUBTFUL if any(_may_stay(points, one) for one in scene.uprights) else CLUTTER)


def _may_stay(points: np.ndarray, upright: Label) -> bool:
    """Whether a line leaves an upright as one of its guys would."""
    axis = np.array([upright.top, upright.base], np.float32)
    if upright.kind not in _GUYED_KINDS or abs(_direction(axis) @ _direction(points)) > 0.94:
        return False
    offsets, places = offsets_from(axis, points)
    return bool(((np.abs(offsets) < 16) & (places > -0.1) & (places < 0.7)).any())


def _direction(points: np.ndarray) -> np.ndarray:
    return (points[-1] - points[0]) / (np.linalg.norm(points[-1] - points[0]) + 1e-6)
