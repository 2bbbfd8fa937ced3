"""Fits a finished ResNet50 and its gate to a user's own labelled frames, in minutes on a CPU."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator
from tqdm import tqdm

from thermobs_ros.core.errors import InputError
from thermobs_ros.core.geometry.lines import BASE_Y, STRENGTH, TOP_Y, separation
from thermobs_ros.inference.models import CLASSIFIER_FILE, GATE_FILE
from thermobs_ros.io.labels import Record
from thermobs_ros.learn.harvest import CLUTTER, DOUBTFUL, OBSTACLE, candidates_in, classify_lines, harvest
from thermobs_ros.learn.heads import Head
from thermobs_ros.learn.material import Material, Picture, pictures_of, zoomed

_ZOOMS = (1.0, 0.75, 1.3)
_REHEARSED_PATCHES = 2000
_MOST_PATCHES = 60_000  # each takes 12 kB
_PLAIN_CLUTTER, _PLAIN_CLUTTER_SHARE = 0.05, 0.05  # a gate's score, and how much of what lies under it is kept
_OBSTACLE_SHARE, _CLUTTER_SHARE, _REHEARSED_SHARE = 0.25, 0.4, 0.35  # of what is shown


def fine_tune(records: Sequence[Record], start_dir: Path, out_dir: Path, seed: int) -> dict[str, int]:
    """Write both networks to `out_dir`. Simulated patches keep their old scores, so that little is forgotten."""
    rng, gate, resnet = np.random.default_rng(seed), Head(start_dir / GATE_FILE), Head(start_dir / CLASSIFIER_FILE)
    patches, is_obstacle = _lessons(records, gate, rng)
    rehearsed, _ = harvest(Material(), _REHEARSED_PATCHES, rng)
    shares = np.where(is_obstacle, _OBSTACLE_SHARE, _CLUTTER_SHARE) / np.bincount(is_obstacle)[is_obstacle.astype(int)]
    shares = np.concatenate([shares, np.full(len(rehearsed), _REHEARSED_SHARE / len(rehearsed))])
    for head, name in ((gate, GATE_FILE), (resnet, CLASSIFIER_FILE)):
        features = head.features(np.concatenate([patches, rehearsed]))
        head.fit(features, np.concatenate([is_obstacle, head.scores(features[len(patches) :])]), shares, rng)
        head.save(out_dir / name)
    return {"obstacle patches": int(is_obstacle.sum()), "clutter patches": int((~is_obstacle).sum())}


def _lessons(records: Sequence[Record], gate: Head, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """Patches, and which show an obstacle. Most clutter is too plain to teach anything."""
    patches, classes, each = [], [], _MOST_PATCHES // len(records)
    for record in tqdm(records, "patches", unit="picture", disable=None, leave=False):
        views = [_cut(view) for picture in pictures_of(record) for view in _views(picture)]
        if not sum(len(found) for _, found in views):
            continue
        cut, found = map(np.concatenate, zip(*views, strict=True))
        is_hard = (gate.scores(gate.features(cut)) > _PLAIN_CLUTTER) | (rng.random(len(cut)) < _PLAIN_CLUTTER_SHARE)
        kept = rng.permutation(np.flatnonzero((found == OBSTACLE) | ((found == CLUTTER) & is_hard)))[: max(each, 1)]
        patches.append(cut[kept])
        classes.extend(found[kept])
    if OBSTACLE not in classes:
        raise InputError("no line was found on any labelled obstacle, so there is nothing to learn from")
    return np.concatenate(patches), np.array(classes) == OBSTACLE


def _views(picture: Picture) -> Iterator[Picture]:
    return (zoomed(picture, zoom, is_mirrored) for zoom in _ZOOMS for is_mirrored in (False, True))


def _cut(picture: Picture) -> tuple[np.ndarray, np.ndarray]:
    """A box says nothing of lean or arms, so no line in it is clutter, and its strongest long one is the obstacle."""
    lines, patches = candidates_in(picture.levels)
    classes = classify_lines(lines, picture.labels)
    for label in picture.labels if len(lines) else ():
        sideways_px, shared_rows = np.array([separation(label.line(), line) for line in lines]).T
        is_inside = (abs(sideways_px) < label.width_px / 2 + 2) & (2 * shared_rows > lines[:, BASE_Y] - lines[:, TOP_Y])
        classes[is_inside & (classes == CLUTTER)] = DOUBTFUL
        long = np.flatnonzero(is_inside & (2 * shared_rows > label.height_px))
        if len(long) and not label.ignore and OBSTACLE not in classes[is_inside]:
            classes[long[lines[long, STRENGTH].argmax()]] = OBSTACLE
    return patches, classes
