"""Tells people and vehicles from what passes for them: birds, aircraft and a camera's burnt-in symbols."""

import math
from collections.abc import Callable

import numpy as np

from thermobs_ros.core.frame import FrameInfo
from thermobs_ros.core.landing.boxes import BOTTOM, KIND, centres_of
from thermobs_ros.core.landing.context import FLYER, cut_contexts
from thermobs_ros.core.networks import Network

_BELOW_HORIZON = -math.sin(math.radians(2))

Judge = Callable[[np.ndarray], np.ndarray]  # from boxes in input pixels to the chance that each is a decoy


def decoy_chances(
    context: Network, info: FrameInfo, counts: np.ndarray, levels: np.ndarray, polarity: float, boxes: np.ndarray
) -> np.ndarray:
    """`counts` and `levels` may be shrunk. An attitude can only clear a box: a hill may stand above the horizon."""
    chances = context(cut_contexts(counts, levels, boxes[:, :KIND] * (counts.shape[1] / info.size_px[0]), polarity))
    if info.own_motion and info.calibration:
        feet = np.column_stack([centres_of(boxes)[:, 0], boxes[:, BOTTOM]])
        chances[info.calibration.directions(feet) @ info.own_motion.world_from_body[2] < _BELOW_HORIZON, FLYER] = 0
    return chances.max(1)
