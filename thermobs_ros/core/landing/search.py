"""Runs the detector and the verifier so that they cover what they were not trained on: other polarity, and close range.

Both learnt from warm people, up to about 45 px tall, in white-hot pictures.
"""

import cv2
import numpy as np

from thermobs_ros.core.geometry.overlap import ious
from thermobs_ros.core.landing.boxes import KIND, PERSON, SCORE, sizes_of
from thermobs_ros.core.landing.crops import cut_crops
from thermobs_ros.core.landing.detector import detect
from thermobs_ros.core.landing.levels import levels_of
from thermobs_ros.core.networks import Network

_VERIFIER_WEIGHT = 0.25
_FRAMES_PER_POLARITY_TRIAL = 8
_EVIDENCE_SCORE = 0.3  # lower scores say nothing of the polarity
_VEHICLE_EVIDENCE = 0.25  # of a person's, since a vehicle may be warm or cold
_EVIDENCE_MEMORY = 0.5  # from one trial to the next
_FLIP_RATIO, _FLIP_MARGIN = 1.3, 0.01
_CLOSE_SHRINKS = (4, 12)
_LEAST_CLOSE_PX = 14  # a person's height, once shrunk; a finer pass covers smaller ones
_LEAST_SIDE_PX = 16
_SAME_IOU = 0.4


class Search:
    def __init__(self, detector: Network, verifier: Network) -> None:
        self._detector, self._verifier = detector, verifier
        self.reset()

    def reset(self) -> None:
        self.polarity = 1.0  # -1 where people are darker than the ground
        self._evidence = np.zeros(2)  # for this polarity, and for the other
        self._frames = 0

    def step(self, counts: np.ndarray, levels: np.ndarray, least_score: float) -> np.ndarray:
        """Boxes in the pixels of `counts`, whose `levels` are given."""
        boxes = self._boxes_in(levels * self.polarity, least_score)
        if self._frames % _FRAMES_PER_POLARITY_TRIAL == 0:
            others = self._boxes_in(levels * -self.polarity, least_score)
            self._evidence = _EVIDENCE_MEMORY * self._evidence + [_evidence_in(boxes), _evidence_in(others)]
            if self._evidence[1] > _FLIP_RATIO * self._evidence[0] + _FLIP_MARGIN:
                boxes, self.polarity, self._evidence = others, -self.polarity, self._evidence[::-1]
        self._frames += 1
        for shrink in _CLOSE_SHRINKS:
            if min(counts.shape) >= shrink * _LEAST_SIDE_PX:
                boxes = _best_of(boxes, self._close_people(counts, shrink, least_score))
        return boxes

    def verdicts(self, levels: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """The verifier's score for each box and kind."""
        return self._verifier(cut_crops(levels, boxes) * self.polarity)

    def _boxes_in(self, levels: np.ndarray, least_score: float) -> np.ndarray:
        return self._verified(levels, detect(self._detector, levels, least_score))

    def _close_people(self, counts: np.ndarray, shrink: int, least_score: float) -> np.ndarray:
        small = cv2.resize(counts, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
        levels = levels_of(small) * self.polarity
        boxes = detect(self._detector, levels, least_score)
        widths, heights = sizes_of(boxes).T  # only people are taken: at this scale, roofs pass for vehicles
        is_close = (boxes[:, KIND] == PERSON) & (heights >= np.maximum(_LEAST_CLOSE_PX, widths))
        boxes = self._verified(levels, boxes[is_close])
        boxes[:, :KIND] *= shrink
        return boxes

    def _verified(self, levels: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        if len(boxes):
            verdicts = self._verifier(cut_crops(levels, boxes))[np.arange(len(boxes)), boxes[:, KIND].astype(int)]
            boxes[:, SCORE] = boxes[:, SCORE] ** (1 - _VERIFIER_WEIGHT) * verdicts**_VERIFIER_WEIGHT
        return boxes


def _evidence_in(boxes: np.ndarray) -> float:
    weights = np.where(boxes[:, KIND] == PERSON, 1, _VEHICLE_EVIDENCE)
    return float(weights @ np.maximum(boxes[:, SCORE] - _EVIDENCE_SCORE, 0) ** 2)


def _best_of(fine: np.ndarray, coarse: np.ndarray) -> np.ndarray:
    """Both, with only the better of two boxes on one thing."""
    is_same, is_fine_better = ious(fine, coarse) > _SAME_IOU, fine[:, SCORE, None] >= coarse[:, SCORE]
    return np.concatenate([fine[~(is_same & ~is_fine_better).any(1)], coarse[~(is_same & is_fine_better).any(0)]])
