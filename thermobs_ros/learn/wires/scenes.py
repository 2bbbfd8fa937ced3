"""Random training frames with known wires, hung before real and made-up backgrounds."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from thermobs_ros.core.labels import Label
from thermobs_ros.learn.material import Material
from thermobs_ros.learn.scenes import SHAPE, clutter_view, flight_scene, random_scene
from thermobs_ros.learn.wires.surfaces import add_surfaces
from thermobs_ros.sim.chance import contrast, log_uniform
from thermobs_ros.sim.draw import HEAT0, X0, X1, draw_members
from thermobs_ros.sim.sensor import as_video, compressed
from thermobs_ros.sim.steelwork import lattice_tower, pylon
from thermobs_ros.sim.textures import fractal_noise
from thermobs_ros.sim.wires import cover_of

_POINTS = 48
_AHEAD_SHARE = 0.2
_SIZE = np.array(SHAPE[::-1], float)


@dataclass(frozen=True)
class WireScene:
    pixels: np.ndarray
    wires: list[tuple[np.ndarray, float]]  # each one's points and width in pixels
    change: np.ndarray  # what the wires added to the picture
    uprights: list[Label]


def random_wire_scene(material: Material, rng: Generator) -> WireScene:
    if rng.random() < _AHEAD_SHARE:
        return scene_ahead(material, rng)
    kind = rng.random()
    uprights: list[Label]
    is_sky = kind > 0.84
    if kind < 0.5 and material.clutter:  # mostly shrunk, so that its lines are as sharp as a wire
        pixels, uprights = clutter_view(material, rng.uniform(0, 2 * np.pi), log_uniform(rng, 0.3, 1.1), rng), []
    else:
        pixels, uprights = (_sky(rng), []) if is_sky else random_scene(material, rng)
    image, blur_px = pixels.astype(np.float32), log_uniform(rng, 0.4, 1.15)
    if rng.random() < 0.12:  # untouched, with a real camera's own stripes and blocks
        return WireScene(pixels, [], np.zeros_like(image), uprights)
    grain = _grain(image)
    if rng.random() < 0.1:
        _add_contrail(image, grain, rng)
    if rng.random() < 0.25:
        add_surfaces(image, float(np.median(grain)), blur_px, rng)
        grain = _grain(image)
    wires, change, has_girders = [], np.zeros_like(image), rng.random() < (0.55 if is_sky else 0.08)
    for _ in range(rng.choice([0, 1, 2, 3], p=[0.22, 0.45, 0.25, 0.08])):
        span = _span(_arc(rng), 0.4 if is_sky else 0.12, rng)
        change += _change_by(span, image, grain, blur_px, (1.6, 25), rng)
        wires += span
    image += change
    if has_girders:
        change *= 1 - _add_girders(image, grain, blur_px, rng)
    return WireScene(_rerecorded(image, float(np.median(grain)), rng), wires, change, uprights)


def scene_ahead(material: Material, rng: Generator) -> WireScene:
    """Faint wires across the flight path. They run with the horizon, its glow and the streaks of far ground."""
    pixels, uprights = flight_scene(material, rng) if rng.random() < 0.7 else (_low_sky(rng), [])
    image, wires, change = pixels.astype(np.float32), [], np.zeros(SHAPE, np.float32)
    grain = cv2.blur(np.abs(image - cv2.blur(image, (5, 1))), (31, 31)) + 0.4
    for _ in range(rng.integers(1, 4)):
        span = _span(_arc(rng, rng.normal(0, rng.choice([0.03, 0.12])), 1e-3), 0.02, rng)[:3]
        change += _change_by(span, image, grain, log_uniform(rng, 0.45, 0.9), (1.3, 14), rng)
        wires += span
    return WireScene(np.clip(np.rint(image + change + 300), 0, 65535).astype(np.uint16), wires, change, uprights)


def _low_sky(rng: Generator) -> np.ndarray:
    rows, columns = np.indices(SHAPE, np.float32)
    height_px = np.maximum(SHAPE[0] * rng.uniform(0.6, 1.1) - rows + rng.normal(0, 0.06) * columns, 0)
    return _sky(rng) - log_uniform(rng, 200, 3000) * height_px / (height_px + log_uniform(rng, 30, 200))


def _grain(image: np.ndarray) -> np.ndarray:
    return cv2.blur(np.abs(image - cv2.GaussianBlur(image, (0, 0), 1.5)), (31, 31)) + 0.4


def _sky(rng: Generator) -> np.ndarray:
    clouds = cv2.resize(fractal_noise(rng, 128, 160 // rng.integers(1, 6)), SHAPE[::-1], interpolation=cv2.INTER_CUBIC)
    slope = np.linspace(0, rng.uniform(0, 200), SHAPE[0], dtype=np.float32)[:, None]
    noise = cv2.GaussianBlur(rng.standard_normal(SHAPE, np.float32), (0, 0), rng.uniform(0.2, 0.9))
    return 5000 + slope + np.tanh(clouds * rng.uniform(0.3, 3)) * log_uniform(rng, 1, 300) + 4 * noise / noise.std()


def _arc(rng: Generator, heading: float | None = None, most_bend: float = 3e-3) -> tuple[np.ndarray, np.ndarray]:
    """Points of a gentle curve, and the unit vector across it."""
    if heading is None:
        heading = rng.choice([rng.normal(0, 0.25), rng.uniform(0, np.pi)], p=[0.35, 0.65])
    length, bend = log_uniform(rng, 170, 1200), rng.choice([0, 1, -1]) * log_uniform(rng, 3e-5, most_bend)
    if rng.random() < 0.04:  # as level as a row of the sensor
        heading, bend = rng.normal(0, 0.004), bend / 50
    along, across = np.array([np.cos(heading), np.sin(heading)]), np.array([-np.sin(heading), np.cos(heading)])
    reach = np.linspace(-length / 2, length / 2, _POINTS)[:, None]
    return rng.uniform(0.08, 0.92, 2) * _SIZE + reach * along + bend / 2 * reach**2 * across, across


def _span(arc: tuple[np.ndarray, np.ndarray], stout_share: float, rng: Generator) -> list[tuple[np.ndarray, float]]:
    """One to six conductors side by side, some of them twins."""
    points, across = arc
    width_px = log_uniform(rng, 0.1, 1.2) if rng.random() > stout_share else log_uniform(rng, 1.2, 6)
    spacing_px, spread = width_px + log_uniform(rng, 3, 45), np.linspace(1, rng.uniform(0.6, 1.4), _POINTS)[:, None]
    offsets = np.cumsum(spacing_px * rng.uniform(0.6, 1.4, rng.choice([1, 2, 3, 4, 6], p=[0.4, 0.2, 0.2, 0.1, 0.1])))
    if rng.random() < 0.2:
        offsets = np.concatenate([offsets[:3], offsets[:3] + width_px * rng.uniform(1, 2) + rng.uniform(0.5, 4)])
    return [
        (points + (offset - offsets.mean()) * spread * across, width_px * rng.choice([1, rng.uniform(0.4, 1)]))
        for offset in offsets
    ]


def _change_by(
    span: list[tuple[np.ndarray, float]],
    image: np.ndarray,
    grain: np.ndarray,
    blur_px: float,
    grains: tuple[float, float],
    rng: Generator,
) -> np.ndarray:
    """A wire has one temperature, so it may vanish before one thing and glare before the next."""
    cover = cv2.GaussianBlur(cover_of(span, SHAPE), (0, 0), blur_px)
    if not cover.any():
        return cover
    behind, noise = (float((part * cover).sum() / cover.sum()) for part in (image, grain))
    peak = contrast(rng, *grains) * noise * rng.choice([1, 1, 1, 8 if span[0][1] > 0.6 else 2])
    shimmer = cv2.resize(rng.standard_normal((12, 15), np.float32), SHAPE[::-1], interpolation=cv2.INTER_CUBIC)
    change = cover * (behind + peak / cover.max() * (1 + rng.uniform(0, 0.25) * shimmer) - image)
    return change - rng.choice([0, rng.uniform(0, 0.7)]) * cv2.GaussianBlur(change, (0, 0), rng.uniform(1.5, 4))


def _add_contrail(image: np.ndarray, grain: np.ndarray, rng: Generator) -> None:
    trail = cv2.GaussianBlur(cover_of([(_arc(rng)[0], 1.0)], SHAPE), (0, 0), rng.uniform(1.5, 5))
    puffs = cv2.resize(rng.standard_normal((2, 32, 40), np.float32).transpose(1, 2, 0), SHAPE[::-1])
    places = np.indices(SHAPE, np.float32)[::-1].transpose(1, 2, 0) + puffs * np.float32(rng.uniform(0.5, 2))
    trail = cv2.remap(trail, places[..., 0], places[..., 1], cv2.INTER_LINEAR) * (1 + 0.3 * puffs[..., 0])
    image += trail / (trail.max() + 1e-6) * np.median(grain) * contrast(rng, 3, 30, 0.8)


def _add_girders(image: np.ndarray, grain: np.ndarray, blur_px: float, rng: Generator) -> np.ndarray:
    """Part of a near tower, whose members are long, straight and thin too. Returns what it hides."""
    height_px, turn = log_uniform(rng, 250, 1200), rng.choice([rng.normal(0, 0.2), rng.uniform(0, 2 * np.pi)])
    members = np.array((lattice_tower, pylon)[rng.integers(2)](rng, height_px, height_px / rng.uniform(3, 9)))
    members[:, X1 + 2 : HEAT0] *= log_uniform(rng, 0.15, 0.8)
    rotation = np.array([[np.cos(turn), np.sin(turn)], [np.sin(turn), -np.cos(turn)]])
    middle, place = np.array([0, height_px * rng.uniform(0.2, 0.9)]), rng.random(2) * _SIZE
    cover = np.zeros(SHAPE, np.float32)
    for face in range(rng.integers(1, 3)):  # the far face shows through the near one
        placed, shift = members.copy(), face * rng.normal(0, 0.03 * height_px, 2)
        for x in (X0, X1):
            placed[:, x : x + 2] = (members[:, x : x + 2] - middle + shift) @ rotation + place
        placed[:, HEAT0:] = rng.uniform(0.75, 1, (len(members), 1))
        draw_members(cover, placed, np.zeros_like(cover), 0.1)
    cover = cv2.GaussianBlur(cover, (0, 0), blur_px)
    image += cover * (image.mean() + np.median(grain) * contrast(rng, 6, 250, 0.7) - image)
    return np.clip(1.3 * cover, 0, 1)


def _rerecorded(image: np.ndarray, noise: float, rng: Generator) -> np.ndarray:
    """Wires and background pass through these together, so that neither is told by its sharpness."""
    if rng.random() < 0.3:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 1.1))
    if rng.random() < 0.5:
        image = image + noise * rng.uniform(0.2, 1) * rng.standard_normal(SHAPE, np.float32)
    if rng.random() < 0.15:  # row noise, with a bad row or two
        rows = rng.standard_t(rng.choice([2, 30]), (SHAPE[0], 1)).astype(np.float32) * noise * rng.uniform(0.2, 1.2)
        image = image + cv2.GaussianBlur(rows, (0, 0), rng.choice([0.2, rng.uniform(0.3, 1)]))
    if rng.random() < 0.25:
        video = as_video(image, rng)
        return compressed(video, rng) if rng.random() < 0.5 else video
    return np.clip(np.rint(image - image.min() + 100), 0, 65535).astype(np.uint16)
