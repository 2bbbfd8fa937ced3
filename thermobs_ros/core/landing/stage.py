"""The landing-zone stage: finds people and vehicles, follows them, and gives each as a line down its middle."""

from dataclasses import replace

import numpy as np

from thermobs_ros.core.data import Detections, PosedFrame
from thermobs_ros.core.frame import Frame
from thermobs_ros.core.geometry.lines import BASE_X, BASE_Y, LINE_FIELDS, TOP_X, TOP_Y, WIDTH
from thermobs_ros.core.landing.boxes import BOTTOM, KIND, SCORE, TOP, centres_of, sizes_of
from thermobs_ros.core.landing.ground_motion import GroundMotion
from thermobs_ros.core.landing.params import LandingZoneParams
from thermobs_ros.core.landing.spotter import Spotter
from thermobs_ros.core.landing.tracker import ID, MISSES, BoxTracker
from thermobs_ros.core.networks import LandingNetworks
from thermobs_ros.core.status import Reason


class LandingZone:
    """Serves one camera, and is given only the frames that it should search."""

    def __init__(self, params: LandingZoneParams, networks: LandingNetworks, first_id: int = 1) -> None:
        self._params, self._ground = params, GroundMotion()
        self._spotter = Spotter(params, networks)
        self._tracker = BoxTracker(params, first_id)

    def step(self, frame: PosedFrame) -> Detections:
        params = self._params
        # To the stages within, these are the only frames.
        info = replace(frame.info, reasons=frozenset(), period_s=params.detection_period_s(frame.info.period_s))
        motion = self._ground.step(info, frame.ego)
        boxes, judge = self._spotter.step(Frame(info, frame.counts), motion)
        tracks = self._tracker.step(info, boxes, judge, motion)
        if self._tracker.is_warming_up:
            info = info.with_reason(Reason.WARMING_UP)
        if len(tracks) > params.most_objects:
            info = info.with_reason(Reason.LANDING_ZONE_CROWDED)
        tracks = tracks[np.lexsort((-tracks[:, SCORE], tracks[:, KIND]))[: params.most_objects]]
        return Detections(
            info,
            ids=tracks[:, ID].astype(np.int64),
            lines=_lines_of(tracks),
            scores=tracks[:, SCORE].astype(np.float32),
            is_coasting=tracks[:, MISSES] > 0,
            kinds=tracks[:, KIND].astype(np.int64),
            depths=np.full((len(tracks), 2), np.nan),
        )


def _lines_of(boxes: np.ndarray) -> np.ndarray:
    lines = np.zeros((len(boxes), LINE_FIELDS), np.float32)
    lines[:, TOP_X] = lines[:, BASE_X] = centres_of(boxes)[:, 0] - 0.5
    lines[:, TOP_Y], lines[:, BASE_Y] = boxes[:, TOP] - 0.5, boxes[:, BOTTOM] - 0.5
    lines[:, WIDTH] = sizes_of(boxes)[:, 0]
    return lines
