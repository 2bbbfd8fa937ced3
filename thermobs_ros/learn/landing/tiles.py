"""Labelled pictures as tiles of one size, each as it is and in bad weather or bad video."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice, product
from pathlib import Path

import numpy as np
from numpy.random import Generator

from thermobs_ros.core.errors import InputError
from thermobs_ros.core.landing.boxes import BICYCLE, KIND, RIGHT, UNSURE, no_boxes, sizes_of
from thermobs_ros.core.landing.levels import levels_of, shrunk
from thermobs_ros.io.images import read_levels
from thermobs_ros.learn.landing.backdrops import Backdrops
from thermobs_ros.learn.landing.crowds import with_groups
from thermobs_ros.learn.material import Material
from thermobs_ros.learn.scenes import flight_scene
from thermobs_ros.sim.corruptions import CORRUPTIONS, corrupted
from thermobs_ros.sim.walkers import cut_out_people

TILE_SHAPE = (512, 640)
VERSIONS = 3  # as it is, with another grey scale, and corrupted
_MOST_TILES = 12_000  # 24 GB
_MOST_BOXES = 160  # in one tile
_SIMULATED_SHARE, _GROUND_SHARE = 0.05, 0.15  # mosaics for each labelled picture
_PICTURES_PER_CROWDED_COPY, _GROUPS_IN_A_COPY = 3, 3
_SPECK_PX = 14
_LEVELS_PER_SIGMA = 40.0  # of 8-bit video, which the corruptions expect
_WORST_SEVERITY = 3  # beyond it, a small person is gone and the label would be wrong


@dataclass(frozen=True)
class Tiles:
    levels: np.ndarray  # float16 (n, VERSIONS, rows, columns)
    labels: np.ndarray  # (n, _MOST_BOXES, 5): edges and kind, which is negative in unused rows
    sizes_px: np.ndarray  # (n, 2): the columns and rows that are not padding


Tile = tuple[np.ndarray, np.ndarray, tuple[int, ...]]


def load_tiles(pictures: Sequence[tuple[Path, np.ndarray]], backdrops: Backdrops | None, seed: int) -> Tiles:
    """Other scenes are added, since a camera that looks ahead sees much that is not ground, and much that is warm."""
    too_many = f"the images make more than the {_MOST_TILES} tiles of 640x512 that training holds in memory"
    if len(pictures) > _MOST_TILES:
        raise InputError(too_many)
    people = cut_out_people(pictures, read_levels)
    makers: list[Callable[[Generator], list[Tile]]] = [partial(_labelled, *one, ()) for one in pictures]
    makers += [partial(_labelled, *one, people) for one in pictures[::_PICTURES_PER_CROWDED_COPY] if people]
    makers += [partial(_mosaic, _simulated_view)] * round(_SIMULATED_SHARE * len(pictures))
    if backdrops:
        makers += [partial(_mosaic, partial(_ground_view, backdrops, people))] * round(_GROUND_SHARE * len(pictures))
    with ThreadPoolExecutor() as pool:
        cuts = pool.map(lambda number: makers[number](np.random.default_rng([seed, number])), range(len(makers)))
        tiles = list(islice(chain.from_iterable(islice(cuts, len(pictures))), _MOST_TILES + 1))
        if is_within_limit := len(tiles) <= _MOST_TILES:
            tiles += islice(chain.from_iterable(cuts), _MOST_TILES - len(tiles))
        pool.shutdown(cancel_futures=True)
    if not is_within_limit:
        raise InputError(too_many)
    return Tiles(*map(np.array, zip(*tiles, strict=True)))


def _labelled(path: Path, boxes: np.ndarray, people: Sequence[np.ndarray], rng: Generator) -> list[Tile]:
    picture, shrink = shrunk(read_levels(path))
    boxes = boxes / [shrink, shrink, shrink, shrink, 1, 1]
    if people:
        picture, boxes = with_groups(picture, boxes, people, _GROUPS_IN_A_COPY, rng)
    return _cut(_versions(picture, rng), boxes[boxes[:, KIND] != BICYCLE])


def _mosaic(view: Callable[[Generator], tuple[np.ndarray, np.ndarray]], rng: Generator) -> list[Tile]:
    """Four views, each a quarter of a tile."""
    versions, boxes = np.empty((VERSIONS, *TILE_SHAPE), np.float32), []
    for top, left in product((0, TILE_SHAPE[0] // 2), (0, TILE_SHAPE[1] // 2)):
        picture, own = view(rng)
        versions[:, top : top + picture.shape[0], left : left + picture.shape[1]] = _versions(picture, rng)
        boxes.append(own + np.array([left, top, left, top, 0, 0]))
    return _cut(versions, np.concatenate(boxes))


def _simulated_view(rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    return flight_scene(Material(), rng)[0], no_boxes()


def _ground_view(backdrops: Backdrops, people: Sequence[np.ndarray], rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """Some get people, or the detector would learn that such scenes hold none. A speck aloft has no shape to tell."""
    view = backdrops.from_ground(rng)
    specks = view.boxes[sizes_of(view.boxes).max(1) < _SPECK_PX]
    boxes = np.column_stack([specks, np.tile([UNSURE, 1], (len(specks), 1))])
    return with_groups(view.image * _LEVELS_PER_SIGMA, boxes, people, int(rng.integers(2)), rng)


def _versions(picture: np.ndarray, rng: Generator) -> np.ndarray:
    return np.array([levels_of(one) for one in (picture, _bent(picture, rng), _corrupted(picture, rng))])


def _bent(picture: np.ndarray, rng: Generator) -> np.ndarray:
    """Gain control bends the grey scale, and raw counts are not bent."""
    shares = (picture - picture.min()).astype(np.float32) / max(float(np.ptp(picture)), 1)
    return shares ** float(rng.uniform(1.3, 2.2) ** rng.choice([-1, 1]))


def _corrupted(picture: np.ndarray, rng: Generator) -> np.ndarray:
    return corrupted(picture, rng.choice(list(CORRUPTIONS)), int(rng.integers(_WORST_SEVERITY)) + 1, rng)


def _cut(versions: np.ndarray, boxes: np.ndarray) -> list[Tile]:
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
