"""What the small-object detector is shown, and what is made of its answer. Training and flight both use this file."""

import cv2
import numpy as np

from thermobs_ros.core.landing.boxes import KIND, soft_nms
from thermobs_ros.core.networks import Network

SIDE_STEP_PX = 128  # one attention window
STRIDES = (4, 8, 16, 32)  # of the heads
LARGEST_SIDE_PX = 1280

_BACKGROUND_PX = 161
_KNEE_SIGMAS = 10.0  # levels approach this and never pass it
_MOST_PLACES = 1500  # before suppression; about 300 objects


def levels_of(counts: np.ndarray) -> np.ndarray:
    """float32 contrast against the surroundings, in standard deviations. Raw counts and 8-bit video then look alike."""
    detail = counts.astype(np.float32)
    detail -= cv2.blur(detail, (_BACKGROUND_PX, _BACKGROUND_PX), borderType=cv2.BORDER_REFLECT)
    knee = _KNEE_SIGMAS * cv2.norm(detail) / np.sqrt(detail.size) + 1e-3
    return cv2.divide(detail, np.abs(detail) + np.float32(knee), scale=_KNEE_SIGMAS)


def shrunk(counts: np.ndarray) -> tuple[np.ndarray, int]:
    """A picture that fits the detector, and how many input pixels go into each of its own."""
    shrink = -(-max(counts.shape) // LARGEST_SIDE_PX)
    if shrink == 1:
        return counts, 1
    return cv2.resize(counts, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA), shrink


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
