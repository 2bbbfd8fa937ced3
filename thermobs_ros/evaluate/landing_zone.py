"""The landing-zone branch on labelled stills, and on people who walk over those that show none."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from thermobs_ros.core.frame import FrameInfo
from thermobs_ros.core.fuse.obstacle import Obstacle
from thermobs_ros.core.geometry.camera import Camera
from thermobs_ros.core.geometry.lines import pixel_box_of
from thermobs_ros.core.geometry.overlap import ious, shared_areas
from thermobs_ros.core.landing.boxes import (
    BOX_FIELDS,
    KIND,
    KINDS,
    PERSON,
    SCORE,
    are_within,
    sizes_of,
)
from thermobs_ros.core.networks import Networks
from thermobs_ros.core.params import Config
from thermobs_ros.core.pipeline import Pipeline
from thermobs_ros.core.status import Status
from thermobs_ros.core.stills import detect_still
from thermobs_ros.core.track.association import match
from thermobs_ros.evaluate.average_precision import average_precisions
from thermobs_ros.evaluate.rates import Share
from thermobs_ros.io.images import read_image, read_levels
from thermobs_ros.sim.walkers import FPS, cut_out_people, walk

Pictures = Sequence[tuple[Path, np.ndarray]]

_LEAST_SCORE = 0.02  # for AP
_SEQUENCES_PER_FLIGHT = 5
_FRAMES = 120
_LEAST_IOU = 0.2  # for a walker: one pixel is a third of its width


def evaluate_stills(pictures: Pictures, config: Config, networks: Networks) -> dict[str, Any]:
    eager = deepcopy(config)
    eager.landing_zone.min_score = _LEAST_SCORE
    found = []
    for path, _ in tqdm(pictures, unit="image", disable=None, leave=False):
        frame, report = detect_still(read_image(path), eager, _blind_to_masts(networks), Camera())
        found.append(_boxes(report.obstacles, frame.info))
    labelled = [boxes for _, boxes in pictures]
    figures: dict[str, Any] = {name: f"{value}" for name, value in average_precisions(found, labelled).items()}
    for kind, name in enumerate(KINDS):
        right = false = 0
        for boxes, labels in zip(found, labelled, strict=True):
            boxes = boxes[(boxes[:, KIND] == kind) & (boxes[:, SCORE] >= config.landing_zone.min_score)]
            is_right = _matches(boxes, labels[labels[:, KIND] == kind], 0.5) >= 0
            is_excused = (
                sizes_of(boxes).prod(1) / 2 <= shared_areas(boxes, labels[labels[:, KIND] >= len(KINDS)]).T
            ).any(0)
            right, false = right + is_right.sum(), false + (~is_right & ~is_excused).sum()
        figures[f"{name} recall"] = Share(right, sum((labels[:, KIND] == kind).sum() for labels in labelled))
        figures[f"{name} precision"] = Share(right, right + false)
    return figures


def evaluate_walkers(flights: int, pictures: Pictures, config: Config, networks: Networks) -> dict[str, Any]:
    """Grounds are pictures with no label of a person. One that the labels missed counts against us."""
    grounds = [path for path, boxes in pictures if np.isin(boxes[:, KIND], range(PERSON + 1, len(KINDS))).all()]
    if not grounds:
        return {}
    casts: dict[str, list[np.ndarray]] = {"drawn people": []}
    if people := cut_out_people(pictures, read_levels):
        casts["pasted real people"] = people
    figures = {}
    for name, sprites in casts.items():
        tally: Counter[str] = Counter()
        for number in tqdm(range(_SEQUENCES_PER_FLIGHT * flights), name, disable=None, leave=False):
            rng = np.random.default_rng([number, len(sprites)])
            ground = read_levels(grounds[rng.integers(len(grounds))])
            tally.update(_score_walk(walk(ground, sprites, _FRAMES, rng), Pipeline(config, _blind_to_masts(networks))))
        figures[name] = {
            "walkers found": Share(tally["found"], tally["walkers"]),
            "false tracks": f"{tally['false tracks']}, of which {tally['stray tracks']} never touch a walker",
            "F1 of tracks": _f1(tally["found"], tally["walkers"], tally["found"] + tally["false tracks"]),
            "F1 frame by frame": _f1(tally["right"], tally["due"], tally["reported"]),
            "extra ids": f"{tally['extra ids']}",
        }
    return figures


def _f1(right: int, due: int, reported: int) -> str:
    return f"{2 * right / max(due + reported, 1):.3f}"


def _score_walk(frames: Iterable[tuple[np.ndarray, np.ndarray]], pipeline: Pipeline) -> Counter[str]:
    """A walker is found if it is tracked half of the time. A track is true if it is on a walker that long."""
    tally: Counter[str] = Counter()
    ids_of_walker: dict[int, list[int]] = defaultdict(list)
    verdicts_of_track: dict[int, list[bool]] = defaultdict(list)
    for index, (pixels, truth) in enumerate(frames):
        frame, report = pipeline.step(pixels, round(index * 1e9 / FPS))
        if report.status == Status.INITIALISING:
            continue
        reported = [one for one in report.obstacles if one.kind == KINDS[PERSON]]
        walker_of = _matches(_boxes(reported, frame.info), truth, _LEAST_IOU)
        is_in_view = are_within(truth, pixels)
        id_on = dict(zip(walker_of.tolist(), (one.id for one in reported), strict=True))
        for walker in np.flatnonzero(is_in_view).tolist():
            ids_of_walker[walker].append(id_on.get(walker, 0))
        for one, walker in zip(reported, walker_of, strict=True):
            verdicts_of_track[one.id].append(walker >= 0)
        right = int(is_in_view[walker_of[walker_of >= 0]].sum())
        tally.update(right=right, due=int(is_in_view.sum()), reported=right + int((walker_of < 0).sum()))
    for ids in ids_of_walker.values():
        tally.update(
            {
                "walkers": 1,
                "found": int(np.count_nonzero(ids) >= len(ids) / 2),
                "extra ids": max(len({*ids} - {0}) - 1, 0),
            }
        )
    tally["false tracks"] = sum(bool(np.mean(verdicts) < 0.5) for verdicts in verdicts_of_track.values())
    tally["stray tracks"] = sum(not any(verdicts) for verdicts in verdicts_of_track.values())
    return tally


def _blind_to_masts(networks: Networks) -> Networks:
    """Masts play no part in these figures, and judging them would take most of the time."""
    return networks._replace(gate=lambda variants: np.zeros(len(variants)))


def _boxes(obstacles: Sequence[Obstacle], info: FrameInfo) -> np.ndarray:
    """As `run` and `detect` write them."""
    movers = (one for one in obstacles if one.may_move)
    rows = [[*pixel_box_of(one.lines[info.camera], info.size_px), KINDS.index(one.kind), one.score] for one in movers]
    return np.array(rows, np.float32).reshape(-1, BOX_FIELDS)


def _matches(boxes: np.ndarray, truth: np.ndarray, least_iou: float) -> np.ndarray:
    overlaps = ious(boxes, truth)
    return match(np.where(overlaps >= least_iou, 1 - overlaps, np.inf).astype(np.float32))
