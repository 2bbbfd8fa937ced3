"""Small people who walk over a real aerial picture, seen by a camera that drifts, turns, descends and shakes."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from thermobs_ros.core.geometry.overlap import shared_areas
from thermobs_ros.core.landing.boxes import KIND, PERSON, sizes_of
from thermobs_ros.sim.draw import draw_members

FPS = 30
_VIEW_SHARE = 0.75  # of the picture's sides, which leaves the camera room to move
_WALKERS = 5
_HEIGHTS_PX = (8.0, 22.0)
_SPEEDS = (0.4, 1.1)  # heights a second: 0.7 to 2 m/s
_CONTRASTS = (0.35, 0.9)  # of the picture's span; nine in ten of HIT-UAV's people lie within these
_SPRITE_PX = 32

Sprite = Callable[[float], np.ndarray]  # from seconds to a square picture of a person, with zero around and 1 at most


def cut_out_people(pictures: Sequence[tuple[Path, np.ndarray]], read: Callable[[Path], np.ndarray]) -> list[np.ndarray]:
    """The warmth, above the ground's, of each labelled person who stands alone and in plain sight."""
    return [one for path, boxes in pictures if PERSON in boxes[:, KIND] for one in _people_in(read(path), boxes)]


def _people_in(picture: np.ndarray, boxes: np.ndarray) -> list[np.ndarray]:
    people = []
    for box in boxes[(boxes[:, KIND] == PERSON) & ((shared_areas(boxes, boxes) > 0).sum(1) == 1)]:
        left, top, right, bottom = box[:KIND].astype(int)
        if min(left, top) >= 1 and sizes_of(box[None]).min() >= 5:
            patch = picture[top - 1 : bottom + 1, left - 1 : right + 1].astype(np.float32)
            rim = np.concatenate([patch[0], patch[-1], patch[:, 0], patch[:, -1]])
            if patch.max() - rim.max() > 1.5 * np.ptp(rim):
                people.append(np.maximum(patch - np.quantile(rim, 0.9), 0) / (patch.max() - np.quantile(rim, 0.9)))
    return people


def _pasted(person: np.ndarray, height_px: float) -> Sprite:
    sprite = np.zeros((_SPRITE_PX, _SPRITE_PX), np.float32)
    scale = min(height_px / np.ptp(np.nonzero(person > 0.2), axis=1).max(), 1.2, _SPRITE_PX / max(person.shape))
    small = cv2.resize(person, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    top, left = (_SPRITE_PX - np.array(small.shape)) // 2
    sprite[top : top + len(small), left : left + small.shape[1]] = small
    return lambda time_s: sprite


def drawn_person(height_px: float, rng: Generator) -> Sprite:
    """A head, a coat and four swinging limbs. Neither the detector nor the verifier has learnt from these."""
    coat, phase = rng.uniform(0.55, 0.95), rng.uniform(0, 6)

    def sprite(time_s: float) -> np.ndarray:
        swing = 0.16 * np.sin(phase + 6 * time_s)
        members = [[0, -0.5, 0, -0.36, 0.14, 0.14, 1, 1], [0, -0.36, 0, 0.05, 0.27, 0.22, coat, coat]]
        for side in (-1, 1):
            members.append([0.05 * side, 0.05, (0.05 + swing) * side, 0.5, 0.12, 0.09, 0.9, 0.8])
            members.append([0.14 * side, -0.33, (0.16 - swing / 2) * side, 0.05, 0.08, 0.07, coat, 0.9])
        placed = np.array(members) * [*[height_px] * 6, 1, 1] + [*[_SPRITE_PX / 2] * 4, 0, 0, 0, 0]
        image = np.zeros((_SPRITE_PX, _SPRITE_PX), np.float32)
        draw_members(image, placed, np.zeros_like(image), 0.0)
        return cv2.GaussianBlur(image, (0, 0), 0.6)

    return sprite


def walk(
    ground: np.ndarray, people: Sequence[np.ndarray], frames: int, rng: Generator, fps: float = FPS
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each frame, and its walkers' boxes. With no `people`, they are drawn."""
    ground = ground.astype(np.float32)
    size = np.array(ground.shape[::-1])
    view = (size * _VIEW_SHARE).astype(int)
    heights_px = np.geomspace(*_HEIGHTS_PX, _WALKERS) * rng.uniform(0.95, 1.05, _WALKERS)
    sprites = [
        _pasted(people[rng.integers(len(people))], one) if people else drawn_person(one, rng) for one in heights_px
    ]
    span = np.ptp(np.quantile(ground, [0.001, 0.999]))
    warmths = span * rng.uniform(*_CONTRASTS, _WALKERS)
    starts, headings = size * rng.uniform(0.27, 0.73, (_WALKERS, 2)), rng.uniform(0, 2 * np.pi, _WALKERS)
    velocities = (
        np.column_stack([np.cos(headings), np.sin(headings)]) * (heights_px * rng.uniform(*_SPEEDS, _WALKERS))[:, None]
    )
    drift, turn_deg, zoom = size * rng.uniform(-0.08, 0.08, 2), rng.uniform(-4, 4), rng.uniform(0, 0.08)
    for index in range(frames):
        share, time_s = 2 * index / frames - 1, index / fps
        centre = size / 2 + share * drift + rng.normal(0, 0.7, 2)
        to_view = cv2.getRotationMatrix2D(centre.tolist(), share * turn_deg, 1 + zoom * (1 + share) / 2)
        to_view[:, 2] += view / 2 - centre
        image = cv2.warpAffine(ground, to_view, view.tolist(), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
        boxes = []
        for sprite, warmth, place in zip(sprites, warmths, starts + velocities * time_s, strict=True):
            picture, corner = sprite(time_s), to_view @ [*place, 1] - _SPRITE_PX / 2
            image += warmth * cv2.warpAffine(picture, np.column_stack([np.eye(2), corner]), view.tolist())
            left, top, width, height = cv2.boundingRect((picture > 0.15).astype(np.uint8))
            boxes.append([*(corner + [left, top]), *(corner + [left + width, top + height]), PERSON, 1])
        image += np.float32(0.008 * span) * rng.standard_normal(image.shape, np.float32)
        yield image, np.array(boxes, np.float32)
