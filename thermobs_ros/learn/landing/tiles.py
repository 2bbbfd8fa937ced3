"""Labelled pictures as tiles of one size, each as it is and in bad weather or bad video."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.random import Generator

from thermobs_ros.core.errors import InputError
from thermobs_ros.core.landing.boxes import BICYCLE, KIND, RIGHT, no_boxes
from thermobs_ros.core.landing.levels import levels_of, shrunk
from thermobs_ros.io.images import read_levels
from thermobs_ros.learn.material import Material
from thermobs_ros.learn.scenes import flight_scene
from thermobs_ros.sim.corruptions import CORRUPTIONS, corrupted

TILE_SHAPE = (512, 640)
VERSIONS = 3  # as it is, with another grey scale, and corrupted
_MOST_TILES = 12_000  # 24 GB
_MOST_BOXES = 160  # in one tile
_SIMULATED_SHARE = 0.05
_WORST_SEVERITY = 3  # beyond it, a small person is gone and the label would be wrong


@dataclass(frozen=True)
class Tiles:
    levels: np.ndarray  # float16 (n, VERSIONS, rows, columns)
    labels: np.ndarray  # (n, _MOST_BOXES, 5): edges and kind, which is negative in unused rows
    sizes_px: np.ndarray  # (n, 2): the columns and rows that are not padding


def load_tiles(pictures: Sequence[tuple[Path, np.ndarray]], seed: int) -> Tiles:
    """Simulated horizons and masts are added, since a camera that looks ahead sees much that is not ground."""

    def tiles_of(number: int) -> list[tuple[np.ndarray, np.ndarray, tuple[int, ...]]]:
        rng = np.random.default_rng([seed, number])
        if number >= len(pictures):
            return _cut(
                np.block([[_empty_scene(rng) for _ in range(2)] for _ in range(2)])[None].repeat(VERSIONS, 0),
                no_boxes(),
            )
        path, boxes = pictures[number]
        picture, shrink = shrunk(read_levels(path))
        versions = [picture, _bent(picture, rng), _corrupted(picture, rng)]
        boxes = boxes[boxes[:, KIND] != BICYCLE] / [shrink, shrink, shrink, shrink, 1, 1]
        return _cut(np.array([levels_of(one) for one in versions]), boxes)

    too_many = f"the images make more than the {_MOST_TILES} tiles of 640x512 that training holds in memory"
    if len(pictures) > _MOST_TILES:
        raise InputError(too_many)
    with ThreadPoolExecutor() as pool:
        cuts = pool.map(tiles_of, range(round(len(pictures) * (1 + _SIMULATED_SHARE))))
        tiles = list(islice(chain.from_iterable(cuts), _MOST_TILES + 1))
        pool.shutdown(cancel_futures=True)
    if len(tiles) > _MOST_TILES:
        raise InputError(too_many)
    return Tiles(*map(np.array, zip(*tiles, strict=True)))


def _empty_scene(rng: Generator) -> np.ndarray:
    return levels_of(flight_scene(Material(), rng)[0])


def _bent(picture: np.ndarray, rng: Generator) -> np.ndarray:
    """Gain control bends the grey scale, and raw counts are not bent."""
    shares = (picture - picture.min()).astype(np.float32) / max(float(np.ptp(picture)), 1)
    return shares ** float(rng.uniform(1.3, 2.2) ** rng.choice([-1, 1]))


def _corrupted(picture: np.ndarray, rng: Generator) -> np.ndarray:
    return corrupted(picture, rng.choice(list(CORRUPTIONS)), int(rng.integers(_WORST_SEVERITY)) + 1, rng)


def _cut(versions: np.ndarray, boxes: np.ndarray) -> list[tuple[np.ndarray, np.ndarray, tuple[int, ...]]]:
    tops, lefts = (
        np.linspace(0, max(side - tile, 0), -(-side // tile)).astype(int)
        for side, tile in zip(versions.shape[1:], TILE_SHAPE, strict=True)
    )
    tiles = []
    for top in tops:
        for left in lefts:
            part = versions[:, top : top + TILE_SHAPE[0], left : left + TILE_SHAPE[1]]
            levels = np.zeros((VERSIONS, *TILE_SHAPE), np.float16)
            levels[:, : part.shape[1], : part.shape[2]] = part
            moved = boxes[:, : KIND + 1] - [left, top, left, top, 0]
            inside = moved[((moved[:, RIGHT:KIND] > 0) & (moved[:, :RIGHT] < TILE_SHAPE[::-1])).all(1)][:_MOST_BOXES]
            labels = np.full((_MOST_BOXES, KIND + 1), -1, np.float32)
            labels[: len(inside)] = inside
            tiles.append((levels, labels, part.shape[:0:-1]))
    return tiles
