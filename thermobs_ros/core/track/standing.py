"""Whether a line below the horizon stands up, or lies on the ground.

An upright thing is at least as near as the ground at its base, all along it, and keeps its lean. A line on the
ground is as far as the ground at every row, and swings about its vanishing point.
"""

import numpy as np

from thermobs_ros.core.arrays import norm
from thermobs_ros.core.kernel import inner_kernel
from thermobs_ros.core.track.cues import BASE_FALL, GIRTH, HEIGHT, MISFIT, SIDEWAYS, SIGMA, SWING, TOP_RISE, VALUE
from thermobs_ros.core.track.sightings import BASE_LEFT, BASE_UP, TOP_LEFT, TOP_UP

_UPRIGHT_LEAN_RAD = np.radians(5.0)
_LYING_LEAN_RAD = np.radians(25.0)
_UPRIGHT_TAPER = 0.4
_MOST_FROM_ONE_CUE, _MOST_FROM_TAPER = 6.0, 1.5
_SWING_WEIGHT = 2.0  # it alone needs neither end, nor the plane to be right
_STEADY, _ERRATIC, _ERRATIC_ODDS = 2.5, 8.0, 1.5
_GROUND_ERROR = 0.03  # of the ground's inverse distance at the base, as a plane misses it further up


@inner_kernel
def standing_evidence(
    cues: np.ndarray, taper: float, view: np.ndarray, ground: np.ndarray, ground_doubt: float, up_sigma_rad: float
) -> float:
    """Log odds. `ground` is the plane in the axes of the line of sight."""
    top = max(ground[0] + ground[1] * view[TOP_LEFT] + ground[2] * view[TOP_UP], 0.0)
    base = ground[0] + ground[1] * view[BASE_LEFT] + ground[2] * view[BASE_UP]
    if base <= top:
        return 0.0
    lean_rad = np.arctan2(view[TOP_LEFT] - view[BASE_LEFT], view[TOP_UP] - view[BASE_UP])
    evidence = min(_odds(lean_rad / norm(_UPRIGHT_LEAN_RAD, up_sigma_rad), lean_rad / _LYING_LEAN_RAD) + 1, 0.0)
    # A line on the ground narrows into the distance. So may a tower, and so this alone decides nothing.
    lying_taper = np.log((top + 5 * base) / (5 * top + base))
    evidence += min(
        max(_odds(taper / _UPRIGHT_TAPER, (taper - lying_taper) / _UPRIGHT_TAPER), -_MOST_FROM_TAPER),
        _MOST_FROM_TAPER / 2,
    )
    swing, swing_sigma, lying_swing = cues[SWING, VALUE], cues[SWING, SIGMA], abs(ground[2])
    evidence += _SWING_WEIGHT * _odds(
        max(swing, 0) / swing_sigma,
        max(lying_swing - swing, 0) / norm(swing_sigma, (0.15 + ground_doubt) * lying_swing),
    )
    # The line's own base tells how far the plane is out at this place, unless it is cut or hidden.
    base_sigma = ground_doubt * base
    if abs(cues[BASE_FALL, VALUE] - base) < 3 * base_sigma:
        gain = base_sigma**2 / (base_sigma**2 + cues[BASE_FALL, SIGMA] ** 2)
        ratio = 1 + gain * (cues[BASE_FALL, VALUE] / base - 1)
        top, base, base_sigma = top * ratio, base * ratio, base_sigma * np.sqrt(1 - gain)
    is_rigid = (
        abs(cues[TOP_RISE, VALUE] - cues[HEIGHT, VALUE])
        < 2 * norm(cues[TOP_RISE, SIGMA], cues[HEIGHT, SIGMA]) + 0.1 * base
    )
    for cue, lying in ((TOP_RISE, top), (SIDEWAYS, (top + base) / 2), (GIRTH, base * 0.75 + top * 0.25)):
        value, sigma = max(cues[cue, VALUE], 0.0), cues[cue, SIGMA]
        too_far = max(base - value, 0) / norm(sigma, base_sigma)
        # A top that fades into the distance stays put, and so does the width of a road.
        too_near = (abs(value - lying) if cue == SIDEWAYS else max(value - lying, 0)) / np.sqrt(
            sigma**2 + (base_sigma * lying / base) ** 2 + (_GROUND_ERROR * base) ** 2
        )
        # Ends that jump from one dash to the next can pass for anything, so only steady ones prove that it stands.
        is_proof = cues[cue, MISFIT] < _STEADY and (cue == SIDEWAYS or (cue == TOP_RISE and is_rigid))
        evidence += _odds(too_far, too_near) if is_proof else min(_odds(too_far, too_near), 0.0)
    if cues[HEIGHT, MISFIT] < _STEADY:  # a dash grows as fast as both of its ends together
        growth, sigma = cues[HEIGHT, VALUE], norm(cues[HEIGHT, SIGMA], base_sigma + _GROUND_ERROR * base)
        evidence += _odds((growth - base) / sigma, max(top + base - growth, 0) / sigma) * (growth < top + base + sigma)
    elif cues[HEIGHT, MISFIT] > _ERRATIC and taper > lying_taper / 2:  # a dashed line gains and loses whole dashes
        evidence -= _ERRATIC_ODDS
    return evidence


@inner_kernel
def _odds(standing_sigmas: float, lying_sigmas: float) -> float:
    """From how far a measure is off under each reading. The tails are heavy."""
    odds = 3 * np.log((1 + lying_sigmas**2 / 5) / (1 + standing_sigmas**2 / 5))
    return min(max(odds, -_MOST_FROM_ONE_CUE), _MOST_FROM_ONE_CUE)
