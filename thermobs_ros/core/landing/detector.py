"""From the small-object detector's answer to boxes."""

import numpy as np

from thermobs_ros.core.landing.boxes import KIND
from thermobs_ros.core.landing.levels import SIDE_STEP_PX
from thermobs_ros.core.landing.suppression import soft_nms
from thermobs_ros.core.networks import Network

_MOST_PLACES = 3000  # before suppression; about 300 objects


def detect(detector: Network, levels: np.ndarray, min_score: float) -> np.ndarray:
    """Boxes, best first."""
    rows, columns = levels.shape
    answer = detector(np.pad(levels, ((0, -rows % SIDE_STEP_PX), (0, -columns % SIDE_STEP_PX)))[None, None])[0]
    scores = np.maximum(answer[KIND], answer[KIND + 1])
    places = np.flatnonzero(scores >= min_score)
    places = places[np.argsort(-scores[places])[:_MOST_PLACES]]
    edges = np.clip(answer[:KIND, places].T, 0, [columns, rows] * 2)
    boxes = np.column_stack([edges, answer[KIND:, places].argmax(0), scores[places]]).astype(np.float32)
    return soft_nms(boxes[(edges[:, 2:] - edges[:, :2]).min(1) >= 1], min_score)
