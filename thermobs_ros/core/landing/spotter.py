"""People and vehicles in one frame: proposals from the detector and from motion, judged by the verifier and merged."""

from functools import partial

import numpy as np

from thermobs_ros.core.frame import Frame
from thermobs_ros.core.geometry.overlap import shared_areas
from thermobs_ros.core.landing.boxes import KIND, PERSON, SCORE, no_boxes, sizes_of
from thermobs_ros.core.landing.decoys import Judge, decoy_chances
from thermobs_ros.core.landing.levels import levels_of, shrunk
from thermobs_ros.core.landing.motion import MotionFinder
from thermobs_ros.core.landing.params import LandingZoneParams
from thermobs_ros.core.landing.search import Search
from thermobs_ros.core.landing.suppression import soft_nms
from thermobs_ros.core.networks import LandingNetworks

PROPOSAL_SHARE = 0.3  # of the score for a hit
_MOVING_ODDS = 2.5  # little but people and vehicles moves over the ground


class Spotter:
    def __init__(self, params: LandingZoneParams, networks: LandingNetworks) -> None:
        self._params, self._context, self._motion = params, networks.context, MotionFinder()
        self._search = Search(networks.detector, networks.verifier)
        self._epoch: int | None = None

    def step(self, frame: Frame, motion: np.ndarray) -> tuple[np.ndarray, Judge]:
        """Boxes in input pixels, best first, and a judge of any box in this frame.

        Some boxes are under `min_score`: they keep a track going but confirm none.
        """
        least_score = PROPOSAL_SHARE * self._params.min_score
        counts, shrink = shrunk(frame.counts)
        levels = levels_of(counts)
        if frame.info.epoch != self._epoch:
            self._epoch = frame.info.epoch
            self._search.reset()
        boxes = self._search.step(counts, levels, least_score)
        blobs = self._motion.step(frame.info, levels, motion) if self._params.motion else no_boxes()
        if len(boxes):
            boxes, blobs = _reconciled(boxes, blobs, self._params.min_score)
        if len(blobs):
            verdicts = self._search.verdicts(levels, blobs)
            verdicts[:, PERSON] = _raised(verdicts[:, PERSON])  # a vehicle is large enough for the detector to see
            blobs[:, KIND], blobs[:, SCORE] = verdicts.argmax(1), verdicts.max(1)
        boxes = np.concatenate([boxes, soft_nms(blobs, least_score)])
        boxes = boxes[np.argsort(-boxes[:, SCORE])[: np.count_nonzero(boxes[:, SCORE] >= least_score)]]
        boxes[:, :KIND] *= shrink
        return boxes, partial(decoy_chances, self._context, frame.info, counts, levels, self._search.polarity)


def _reconciled(boxes: np.ndarray, blobs: np.ndarray, min_score: float) -> tuple[np.ndarray, np.ndarray]:
    """Motion raises a box's score. Where both show one thing, a hit keeps its box and a miss gives way to the blob."""
    shared = shared_areas(boxes, blobs)
    share_of_box = shared / sizes_of(boxes).prod(1)[:, None]
    is_held = shared > 0.4 * sizes_of(blobs).prod(1)  # a slow mover shows only its leading edge
    is_moving = (is_held & (share_of_box > 0.2)).any(1)
    boxes[is_moving, SCORE] = _raised(boxes[is_moving, SCORE])
    is_hit = boxes[:, SCORE] >= min_score
    return boxes[is_hit | ~is_held.any(1)], blobs[~(is_held | (share_of_box > 0.6))[is_hit].any(0)]


def _raised(scores: np.ndarray) -> np.ndarray:
    return _MOVING_ODDS * scores / (1 + (_MOVING_ODDS - 1) * scores)
