"""The candidate stage: the last one to see the whole frame. It measures own motion too, which says where up is."""

import math

import numpy as np

from thermobs_ros.core.cadence import Cadence
from thermobs_ros.core.candidates.params import CandidateParams
from thermobs_ros.core.candidates.ridge_lines import find_ridge_lines
from thermobs_ros.core.candidates.slant import Slant
from thermobs_ros.core.data import Candidates
from thermobs_ros.core.ego.corners import flow_image
from thermobs_ros.core.ego.estimator import EgoEstimator
from thermobs_ros.core.ego.upright import lean_rad_of
from thermobs_ros.core.frame import Frame, FrameInfo
from thermobs_ros.core.geometry.lines import no_lines
from thermobs_ros.core.paper.big_small import find_big_small_lines
from thermobs_ros.core.status import Reason

# Busy ground always has more faint lines than any budget. Only losing one as strong as a clear pole is a fault.
_STRONG_LINE = 9.0
_SHORTEST_GAP_S = 0.06
_NO_IMAGE = np.empty((0, 0), np.uint8)


class CandidateFinder:
    def __init__(self, params: CandidateParams) -> None:
        self._params = params
        self.reset()

    def reset(self) -> None:
        self._rounds, self._ego = Cadence(), EgoEstimator()
        self._searched_s, self._is_full = 0.0, False

    def step(self, frame: Frame) -> Candidates:
        params = self._params
        info = frame.info
        is_round = self._rounds.picks(info, params.patches_every_n_frames, params.patches_every_s)
        must_search = is_round or (info.is_fresh and self._is_search_due(info))
        is_measured = must_search or (info.is_fresh and self._ego.is_measure_due(info))
        small = flow_image(frame.counts, params.flow_image_columns) if is_measured else _NO_IMAGE
        info, ego = self._ego.step(info, small)
        if not (must_search or (is_measured and self._ego.has_jolted)):
            info = info.with_reason(Reason.CANDIDATE_BUDGET_FULL) if self._is_full else info
            return Candidates(info, ego, False, no_lines(), small, False)
        self._searched_s = info.time_s
        lean_rad = lean_rad_of(ego.up)
        slant = Slant(lean_rad, info.size_px)
        if params.method == "big_small":
            lines = find_big_small_lines(slant.upright(frame.counts), params)
        else:
            lines, strongest_dropped = find_ridge_lines(slant.upright(frame.counts), info.quantum_counts, params)
            self._is_full = strongest_dropped >= _STRONG_LINE
            if self._is_full:
                info = info.with_reason(Reason.CANDIDATE_BUDGET_FULL)
        lines = slant.back(lines)
        return Candidates(info, ego, True, lines, small, is_round, frame.counts)

    def _is_search_due(self, info: FrameInfo) -> bool:
        """Between searches, tracks are carried on by their depth and the camera's motion."""
        gap_s, nearness_hz = info.time_s - self._searched_s, self._ego.nearness_hz
        if Reason.FLAT in info.reasons or math.isinf(nearness_hz) or not self._params.search_nearing:
            return True
        is_just_before_round = (
            self._rounds.is_next(self._params.patches_every_n_frames) and info.period_s < _SHORTEST_GAP_S
        )
        return (
            gap_s >= _SHORTEST_GAP_S and gap_s * nearness_hz >= self._params.search_nearing and not is_just_before_round
        )
