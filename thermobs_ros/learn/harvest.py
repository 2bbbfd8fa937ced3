"""Training patches, cut by the same stages that run in flight."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.random import Generator

from thermobs_ros.core.candidates.patches import cut_patches
from thermobs_ros.core.candidates.ridge_lines import find_ridge_lines
from thermobs_ros.core.classify.variants import PATCH_PX
from thermobs_ros.core.geometry.lines import BASE_X, BASE_Y, TOP_X, TOP_Y, WIDTH, lean_of, separation
from thermobs_ros.core.ingest.decode import quantum_of, to_counts
from thermobs_ros.core.labels import Label
from thermobs_ros.core.params import Config
from thermobs_ros.core.preprocess.clean import clean
from thermobs_ros.learn.material import Material, Picture, zoomed
from thermobs_ros.learn.scenes import Scene, marked_scene, random_scene, unlabelled_view
from thermobs_ros.sim.corruptions import CORRUPTIONS, SEVERITIES, corrupted
from thermobs_ros.sim.shapes import LATTICES

CLUTTER, OBSTACLE, DOUBTFUL = 0, 1, -1
_OPEN_KINDS = (*LATTICES, "tower")  # a part of one is neither its axis nor clutter
_BOOM_KINDS = ("luffing_crane", "harbour_crane", "turbine")  # steep parts stand well to the side, and above the top
_BOOM_REACH = 0.45  # of the height
_LEG_SHARE = 0.3  # of the height; a shorter line is a strut
_LEG_LEAN = 0.2
_EASY_CLUTTER_SHARE, _EASY_OBSTACLE_SHARE = 0.05, 0.4
_CORRUPTED_SHARE = 0.35  # of the second and third takes

PatchSet = tuple[np.ndarray, np.ndarray]  # patches, and their classes
Scorer = Callable[[np.ndarray], np.ndarray]


def harvest(material: Material, count: int, rng: Generator, miner: Scorer | None = None) -> PatchSet:
    """`count` patches, shuffled. A `miner` scores patches, and those that fool it are kept."""
    patches, classes = np.empty((count, PATCH_PX, PATCH_PX), np.uint8), np.empty(count, np.int8)
    slots, filled, scenes = rng.permutation(count), 0, _takes(material, rng)
    while filled < count:
        pixels, labels = next(scenes)
        lines, cut = candidates_in(pixels)
        if not len(lines):
            continue
        found = classify_lines(lines, labels)
        odds = _odds_of_keeping(found, miner(cut) if miner else np.full(len(cut), 0.1))
        keep = np.flatnonzero(rng.random(len(cut)) < odds)
        into = slots[filled : filled + len(keep)]
        patches[into], classes[into] = cut[keep[: len(into)]], found[keep[: len(into)]]
        filled += len(into)
    return patches, classes


def _takes(material: Material, rng: Generator) -> Iterator[Scene]:
    """Drawing a scene is most of the work, so each is used again: at another scale, and perhaps corrupted."""
    while True:
        pixels, labels = random_scene(material, rng)
        yield pixels, labels
        image, quantum = _cleaned(pixels)  # zoomed, a dead pixel would no longer be mended
        for zoom in (rng.uniform(0.6, 0.9), rng.uniform(1.1, 1.5)):
            picture = zoomed(Picture(image / np.float32(quantum), tuple(labels)), zoom)
            levels = picture.levels
            if rng.random() < _CORRUPTED_SHARE:
                levels = corrupted(levels, rng.choice(list(CORRUPTIONS)), rng.choice(SEVERITIES), rng)
            yield levels, list(picture.labels)


def _odds_of_keeping(classes: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """What a small network already gets right teaches a large one little."""
    clutter, obstacle = np.maximum(4 * scores, _EASY_CLUTTER_SHARE), np.maximum(8 * (1 - scores), _EASY_OBSTACLE_SHARE)
    return np.select([classes == CLUTTER, classes == OBSTACLE], [clutter, obstacle])


def harvest_marks(material: Material, views: int, rng: Generator) -> PatchSet:
    """Patches and classes of the marked lines, from views in which the candidate stage finds them again."""
    patches, classes = [np.empty((0, PATCH_PX, PATCH_PX), np.uint8)], []
    for _ in range(views):
        pixels, labels = marked_scene(material, rng)
        lines, cut = candidates_in(pixels)
        patches.append(cut[classify_lines(lines, labels) == OBSTACLE])
        classes += [labels[0].kind == "obstacle"] * len(patches[-1])
    return np.concatenate(patches), np.array(classes, np.int8)


def harvest_unlabelled(material: Material, count: int, rng: Generator, miner: Scorer) -> PatchSet:
    """Real patches that `miner` does not take for plain clutter, for a teacher to score. All are DOUBTFUL."""
    patches: list[np.ndarray] = []
    while material.clutter and len(patches) < count:
        if len(cut := candidates_in(unlabelled_view(material, rng))[1]):
            patches.extend(cut[rng.random(len(cut)) < _odds_of_keeping(np.full(len(cut), CLUTTER), miner(cut))])
    kept = np.array(patches[:count], np.uint8).reshape(-1, PATCH_PX, PATCH_PX)
    return kept, np.full(len(kept), DOUBTFUL, np.int8)


def candidates_in(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    image, quantum = _cleaned(pixels)
    lines, _ = find_ridge_lines(image, quantum, Config().candidates)
    return lines, cut_patches(image, lines, 0.0)


def _cleaned(pixels: np.ndarray) -> tuple[np.ndarray, float]:
    counts = to_counts(pixels)
    return clean(counts, Config().preprocess), quantum_of(counts)


def classify_lines(lines: np.ndarray, labels: Sequence[Label]) -> np.ndarray:
    """OBSTACLE for a line along an obstacle's axis or leg, DOUBTFUL for one that merely touches one, else CLUTTER."""
    classes = np.full(len(lines), CLUTTER, np.int8)
    left, right = np.minimum(lines[:, TOP_X], lines[:, BASE_X]), np.maximum(lines[:, TOP_X], lines[:, BASE_X])
    for label in labels:
        truth, reach = label.line(), label.width_px + 8 + _boom_reach_px(label)
        is_near = (left < max(label.top[0], label.base[0]) + reach) & (right > min(label.top[0], label.base[0]) - reach)
        for index in np.flatnonzero(is_near & (classes != OBSTACLE)):
            classes[index] = _relation(lines[index], truth, label) or classes[index]
    return classes


def _relation(line: np.ndarray, truth: np.ndarray, label: Label) -> int:
    sideways_px, shared_rows = separation(line, truth)
    height_px = line[BASE_Y] - line[TOP_Y]
    reach_px = _boom_reach_px(label)
    is_boom = abs(sideways_px) < reach_px and abs(line[TOP_Y] - truth[TOP_Y]) < reach_px
    if shared_rows < 0.25 * min(height_px, label.height_px):
        return DOUBTFUL if is_boom else CLUTTER
    lean_error = abs(lean_of(line) - lean_of(truth))
    is_along = abs(sideways_px) < 1.5 + 0.25 * label.width_px and lean_error * shared_rows < 4 + 0.6 * label.width_px
    is_fitting = line[WIDTH] < 2.5 * label.width_px + 4 and (line[WIDTH] > 0.25 * label.width_px or label.width_px < 6)
    is_leg = (
        label.kind in LATTICES
        and abs(sideways_px) < 1 + 0.5 * label.width_px
        and shared_rows > _LEG_SHARE * label.height_px
        and lean_error < _LEG_LEAN
        and line[WIDTH] < 1.5 * label.width_px + 4
    )
    is_counted = label.height_px >= 17 and not label.ignore
    if ((is_along and is_fitting) or is_leg) and shared_rows > 0.5 * height_px and is_counted:
        return OBSTACLE
    is_strut = height_px < min(0.25 * label.height_px, 60) and line[WIDTH] < 0.2 * label.width_px
    if is_strut and label.kind in LATTICES and label.width_px > 12:
        return CLUTTER  # else one near pylon would be a dozen obstacles
    is_loose = label.ignore or label.kind in _OPEN_KINDS
    is_touching = abs(sideways_px) < (3.5 + 0.6 * label.width_px if is_loose else 2 + 0.3 * label.width_px)
    return DOUBTFUL if is_touching or is_boom else CLUTTER


def _boom_reach_px(label: Label) -> float:
    return _BOOM_REACH * label.height_px * (label.kind in _BOOM_KINDS)
