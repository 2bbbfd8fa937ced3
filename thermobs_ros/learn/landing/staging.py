"""Puts people and decoys on a backdrop, for the context network to learn from.

Every kind of thing, and nothing at all, is put both on the ground and in the sky, so that neither the marks of
pasting nor a camera's grain give the answer away.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from thermobs_ros.core.geometry.overlap import shared_areas
from thermobs_ros.core.landing.boxes import KIND, centres_of, sizes_of
from thermobs_ros.core.landing.context import DECOYS, FLYER, SYMBOL, cut_contexts
from thermobs_ros.core.landing.levels import levels_of
from thermobs_ros.learn.landing.backdrops import Backdrop
from thermobs_ros.sim.chance import log_uniform
from thermobs_ros.sim.decoys import cropped, drawn_flyer, drawn_text
from thermobs_ros.sim.sensor import as_video, compressed
from thermobs_ros.sim.walkers import drawn_person

_MOST_PASTED, _MOST_REAL, _EMPTY_BOXES = 14, 10, 5
_COOL_SHARE, _INVERTED_SHARE, _TEXT_SHARE = 0.12, 0.15, 0.3
_GROUPED_SHARE = 0.15  # people in a row look like a word
_LEAST_UPRIGHT_PX, _UPRIGHT_RATIO = 9, 1.5


class Staging:
    """One picture, and the boxes in it with what is known of each: NaN for a decoy that it may or may not be."""

    def __init__(self, backdrop: Backdrop, people: Sequence[np.ndarray], rng: Generator) -> None:
        self._backdrop, self._people, self._rng = backdrop, people, rng
        self._image = backdrop.image.copy()
        self._boxes: list[np.ndarray] = []
        self._targets: list[np.ndarray] = []

    def contexts(self) -> tuple[np.ndarray, np.ndarray]:
        """Contexts, and their targets (n, decoys)."""
        rng = self._rng
        for box in rng.permutation(self._backdrop.boxes)[:_MOST_REAL]:
            self._note(box, self._is_aloft(box))
        for _ in range(round(log_uniform(rng, 1, _MOST_PASTED))):
            (self._add_person if rng.random() < 0.5 else self._add_flyer)()
        for _ in range(0 if self._backdrop.is_bare else _EMPTY_BOXES):
            box = self._place(log_uniform(rng, 6, 60) * rng.lognormal(0, 0.25, 2), rng.random() < 0.5)
            if self._is_free(box):
                self._note(box, self._is_aloft(box))
        self._record()
        boxes = np.reshape(self._boxes, (-1, KIND))
        sizes = (sizes_of(boxes) + rng.uniform(0, 5, (len(boxes), 1))) * rng.lognormal(0.05, 0.12, (len(boxes), 2))
        centres = centres_of(boxes) + sizes * rng.normal(0, 0.06, sizes.shape)
        proposals = np.column_stack([centres - sizes / 2, centres + sizes / 2])
        polarity = -1 if rng.random() < _INVERTED_SHARE else 1
        contexts = cut_contexts(self._image, levels_of(self._image), proposals, polarity)
        return contexts.astype(np.float16), np.reshape(self._targets, (-1, len(DECOYS))).astype(np.float32)

    def _add_person(self) -> None:
        rng, is_close = self._rng, self._rng.random() < 0.3
        if self._people and rng.random() < 0.6:
            person = cropped(self._people[rng.integers(len(self._people))])
        else:
            person = cropped(drawn_person(28, rng)(0))
        if rng.random() < 0.2:
            person = person[: round(len(person) * rng.uniform(0.5, 0.8))]  # behind a wall, or in water
        person = self._sized(person, log_uniform(rng, 30, 150) if is_close else log_uniform(rng, 6, 30))
        if is_close and rng.random() < 0.8:  # close by, an outline is sharp
            person = np.clip((person - rng.uniform(0.15, 0.4)) * len(person) / 8, 0, 1)
        if rng.random() < 0.6:
            clothes = rng.uniform(rng.uniform(0.2, 0.8), 1, rng.integers([3, 1], [10, 4])).astype(np.float32)
            person *= cv2.resize(clothes, person.shape[::-1])
        is_upright = len(person) >= max(_LEAST_UPRIGHT_PX, _UPRIGHT_RATIO * person.shape[1])
        is_anywhere = self._backdrop.may_be_water and is_upright  # losing a person is the worse error
        box = self._place(np.array(person.shape[::-1]), is_anywhere and rng.random() < 0.5)
        for _ in range(rng.integers(2, 7) if not is_close and rng.random() < _GROUPED_SHARE else 1):
            if (is_anywhere or self._is_aloft(box) != 1) and self._paste(person, box):
                self._note(box, 0)
            step = np.array([person.shape[1] + rng.integers(4), rng.normal(0, 0.15 * len(person))])
            box, person = box + np.tile(step.astype(int), 2), person[:, :: rng.choice([-1, 1])]

    def _add_flyer(self) -> None:
        rng = self._rng
        flyer = self._sized(drawn_flyer(rng), log_uniform(rng, 3, 20 if rng.random() < 0.8 else 70))
        box = self._place(np.array(flyer.shape[::-1]), rng.random() < 0.7)
        if not self._backdrop.is_bare and self._paste(flyer, box):
            self._note(box, self._is_aloft(box))

    def _add_text(self) -> None:
        """The detector takes a letter or a few for a person."""
        rng, text = self._rng, drawn_text(self._rng)
        height_px = log_uniform(rng, 6, 18)
        text = self._sized(text, height_px * max(text.shape) / len(text))
        size, room = np.array(text.shape[::-1]), np.array(self._image.shape[::-1]) - text.shape[::-1]
        corner = np.rint(room * rng.permutation([rng.random(), rng.normal(0, 0.08) % 1])).astype(int)  # near an edge
        box = np.concatenate([corner, corner + size])
        if room.min() < 0 or not self._is_free(box):
            return
        window, ink = self._image[box[1] : box[3], box[0] : box[2]], np.minimum(text * rng.uniform(1, 1.8), 1)
        if rng.random() < 0.3:
            window *= 1 - cv2.dilate(ink, None) * rng.uniform(0.4, 1)
        window += ink * ((rng.uniform(220, 255) if window.mean() < 190 else 0) - window)
        inked = np.flatnonzero(ink.max(0) > 0.5 * ink.max())
        for x in rng.choice(inked, 3):
            half = height_px * log_uniform(rng, 0.3, 1.1)
            self._note(np.array([box[0] + x - half, box[1], box[0] + x + half, box[3]]), np.nan, is_symbol=1)

    def _record(self) -> None:
        """Another sensor, and its video, perhaps with text burnt in."""
        rng, image = self._rng, self._image
        if rng.random() < 0.5:
            grain = rng.standard_normal(image.shape, np.float32) + rng.normal(0, 0.4, image.shape[1]).astype(np.float32)
            image = image + grain * np.float32(log_uniform(rng, 0.01, 0.25))
        if rng.random() < 0.3:
            video = as_video(image, rng)
        else:
            low, high = np.quantile(image[::2, ::2], [0.001, 1 - log_uniform(rng, 1e-5, 3e-3)])
            shares = np.clip((image - low) / (high - low + 1e-6), 0, 1).astype(np.float32)
            video = np.rint(255 * shares ** np.float32(log_uniform(rng, 0.7, 1.4))).astype(np.uint8)
        self._image = (compressed(video, rng) if rng.random() < 0.4 else video).astype(np.float32)
        for _ in range(rng.integers(1, 5) * (rng.random() < _TEXT_SHARE)):
            self._add_text()

    def _sized(self, sprite: np.ndarray, longer_side_px: float) -> np.ndarray:
        size = np.array(sprite.shape[::-1]) * longer_side_px / max(sprite.shape) * [self._rng.uniform(0.8, 1.25), 1]
        how = cv2.INTER_AREA if longer_side_px < max(sprite.shape) else cv2.INTER_LINEAR
        return cv2.resize(sprite, np.maximum(np.rint(size), 2).astype(int).tolist(), interpolation=how)

    def _place(self, size_px: np.ndarray, is_aloft: bool) -> np.ndarray:
        """A box with its foot in the sky or on the ground, if the picture has any, and often near the skyline."""
        rng, (rows, columns) = self._rng, self._image.shape
        xs, ys = rng.integers(columns, size=64), rng.integers(min(size_px[1], rows - 1), rows, 64)
        below_px = self._backdrop.below_px[ys, xs]
        is_right = (below_px < -self._backdrop.doubt_px) if is_aloft else (below_px >= 0)
        nearness = 1 / (np.abs(below_px) + 4) if rng.random() < 0.3 else np.ones(len(xs))
        best = (is_right * nearness * rng.random(len(xs))).argmax()
        foot = ys[best] if is_aloft or is_right.any() else rows  # only its upper part is in view
        corner = np.array([xs[best] - size_px[0] // 2, foot - size_px[1]])
        return np.concatenate([corner, corner + size_px]).astype(int)

    def _is_aloft(self, box: np.ndarray) -> float:
        rows, columns = self._image.shape
        below_px = self._backdrop.below_px[
            int(np.clip(box[3], 0, rows - 1)), int(np.clip(box[::2].mean(), 0, columns - 1))
        ]
        return 0 if below_px >= 0 or box[3] >= rows else 1 if below_px < -self._backdrop.doubt_px else np.nan

    def _is_free(self, box: np.ndarray) -> bool:
        return not shared_areas(box[None], np.reshape(self._boxes, (-1, KIND))).any()

    def _paste(self, sprite: np.ndarray, box: np.ndarray) -> bool:
        if not self._is_free(box) or (box[:2] >= self._image.shape[::-1]).any() or (box[2:] <= 0).any():
            return False
        rng, rim = self._rng, 4
        sprite = cv2.GaussianBlur(np.pad(sprite, rim), (0, 0), rng.uniform(0.4, 1))
        first, last = np.maximum(box[:2] - rim, 0), np.minimum(box[2:] + rim, self._image.shape[::-1])
        window, (left, top) = self._image[first[1] : last[1], first[0] : last[0]], first - (box[:2] - rim)
        sprite = sprite[top : top + len(window), left : left + window.shape[1]]
        is_cool = rng.random() < _COOL_SHARE and self._is_aloft(box) == 0
        contrast = log_uniform(rng, 1, 10) * max(float(window.std()), 0.5) * (-0.6 if is_cool else 1)
        window += (
            np.minimum(3 * sprite, 1) * (window.mean() - window) if rng.random() < 0.7 else 0
        ) + contrast * sprite
        return True

    def _note(self, box: np.ndarray, is_flyer: float, is_symbol: float = 0) -> None:
        target = np.empty(len(DECOYS))
        target[FLYER], target[SYMBOL] = is_flyer, is_symbol
        self._boxes.append(box)
        self._targets.append(target)
