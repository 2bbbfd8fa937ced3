"""Soft-NMS: a neighbour loses score as it overlaps more, so people in a group stay apart.

It is no kernel, so that the branch's process need not hold numba.
"""

import numpy as np

from thermobs_ros.core.geometry.overlap import iou
from thermobs_ros.core.landing.boxes import BOX_FIELDS, KIND, SCORE

MOST_BOXES = 300
_SIGMA = 0.6
_TWIN_IOU = 0.6


def soft_nms(boxes: np.ndarray, min_score: float) -> np.ndarray:
    """Best first. Each box that is kept takes the place of its near twins, at their weighted mean."""
    edges, kinds, scores = boxes[:, :KIND].T.copy(), boxes[:, KIND].copy(), boxes[:, SCORE].copy()
    kept: list[list[float]] = []
    while len(kept) < min(MOST_BOXES, len(boxes)) and scores[first := scores.argmax()] >= max(min_score, 1e-3):
        overlaps = iou(edges[:, first].tolist(), edges) * (kinds == kinds[first])
        overlaps[first] = 1
        twins = np.flatnonzero(overlaps > _TWIN_IOU)
        weights = scores[twins] ** 2
        kept.append([*(edges[:, twins] @ weights / weights.sum()), kinds[first], scores[first]])
        scores *= np.exp(overlaps * overlaps / -_SIGMA)
        scores[twins] = 0
    return np.array(kept, np.float32).reshape(-1, BOX_FIELDS)
