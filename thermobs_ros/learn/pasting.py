"""Stands simulated obstacles and clutter in a flat picture. Both go through the same steps,
so that the marks of pasting say nothing about which is which."""

import cv2
import numpy as np
from numpy.random import Generator

from thermobs_ros.core.labels import Label
from thermobs_ros.sim.chance import log_uniform
from thermobs_ros.sim.draw import HEAT0, X0, X1, draw_members
from thermobs_ros.sim.shapes import CLUTTER, OBSTACLES, random_obstacle_kind

_OWN_HEIGHTS_PX = {"blob": (4, 16), "person": (14, 60), "wood": (70, 220)}


def paste(
    image: np.ndarray, bank_rad: float, obstacles: int, clutter: int, noise: float, rng: Generator
) -> list[Label]:
    """Add things to a float32 image in place, and return labels for the obstacles. `noise` is in the image's units."""
    rows, columns = image.shape
    canvas = image.copy()
    smooth = cv2.blur(cv2.blur(image, (31, 31)), (31, 31))
    grain = cv2.blur(np.abs(image - cv2.blur(image, (7, 1))), (25, 25)) + noise
    texture = cv2.GaussianBlur(rng.standard_normal(image.shape, np.float32), (0, 0), rng.uniform(0.8, 2.5))
    low, high = np.quantile(image[::4, ::4], [0.02, 0.98])
    labels = []
    for kind in [*rng.choice(list(CLUTTER), clutter), *(random_obstacle_kind(rng) for _ in range(obstacles))]:
        shape, stout, slender = (OBSTACLES | CLUTTER)[kind]
        height = _height_px(kind, rows, rng)
        width = max(height / log_uniform(rng, stout, slender), 0.2)
        foot = np.array([rng.uniform(4, columns - 4), _foot_row(image, height, rng)])
        lean = bank_rad + rng.normal(0, rng.choice([0.02, 0.08], p=[0.8, 0.2]))
        up, right = np.array([np.sin(lean), -np.cos(lean)]), np.array([np.cos(lean), np.sin(lean)])
        at = tuple(np.clip(foot + up * height * rng.uniform(0, 0.5), 0, [columns - 1, rows - 1]).astype(int)[::-1])
        contrast = rng.choice([1, -1], p=[0.75, 0.25]) * grain[at] * log_uniform(rng, 2.5, 25) / min(width, 1) ** 0.7
        contrast = np.clip(contrast, -0.7 * (high - low) - 20 * noise, 1.2 * (high - low) + 20 * noise)
        # Mostly a thing has one temperature, so it may vanish against the ground and glare against the sky.
        follows_background = rng.choice([0.0, rng.random()], p=[0.6, 0.4])
        backdrop = (
            smooth[at] + follows_background * (smooth - smooth[at]) + texture * abs(contrast) * rng.uniform(0, 0.6)
        )
        members = np.array(shape(rng, height, width))
        members[:, HEAT0:] *= contrast
        side_heat = contrast * rng.normal(0, 0.25) * (kind != "building")
        spacing = max(2 * width + 4, height * rng.uniform(0.1, 1)) * rng.choice([-1, 1])
        for place in range(rng.choice([1, 2, 5], p=[0.88, 0.07, 0.05])):  # pairs, and rows such as fences
            origin, placed = foot + place * spacing * (right + up * rng.normal(0, 0.06)), members.copy()
            for x in (X0, X1):
                placed[:, x : x + 2] = origin + members[:, x, None] * right + members[:, x + 1, None] * up
            draw_members(canvas, placed, backdrop.astype(np.float32), side_heat)
            if kind in OBSTACLES:
                labels.append(Label(tuple(origin + up * height), tuple(origin), width, kind))
    change = cv2.GaussianBlur(canvas - image, (0, 0), rng.uniform(0.4, 1.1))
    image += change - rng.choice([0, rng.uniform(0, 0.6)]) * cv2.GaussianBlur(change, (0, 0), rng.uniform(2, 6))
    return labels


def _height_px(kind: str, rows: int, rng: Generator) -> float:
    if kind in _OWN_HEIGHTS_PX:
        return log_uniform(rng, *_OWN_HEIGHTS_PX[kind])
    return 17 + log_uniform(rng, 3, 110 if kind in CLUTTER else 1.2 * rows)


def _foot_row(image: np.ndarray, height_px: float, rng: Generator) -> float:
    """Things stand on the ground, which is warmer or busier than the sky. Some are cut off by the frame."""
    rows = len(image)
    if rng.random() < 0.12:
        return rows + rng.uniform(0, 0.3) * height_px
    warmth, detail = image[:, ::8].mean(1), np.abs(np.diff(image[:, ::3], axis=1)).mean(1)
    weight = ((warmth - warmth.min()) / (np.ptp(warmth) + 1e-6) + detail / (detail.max() + 1e-6)) ** 3 + 1e-3
    weight = (weight * np.linspace(0.1, 1, rows)).astype(np.float64)
    return float(rng.choice(rows, p=weight / weight.sum()) + rng.random())
