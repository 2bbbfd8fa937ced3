"""The candidate stage: the last one to see the whole frame."""

import math

import cv2
import numpy as np

from thermobs_ros.core.big_small import find_big_small_lines
from thermobs_ros.core.data import Candidates, Frame
from thermobs_ros.core.lines import no_lines
from thermobs_ros.core.params import CandidateParams
from thermobs_ros.core.patches import cut_patches
from thermobs_ros.core.ridge_lines import find_ridge_lines
from thermobs_ros.core.status import Reason
from thermobs_ros.core.variants import PATCH_PX

# Busy ground always has more faint lines than any budget. Only losing one as strong as a clear pole is a fault.
_STRONG_LINE = 9.0
_NO_PATCHES = np.empty((0, PATCH_PX, PATCH_PX), np.uint8)


class CandidateFinder:
    def __init__(self, params: CandidateParams) -> None:
        self._params = params
        self._epoch: int | None = None
        self.reset()

    def reset(self) -> None:
        self._frames_since_round, self._round_time_s = 0, -math.inf

    def step(self, frame: Frame) -> Candidates:
        info, params = frame.info, self._params
        if info.epoch != self._epoch:
            self._epoch = info.epoch
            self.reset()
        if not info.is_fresh:
            return Candidates(info, no_lines(), np.empty((0, 0), np.uint8), False, _NO_PATCHES)
        if params.method == "big_small":
            lines = find_big_small_lines(frame.counts, params)
        else:
            lines, strongest_dropped = find_ridge_lines(frame.counts, info.quantum_counts, params)
            if strongest_dropped >= _STRONG_LINE:
                info = info.with_reason(Reason.CANDIDATE_BUDGET_FULL)
        self._frames_since_round += 1
        is_round = (
            self._frames_since_round >= params.patches_every_n_frames
            or info.time_s - self._round_time_s >= params.patches_every_s
        )
        if is_round:
            self._frames_since_round, self._round_time_s = 0, info.time_s
        patches = cut_patches(frame.counts, lines) if is_round else _NO_PATCHES
        return Candidates(info, lines, _flow_image(frame.counts, params.flow_image_columns), is_round, patches)


def _flow_image(counts: np.ndarray, max_columns: int) -> np.ndarray:
    """Small, 8-bit and of even contrast, so that a change in the camera's gain is not taken for motion."""
    while counts.shape[1] > max_columns and len(counts) >= 32:
        rows, columns = (side // 2 for side in counts.shape)
        counts = cv2.resize(counts[: 2 * rows, : 2 * columns], (columns, rows), interpolation=cv2.INTER_AREA)
    detail = cv2.subtract(counts, cv2.blur(counts, (15, 15)), dtype=cv2.CV_16S)
    gain = 16 / (cv2.norm(detail, cv2.NORM_L1) / detail.size + 0.1)
    return cv2.addWeighted(detail, gain, detail, 0, 128, dtype=cv2.CV_8U)
