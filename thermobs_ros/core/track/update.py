"""Takes a frame's lines into the tracks: their place, and a record of the sighting."""

import numpy as np

from thermobs_ros.core.geometry.lines import BASE_X, BASE_Y, CONTRAST, LINE_FIELDS, TAPER, TOP_X, TOP_Y, WIDTH, lean_of
from thermobs_ros.core.kernel import inner_kernel, kernel
from thermobs_ros.core.track import sightings as past
from thermobs_ros.core.track.association import slide_to
from thermobs_ros.core.track.judge import judge, new_scratch
from thermobs_ros.core.track.rows import (
    DOUBT_PX,
    INVERSE,
    INVERSE_SIGMA,
    KEPT_SIGHTINGS,
    MISSED_FRAMES,
    MISSED_S,
    SIGHTINGS,
    SLIDE,
    SLOT,
    UNSEEN_S,
    LevelView,
)
from thermobs_ros.core.track.sightings import make_room

# What is known of a new line, as one over the time in which the aircraft would cover its distance.
_NEARNESS_HZ, _NEARNESS_SIGMA_HZ = 0.08, 0.25
_SLOWEST = 1.0
_OUTWARD_GAIN, _INWARD_GAIN = 0.6, 0.3
_LEAN_MEMORY = 2.0  # sightings
_WELL_KNOWN = 0.1  # of the inverse distance
_SHORTEST_SAMPLING_S, _LONGEST_SAMPLING_S = 0.06, 0.19


@kernel
def absorb(
    tracks: np.ndarray, pasts: np.ndarray, lines: np.ndarray, cuts: np.ndarray, matches: np.ndarray, view: LevelView
) -> None:
    """Update, in place, each track that has a line. A new track is all zeros but for its id and slot."""
    slid, scratch = np.empty(LINE_FIELDS), new_scratch()
    prior = _NEARNESS_HZ / max(view.speed, _SLOWEST), _NEARNESS_SIGMA_HZ / max(view.speed, _SLOWEST)
    for index, track in enumerate(tracks):
        if matches[index] < 0:
            continue
        line, sightings, count = lines[matches[index]], pasts[int(track[SLOT])], int(track[KEPT_SIGHTINGS])
        _place(track, line, slid)
        if not count:
            track[INVERSE], track[INVERSE_SIGMA] = prior
        else:
            wait_s = min(max((view.time_s - sightings[0, past.TIME_S]) / 6, _SHORTEST_SAMPLING_S), _LONGEST_SAMPLING_S)
            if count > 1 and view.time_s - sightings[count - 1, past.TIME_S] < wait_s:
                continue
        count = make_room(sightings, count, view.time_s) + 1
        track[KEPT_SIGHTINGS] = count
        _record(line, cuts[matches[index]], view, sightings[count - 1])
        judge(track, sightings[:count], view, prior, scratch)


@inner_kernel
def _place(track: np.ndarray, line: np.ndarray, slid: np.ndarray) -> None:
    top, base, lean, width_px = float(line[TOP_Y]), float(line[BASE_Y]), float(lean_of(line)), float(line[WIDTH])
    taper = float(line[TAPER])
    if track[SIGHTINGS]:
        slide_to(track, line, 1 + track[DOUBT_PX], slid)
        # A short piece says little of the lean.
        weight = min(track[SIGHTINGS], _LEAN_MEMORY) * ((slid[BASE_Y] - slid[TOP_Y]) / max(base - top, 1.0)) ** 2
        lean += (lean_of(slid) - lean) * weight / (weight + 1)
        width_px = np.sqrt(width_px * track[WIDTH])
        # A faint line is often found only in part, so ends move outwards quickly and inwards slowly.
        inward = _INWARD_GAIN if track[INVERSE_SIGMA] > _WELL_KNOWN * track[INVERSE] else _INWARD_GAIN / 2
        top = slid[TOP_Y] + (top - slid[TOP_Y]) * (_OUTWARD_GAIN if top < slid[TOP_Y] else inward)
        base = slid[BASE_Y] + (base - slid[BASE_Y]) * (_OUTWARD_GAIN if base > slid[BASE_Y] else inward)
        taper = (taper + track[TAPER]) / 2
    middle_x, middle_y = (line[TOP_X] + line[BASE_X]) / 2, (line[TOP_Y] + line[BASE_Y]) / 2
    for field in range(LINE_FIELDS):
        track[field] = line[field]
    track[TOP_X], track[BASE_X] = middle_x + lean * (top - middle_y), middle_x + lean * (base - middle_y)
    track[TOP_Y], track[BASE_Y], track[WIDTH], track[TAPER] = top, base, width_px, taper
    track[SIGHTINGS] += 1
    track[UNSEEN_S], track[MISSED_FRAMES], track[MISSED_S], track[DOUBT_PX] = 0, 0, 0, 0
    track[SLIDE:] = 0


@inner_kernel
def _record(line: np.ndarray, cuts: np.ndarray, view: LevelView, sighting: np.ndarray) -> None:
    for end, (x, y) in ((past.TOP, (TOP_X, TOP_Y)), (past.BASE, (BASE_X, BASE_Y))):
        size = np.sqrt(line[x] ** 2 + line[y] ** 2 + view.focal_px**2)
        for k in range(3):
            row = view.rotation[k]
            sighting[end + k] = (row[0] * line[x] + row[1] * line[y] + row[2] * view.focal_px) / size
            sighting[past.PLACE + k] = view.position[k]
    sighting[past.TIME_S], sighting[past.DRIFT_RAD] = view.time_s, view.drift_rad
    sighting[past.WIDTH_RAD] = line[WIDTH] * view.focal_px / (view.focal_px**2 + line[TOP_X] ** 2)
    sighting[past.FLUX] = sighting[past.WIDTH_RAD] * abs(line[CONTRAST])
    sighting[past.IS_TOP_CUT], sighting[past.IS_BASE_CUT] = cuts[0], cuts[1]
