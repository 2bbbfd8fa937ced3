"""Stands labelled people on other ground, since a training set holds few who are faint or in tight groups."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from thermobs_ros.core.geometry.overlap import shared_areas
from thermobs_ros.core.landing.boxes import PERSON
from thermobs_ros.sim.chance import log_uniform

_GROUP_SIZES = (1, 1, 1, 2, 2, 3, 5)
_SCALES = (0.65, 1.2)
_CONTRASTS = (0.25, 0.9)  # of the picture's span
_LEAST_CONTRAST = 0.15  # over nearly all that is behind
_RIM_PX = 1  # of a cut-out, outside its box


def with_groups(
    picture: np.ndarray,
    boxes: np.ndarray,
    people: Sequence[np.ndarray],
    groups: int,
    rng: Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """The picture and its boxes, with up to so many groups added clear of those."""
    picture, added = picture.astype(np.float32), [boxes]
    span, hottest = np.ptp(picture), picture.max()
    for _ in range(groups * bool(people)):
        foot = rng.uniform(0, picture.shape[::-1])
        scale, contrast, heading_rad = (
            log_uniform(rng, *_SCALES),
            span * log_uniform(rng, *_CONTRASTS),
            rng.normal(0, 0.5),
        )
        height_px = scale * len(people[rng.integers(len(people))])
        for _ in range(rng.choice(_GROUP_SIZES)):
            person = people[rng.integers(len(people))][:, :: rng.choice([-1, 1])]
            size = np.rint(np.array(person.shape[::-1]) * height_px / len(person) * rng.lognormal(0, 0.06)).astype(int)
            left, top = (foot - size * [0.5, 1]).astype(int)
            edges = np.array([left, top, left + size[0], top + size[1]])
            window = picture[max(top, 0) : edges[3], max(left, 0) : edges[2]]
            if (
                size.min() <= 3 * _RIM_PX
                or window.shape != (size[1], size[0])
                or shared_areas(edges[None], boxes).any()
            ):
                break
            warmth = min(np.median(window) + contrast * rng.lognormal(0, 0.2), hottest)
            if warmth - np.quantile(window, 0.7) < _LEAST_CONTRAST * span:
                break
            cover = cv2.resize(person, size.tolist(), interpolation=cv2.INTER_AREA)
            window += cover * np.maximum(warmth - window, 0)
            added.append(np.array([[*(edges + np.repeat([_RIM_PX, -_RIM_PX], 2)), PERSON, 1]]))
            foot += size[0] * rng.uniform(0.5, 1.1) * np.array([np.cos(heading_rad), np.sin(heading_rad)])
    return picture, np.concatenate(added)
