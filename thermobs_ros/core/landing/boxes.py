"""Boxes around people and vehicles, as rows of a float32 array. They run along pixel edges, as COCO's do."""

import numpy as np

LEFT, TOP, RIGHT, BOTTOM, KIND, SCORE = range(6)
BOX_FIELDS = 6
# The last two occur in labels only, and are scored neither way. Training takes a bicycle for background.
PERSON, VEHICLE, BICYCLE, UNSURE = range(4)
KINDS = ("person", "vehicle")

_SOFT_NMS_SIGMA = 0.6
_SAME_BOX_IOU = 0.6


def no_boxes() -> np.ndarray:
    return np.empty((0, BOX_FIELDS), np.float32)


def centres_of(boxes: np.ndarray) -> np.ndarray:
    return (boxes[:, :RIGHT] + boxes[:, RIGHT:KIND]) / 2


def sizes_of(boxes: np.ndarray) -> np.ndarray:
    return boxes[:, RIGHT:KIND] - boxes[:, :RIGHT]


def shared_areas(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """(len(a), len(b))."""
    sides = np.minimum(a[:, None, RIGHT:KIND], b[:, RIGHT:KIND]) - np.maximum(a[:, None, :RIGHT], b[:, :RIGHT])
    return np.maximum(sides[..., 0], 0) * np.maximum(sides[..., 1], 0)


def ious(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    shared = shared_areas(a, b)
    return shared / (sizes_of(a).prod(1)[:, None] + sizes_of(b).prod(1) - shared + 1e-6)


def soft_nms(boxes: np.ndarray, min_score: float) -> np.ndarray:
    """Best first. A neighbour loses score as it overlaps more (Bodla et al. 2017), so people in a group stay apart.

    Each box that is kept moves to the weighted mean of its near twins, which steadies it from frame to frame.
    """
    overlaps = ious(boxes, boxes) * (boxes[:, KIND, None] == boxes[:, KIND])
    is_twin = overlaps > _SAME_BOX_IOU
    decay = np.where(is_twin, 0, np.exp(-np.square(overlaps) / _SOFT_NMS_SIGMA))
    np.fill_diagonal(decay, 0)
    scores, kept = boxes[:, SCORE].copy(), []
    while len(scores) and scores[best := scores.argmax()] >= max(min_score, 1e-3):
        weights = np.square(scores) * is_twin[best]
        kept.append([*(weights @ boxes[:, :KIND] / (weights.sum() + 1e-12)), boxes[best, KIND], scores[best]])
        scores *= decay[best]
    return np.array(kept, np.float32).reshape(-1, BOX_FIELDS)
