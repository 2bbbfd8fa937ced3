"""What follows when a stage raises: that frame is blind, the next are degraded, and a run of faults starts afresh."""

from collections import deque

import numpy as np

from thermobs_ros.core.data import Detections
from thermobs_ros.core.errors import NetworkError
from thermobs_ros.core.frame import FrameInfo
from thermobs_ros.core.geometry.lines import no_lines
from thermobs_ros.core.status import Reason

_SHOWN_S = 2.0
_RUN_FAULTS, _RUN_S = 3, 1.0


def reason_for(error: Exception, stops_the_frame: bool) -> Reason:
    """The classifier and the landing zone work beside the frames, so their faults stop none."""
    if stops_the_frame:
        return Reason.STAGE_FAILED
    return Reason.NETWORK_FAILED if isinstance(error, NetworkError) else Reason.RECENT_FAULT


def unsearched(info: FrameInfo) -> Detections:
    """What fusion gets for a frame that a stage could not finish."""
    none = np.empty(0, np.int64)
    return Detections(
        info.with_reason(Reason.STAGE_FAILED), none, no_lines(), none.astype(np.float32), none.astype(bool), none
    )


class FaultLog:
    """One camera's recent faults, kept by its ingest stage, which marks the frames and starts the epochs."""

    def __init__(self) -> None:
        self._shown_s: dict[Reason, float] = {}
        self._stopped_ago_s: deque[float] = deque(maxlen=_RUN_FAULTS)

    def add(self, reason: Reason) -> None:
        if reason == Reason.STAGE_FAILED:
            self._stopped_ago_s.append(0.0)
        self._shown_s[Reason.RECENT_FAULT if reason == Reason.STAGE_FAILED else reason] = _SHOWN_S

    def take_run(self) -> bool:
        """Whether so many frames have failed that the cause may lie in what a stage remembers."""
        is_run = len(self._stopped_ago_s) == _RUN_FAULTS and self._stopped_ago_s[0] < _RUN_S
        if is_run:
            self._stopped_ago_s.clear()
        return is_run

    def reasons_after(self, gap_s: float) -> set[Reason]:
        if self._shown_s:
            self._shown_s = {reason: left_s - gap_s for reason, left_s in self._shown_s.items() if left_s > gap_s}
            self._stopped_ago_s.extend([self._stopped_ago_s.popleft() + gap_s for _ in range(len(self._stopped_ago_s))])
        return set(self._shown_s)
