"""Candidates and tracks as typed messages, made only while someone subscribes."""

import math
from array import array
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from std_msgs.msg import Header

from thermobs_ros import msg
from thermobs_ros.core.frame import FrameInfo
from thermobs_ros.core.geometry.lines import BASE_Y, CONTRAST, STRENGTH, TOP_X, WIDTH
from thermobs_ros.core.pipeline import CANDIDATES, PATCHES, TRACKS, Link
from thermobs_ros.nodes.outputs.messages import header_of
from thermobs_ros.nodes.runtime.base import StageNode

_DEPTH = 10
_WIDEST_DOUBT = 1 / 3  # of a distance


class StageTopics:
    """Those of one node, for one camera."""

    def __init__(self, node: StageNode, camera: str) -> None:
        self._publishers = {
            link: node.create_publisher(_FORMS[link][0], node.typed_topic(camera, link), _DEPTH)
            for link in node.stage.outputs
            if link in _FORMS
        }

    def publish(self, results: dict[Link, Any]) -> None:
        for link, publisher in self._publishers.items():
            if results.get(link) and publisher.get_subscription_count() and (message := _FORMS[link][1](results)):
                publisher.publish(message)


def _header(info: FrameInfo) -> Header:
    return header_of(info.stamp_ns, info.frame_id)


def _candidates(lines: np.ndarray, info: FrameInfo) -> Iterable[msg.Candidate]:
    ends = (lines[:, TOP_X : BASE_Y + 1] + 2 * info.origin_px).tolist()
    for (a, b, c, d), (width, contrast, strength) in zip(
        ends, lines[:, [WIDTH, CONTRAST, STRENGTH]].tolist(), strict=True
    ):
        line = msg.ImageLine(top_x=a, top_y=b, base_x=c, base_y=d, width=width)
        yield msg.Candidate(line=line, contrast=contrast, strength=strength)


def _candidate_array(results: dict[Link, Any]) -> msg.CandidateArray | None:
    found = results[CANDIDATES]
    if not found.is_searched:
        return None
    return msg.CandidateArray(header=_header(found.info), candidates=list(_candidates(found.lines, found.info)))


def _track_array(results: dict[Link, Any]) -> msg.TrackArray:
    tracks, asked = results[TRACKS], results.get(PATCHES)
    crops = dict(zip(asked.ids.tolist(), np.asarray(asked.patches), strict=True)) if asked else {}
    has_metres = bool(tracks.ego and tracks.ego.is_metric and tracks.info.calibration)
    message = msg.TrackArray(header=_header(tracks.info), wants_verdicts=asked is not None)
    for row, candidate in enumerate(_candidates(tracks.lines, tracks.info)):
        key, (inverse, sigma) = int(tracks.ids[row]), tracks.depths[row].tolist()
        message.tracks.append(
            msg.Track(
                id=key,
                candidate=candidate,
                sightings=int(tracks.sightings[row]),
                coasting=bool(tracks.is_coasting[row]),
                standing=bool(tracks.is_standing[row]),
                distance=1 / inverse if has_metres and sigma < _WIDEST_DOUBT * inverse else math.nan,
                crop=array("B", crops[key].tobytes() if key in crops else b""),
            )
        )
    return message


_FORMS: dict[Link, tuple[type, Callable[[dict[Link, Any]], Any]]] = {
    CANDIDATES: (msg.CandidateArray, _candidate_array),
    TRACKS: (msg.TrackArray, _track_array),
}
