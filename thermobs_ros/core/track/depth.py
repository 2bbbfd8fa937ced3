"""One inverse distance from a line's cues.

Sideways parallax needs neither end, so it leads. An end that slides along whatever hides it gives that thing's depth,
so each further cue counts only as far as it agrees with those before it.
"""

import numpy as np

from thermobs_ros.core.arrays import norm
from thermobs_ros.core.kernel import inner_kernel
from thermobs_ros.core.track.cues import BASE_FALL, GIRTH, HEIGHT, SIDEWAYS, SIGMA, TOP_RISE, UNMEASURED, VALUE
from thermobs_ros.core.track.sightings import BASE_LEFT, BASE_UP, TOP_UP

_VAGUE = 0.3  # of the inverse distance
_HIDDEN_END_SHARE = 0.5  # of the pull of the height, which a hidden base would cause too
_LONE_CUE_DOUBT = 0.08  # for a base or a width that nothing checks


@inner_kernel
def discount_hidden_base(cues: np.ndarray, view: np.ndarray, ground: np.ndarray, ground_doubt: float) -> None:
    """Ground that is nearer than a line hides its true base, and the height then grows too fast."""
    nearer = ground[0] + ground[1] * view[BASE_LEFT] + ground[2] * view[BASE_UP] - cues[HEIGHT, VALUE]
    if nearer > (_VAGUE + ground_doubt) * cues[HEIGHT, VALUE] + cues[HEIGHT, SIGMA] and view[TOP_UP] > 0:
        excess = nearer * min(abs(view[BASE_UP]) / view[TOP_UP], 1.0)
        cues[HEIGHT, VALUE] -= min(excess, _VAGUE * abs(cues[HEIGHT, VALUE]))
        cues[HEIGHT, SIGMA] = norm(cues[HEIGHT, SIGMA], excess)


@inner_kernel
def inverse_distance(cues: np.ndarray, prior: tuple[float, float], is_aided: bool) -> tuple[float, float]:
    """And its sigma. Parallax that no odometry has aided is too rough to overrule the height."""
    value, sigma = cues[SIDEWAYS, VALUE], cues[SIDEWAYS, SIGMA]
    value, sigma = _joined(value, sigma, cues[TOP_RISE, VALUE], cues[TOP_RISE, SIGMA], 2.0)
    checked, checking = value, 1 / (1 + (sigma / (_VAGUE * abs(value) + 1e-9)) ** 4)
    value, sigma = _joined(value, sigma, cues[HEIGHT, VALUE], cues[HEIGHT, SIGMA], 1.5 if is_aided else 25.0)
    sigma = norm(sigma, is_aided * _HIDDEN_END_SHARE * checking * (value - checked))
    for cue in (GIRTH, BASE_FALL):
        if sigma > _LONE_CUE_DOUBT * value and (cue == GIRTH or cues[HEIGHT, SIGMA] >= UNMEASURED):
            value, sigma = _joined(
                value, sigma, cues[cue, VALUE], norm(cues[cue, SIGMA], _LONE_CUE_DOUBT * cues[cue, VALUE]), 1.0
            )
    return _joined(value, sigma, prior[0], prior[1], 2.0)


@inner_kernel
def _joined(value: float, sigma: float, other: float, other_sigma: float, leeway: float) -> tuple[float, float]:
    """What the two differ by, beyond `leeway` variances, is laid to the second, unless the first is vague."""
    own, theirs = sigma**2, other_sigma**2
    if sigma < _VAGUE * max(abs(other), abs(value)):
        theirs += max((other - value) ** 2 - leeway * (own + theirs), 0)
    gain = own / (own + theirs)
    return value + gain * (other - value), np.sqrt((1 - gain) * own)
