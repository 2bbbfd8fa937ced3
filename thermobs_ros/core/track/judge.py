"""What a track's sightings say of it: its depth, whether it stands up, and whether it is a solid thing."""

from typing import NamedTuple

import numpy as np

from thermobs_ros.core.arrays import dot
from thermobs_ros.core.geometry.lines import BASE_X, BASE_Y, TAPER, TOP_X, TOP_Y, WIDTH
from thermobs_ros.core.kernel import inner_kernel, kernel
from thermobs_ros.core.track.cues import CUES, MISFIT, SERIES_FIELDS, SIDEWAYS, SIGMA, measure_cues
from thermobs_ros.core.track.depth import discount_hidden_base, inverse_distance
from thermobs_ros.core.track.rows import (
    INVERSE,
    INVERSE_SIGMA,
    IS_SOLID,
    IS_STANDING,
    KEPT_SIGHTINGS,
    STANCE,
    STANDING,
    LevelView,
)
from thermobs_ros.core.track.sightings import (
    BASE_LEFT,
    BASE_UP,
    IS_TOP_CUT,
    MOST_SIGHTINGS,
    TIME_S,
    TOP_LEFT,
    TOP_UP,
    VIEW_FIELDS,
    drop_oldest,
    fill_views,
    sight_axes,
)
from thermobs_ros.core.track.standing import standing_evidence

_MOST_MISFIT = 4.0
_ABOVE_HORIZON = np.radians(1.0)  # what rises so far above it stands. A road that climbs there is a hazard itself.
_NEAR_PATH = np.radians(3.0)  # a top less far below the path does not wait for proof
_PROVED, _SUSPECT, _DISPROVED = 2.5, -1.0, -3.5  # log odds
_PROVING_DOUBT, _RANGED_DOUBT = 0.35, 0.2  # of the inverse distance
_FEWEST_SIGHTINGS, _CONFIRMING_SIGHTINGS, _MATURE_SIGHTINGS = 4, 6, 10
_HINT, _DOUBTED = -0.5, -2.0
_HINTED_WAIT_S, _LONGEST_WAIT_S = 1.2, 2.0
_KNOWN_UP_RAD = np.radians(5.0)
_FADING = 0.9  # of the evidence, with each sighting in which the ground does not move
_PLUMB_RAD = np.radians(2.5)


class Scratch(NamedTuple):
    """Room for judging one track, so that no arrays are made for each."""

    vectors: np.ndarray
    views: np.ndarray
    series: np.ndarray
    cues: np.ndarray


@kernel
def new_scratch() -> Scratch:
    views, series = np.empty((MOST_SIGHTINGS, VIEW_FIELDS)), np.empty((MOST_SIGHTINGS, SERIES_FIELDS))
    return Scratch(np.empty((8, 3)), views, series, np.empty((CUES, 3)))


@inner_kernel
def judge(
    track: np.ndarray, sightings: np.ndarray, view: LevelView, prior: tuple[float, float], scratch: Scratch
) -> None:
    vectors, views, cues = scratch.vectors, scratch.views[: len(sightings)], scratch.cues
    level_axes, axes, ground, ray = vectors[:3], vectors[3:6], vectors[6], vectors[7]
    ray[0], ray[1], ray[2] = track[TOP_X] + track[BASE_X], track[TOP_Y] + track[BASE_Y], 2 * view.focal_px
    sight_axes(ray, view.up, level_axes)
    for j in range(3):
        ground[j] = dot(level_axes[j], view.ground)
        for k in range(3):
            axes[j, k] = dot(view.rotation[k], level_axes[j])
    fill_views(sightings, axes, views)
    now, belief = views[-1], (track[INVERSE], track[INVERSE_SIGMA])
    is_high = now[TOP_UP] > _ABOVE_HORIZON + view.up_sigma_rad / 2 + track[WIDTH] / view.focal_px
    is_tested = view.is_ground_streaming and not is_high
    for _ in range(2):
        measure_cues(
            sightings, views, belief, view.travel_sigma_rad, 1 / view.focal_px, is_tested, scratch.series, cues
        )
        if cues[SIDEWAYS, MISFIT] < _MOST_MISFIT or len(sightings) <= _FEWEST_SIGHTINGS:
            break
        # No fixed thing explains them all, so the track has passed from one line to another. The newer half is kept.
        kept = drop_oldest(sightings, min(len(sightings) // 2, len(sightings) - _FEWEST_SIGHTINGS + 1))
        track[KEPT_SIGHTINGS], sightings, views = kept, sightings[:kept], views[-kept:]
    if is_high and view.is_metric:
        discount_hidden_base(cues, now, ground, view.ground_doubt)
    inverse, track[INVERSE_SIGMA] = inverse_distance(cues, prior, view.is_metric)
    track[INVERSE] = max(inverse, -track[INVERSE_SIGMA])
    if is_high:
        is_proof = len(sightings) >= _FEWEST_SIGHTINGS and view.up_sigma_rad < _KNOWN_UP_RAD
        track[STANDING], track[STANCE] = 0, max(track[STANCE], is_proof)
    elif is_tested:
        evidence = standing_evidence(cues, track[TAPER], now, ground, view.ground_doubt, view.up_sigma_rad)
        # Close by, its ends leave the frame and the plane errs most. What has long stood in the way must not lapse.
        is_established = track[STANCE] > 0 or (track[IS_STANDING] > 0 and len(sightings) > 2 * _MATURE_SIGHTINGS)
        _weigh(track, max(evidence, 0) if is_established and _is_near_path(sightings, now, view) else evidence)
    elif track[STANCE] < 0 and not view.is_metric:  # the picture alone can be wrong about travel
        track[STANDING] *= _FADING
        track[STANCE] *= track[STANDING] < _SUSPECT
    is_ranged = len(sightings) >= _FEWEST_SIGHTINGS and track[INVERSE_SIGMA] < _RANGED_DOUBT * inverse
    track[IS_STANDING] = (
        is_high or track[STANCE] > 0 or (track[STANCE] == 0 and _cannot_wait(track, sightings, now, view, is_ranged))
    )
    is_plumb = abs(now[TOP_LEFT] - now[BASE_LEFT]) < _PLUMB_RAD * (now[TOP_UP] - now[BASE_UP]) + 2 / view.focal_px
    # A line on the ground that does not run along the path would swing, and so could not stay plumb.
    is_upright = (
        is_high or track[STANCE] > 0 or (track[STANCE] == 0 and cues[SIDEWAYS, SIGMA] < _RANGED_DOUBT * inverse)
    )
    # Dead ahead there is no parallax, but an accident of the view would not outlast that of all the rest.
    has_lasted = view.is_ground_streaming and len(sightings) >= _MATURE_SIGHTINGS and cues[SIDEWAYS, MISFIT] < 2
    track[IS_SOLID] = (is_ranged or has_lasted) and is_upright and (is_plumb or track[IS_SOLID] > 0)


@inner_kernel
def _weigh(track: np.ndarray, evidence: float) -> None:
    if track[INVERSE_SIGMA] > _PROVING_DOUBT * track[INVERSE]:  # its cues are at odds, or say too little
        evidence = min(evidence, -_SUSPECT)
    track[STANDING] = evidence
    if evidence <= _DISPROVED or evidence >= _PROVED:
        track[STANCE] = np.sign(evidence)
    elif track[STANCE] * evidence <= _SUSPECT:  # it now leans the other way
        track[STANCE] = 0


@inner_kernel
def _cannot_wait(track: np.ndarray, sightings: np.ndarray, now: np.ndarray, view: LevelView, is_ranged: bool) -> bool:
    """Whether a line that is neither proved nor disproved is taken to stand."""
    if not view.is_ground_streaming:
        return True
    age_s = view.time_s - sightings[0, TIME_S]
    if is_ranged and track[STANDING] > -_SUSPECT and age_s > _LONGEST_WAIT_S:
        return True
    stood_sightings = len(sightings) if track[IS_STANDING] else 0
    if stood_sightings > _MATURE_SIGHTINGS and track[INVERSE_SIGMA] < _PROVING_DOUBT * track[INVERSE]:
        return True  # what the aircraft flies over sinks from the path as it nears
    if stood_sightings and track[STANDING] > -_HINT and not view.is_metric:
        return True  # the picture alone can misplace the path and the horizon by ten degrees
    return _is_near_path(sightings, now, view) and track[STANDING] >= _least_evidence(stood_sightings, age_s)


@inner_kernel
def _least_evidence(stood_sightings: int, age_s: float) -> float:
    """The longer a line near the path has been taken to stand, the more it takes to hold it back.

    A tower tapers as a road does. So a mere hint counts only for as long as parallax needs to do better.
    """
    if stood_sightings > _MATURE_SIGHTINGS:
        return _DISPROVED
    return _DOUBTED if stood_sightings > _CONFIRMING_SIGHTINGS or age_s >= _HINTED_WAIT_S else _HINT


@inner_kernel
def _is_near_path(sightings: np.ndarray, now: np.ndarray, view: LevelView) -> bool:
    below_rad = min(dot(view.travel, view.up), 0) - now[TOP_UP]
    return sightings[-1, IS_TOP_CUT] > 0 or below_rad < _NEAR_PATH
