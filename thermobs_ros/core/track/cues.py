"""What each of a line's measures says of its inverse distance.

Seen from `behind` further back along the present line of sight and `beside` off it, a point at inverse distance r
had the slope (slope now + r * beside) / (1 + r * behind). A height or a width does the same with nothing beside.
Each measure has its own unknown noise, so one that fits badly loses its say.
"""

import numpy as np

from thermobs_ros.core.arrays import norm
from thermobs_ros.core.kernel import inner_kernel
from thermobs_ros.core.track import sightings as past
from thermobs_ros.core.track.sightings import (
    ABOVE,
    BASE_LEFT,
    BASE_UP,
    BEHIND,
    IS_USABLE,
    TO_LEFT,
    TOP_LEFT,
    TOP_UP,
    TURN_DOUBT,
)

# SWING is the change of lean. It measures one over the camera's height above the line, which is 0 for an upright one.
SIDEWAYS, TOP_RISE, BASE_FALL, HEIGHT, GIRTH, SWING = range(6)
CUES = 6
VALUE, SIGMA, MISFIT = range(3)  # the last is the scatter over the least that can be expected
UNMEASURED = 1e3
_SLOPE, _BEHIND, _BESIDE, _DRIFT, _WEIGHT, _LEVER, _SHRINK, _MISS = range(8)  # the last four are the fit's own
SERIES_FIELDS = 8
_ROUNDS = 4
_SIDEWAYS_NOISE_PX, _END_NOISE_PX = 0.25, 0.7
_END_WANDER_PX = 0.7  # the ends of a faint line creep outwards as it nears, which no averaging removes
_RESOLVED_PX, _BLUR_PX = 3.5, 1.6
_WIDTH_WANDER, _FLUX_WANDER = 0.04, 0.08  # shares; contrast also changes with the background and the camera's gain


@inner_kernel
def measure_cues(
    sightings: np.ndarray,
    views: np.ndarray,
    belief: tuple[float, float],
    travel_sigma_rad: float,
    pixel_rad: float,
    is_low: bool,
    series: np.ndarray,
    cues: np.ndarray,
) -> None:
    """Fill a row of `cues` for each. `belief` is the inverse distance so far and its sigma. `series` is scratch."""
    cues[:], now = 0, views[-1]
    width_rad, tall = sightings[-1, past.WIDTH_RAD], max(now[TOP_UP] - now[BASE_UP], pixel_rad)
    lean, middle = (now[TOP_LEFT] - now[BASE_LEFT]) / tall, (now[TOP_UP] + now[BASE_UP]) / 2
    is_cut = sightings[-1, past.IS_TOP_CUT] + sightings[-1, past.IS_BASE_CUT] > 0
    is_resolved = sightings[0, past.WIDTH_RAD] > _RESOLVED_PX * pixel_rad
    side_noise, end_noise = (
        _SIDEWAYS_NOISE_PX * pixel_rad + 0.03 * width_rad,
        _END_NOISE_PX * pixel_rad + 0.1 * width_rad,
    )
    for cue in range(CUES):
        cues[cue, SIGMA], count = UNMEASURED, 0
        if (cue == SWING and not is_low) or (cue in (GIRTH, BASE_FALL) and not (is_low or is_cut)):
            continue
        for index, view in enumerate(views):
            sighting, row = sightings[index], series[count]
            has_top, has_base = sighting[past.IS_TOP_CUT] == 0, sighting[past.IS_BASE_CUT] == 0
            if not (view[IS_USABLE] and (True, has_top, has_base, has_top and has_base, True, True)[cue]):
                continue
            row[_BEHIND], row[_BESIDE], row[_DRIFT] = view[BEHIND], 0, view[TURN_DOUBT]
            own_lean = (view[TOP_LEFT] - view[BASE_LEFT]) / (view[TOP_UP] - view[BASE_UP])
            if cue == SIDEWAYS:  # at the height that the present middle had then, since each sighting shows other parts
                up = (middle + belief[0] * view[ABOVE]) / max(1 + belief[0] * view[BEHIND], 0.2)
                seen_up = min(max(up, view[BASE_UP]), view[TOP_UP])
                row[_SLOPE] = view[BASE_LEFT] + own_lean * (seen_up - view[BASE_UP]) + lean * (up - seen_up)
                row[_BESIDE] = view[TO_LEFT]
            elif cue in (TOP_RISE, BASE_FALL):
                row[_SLOPE], row[_BESIDE] = view[TOP_UP if cue == TOP_RISE else BASE_UP], view[ABOVE]
            elif cue == HEIGHT:
                row[_SLOPE], row[_DRIFT] = view[TOP_UP] - view[BASE_UP], 0
            elif cue == GIRTH:
                sharp_rad = np.sqrt(max(sighting[past.WIDTH_RAD] ** 2 - (_BLUR_PX * pixel_rad) ** 2, pixel_rad**2))
                row[_SLOPE] = (sharp_rad if is_resolved else sighting[past.FLUX]) * norm(1, view[TOP_LEFT])
                row[_DRIFT] = 0
            else:
                vanishing_left = now[BASE_LEFT] - lean * now[BASE_UP]
                row[_SLOPE], row[_BEHIND], row[_BESIDE] = own_lean, 0, vanishing_left * view[BEHIND] - view[TO_LEFT]
            count += 1
        if count < (2 if cue == SIDEWAYS else 3):
            continue
        noise, wander = end_noise, _END_WANDER_PX * pixel_rad + 0.1 * width_rad
        if cue == SIDEWAYS:
            noise, wander = side_noise, 0.1 * width_rad
        elif cue == GIRTH:
            noise = wander = series[count - 1, _SLOPE] * (_WIDTH_WANDER if is_resolved else _FLUX_WANDER)
        elif cue == SWING:
            noise = wander = 3 * side_noise / tall
            doubt_rad = 2 * travel_sigma_rad + noise * abs(now[BASE_UP])
            if abs(series[0, _BESIDE]) < 2 * doubt_rad * abs(views[0, BEHIND]):
                continue  # it may run along the path, and then would not swing if it lay
        # A wrong direction of travel passes for parallax, in proportion to the nearness.
        skew = travel_sigma_rad * (abs(belief[0]) + belief[1]) * (cue <= BASE_FALL)
        cues[cue, VALUE], cues[cue, SIGMA], cues[cue, MISFIT] = _fit(
            series[:count], belief[0] * (cue != SWING), noise, wander, skew
        )


@inner_kernel
def _fit(
    series: np.ndarray, inverse: float, least_noise: float, wander: float, skew: float
) -> tuple[float, float, float]:
    """Robust Gauss-Newton. The sigma holds the noise, and the errors that more samples do not lessen."""
    count = len(series)
    lowest, highest = -0.7 / max(max(series[:, _BEHIND]), 1e-6), 0.7 / max(-min(series[:, _BEHIND]), 1e-6)
    inverse = min(max(inverse, lowest), highest)
    weights, levers, shrinks, misses = series[:, _WEIGHT], series[:, _LEVER], series[:, _SHRINK], series[:, _MISS]
    slope_now, noise, spread, mean_lever = series[-1, _SLOPE], least_noise, 0.0, 0.0
    for done in range(_ROUNDS):
        roots = 0.0
        for index, row in enumerate(series):
            shrinks[index] = 1 / (1 + inverse * row[_BEHIND])
            slope = (slope_now + inverse * row[_BESIDE]) * shrinks[index]
            levers[index], misses[index] = (row[_BESIDE] - slope * row[_BEHIND]) * shrinks[index], row[_SLOPE] - slope
            roots += np.sqrt(abs(misses[index]))
        noise = norm(1.5 * (roots / count) ** 2, least_noise * np.sqrt(0.3 + 2 / count))
        total = mixed = squared = pull_now = pull = 0.0
        for index in range(count):
            weights[index] = weight = 1 / (noise**2 + series[index, _DRIFT] ** 2 + (done > 0) * misses[index] ** 2 / 3)
            total, mixed = total + weight * shrinks[index] ** 2, mixed + weight * shrinks[index] * levers[index]
            squared += weight * levers[index] ** 2
            pull_now, pull = (
                pull_now + weight * shrinks[index] * misses[index],
                pull + weight * levers[index] * misses[index],
            )
        mean_lever = mixed / total
        spread = squared - mixed * mean_lever
        if spread < UNMEASURED**-2:
            return 0.0, UNMEASURED, 0.0
        step = min(max(inverse + (pull - mean_lever * pull_now) / spread, lowest), highest) - inverse
        inverse, slope_now = inverse + step, slope_now + pull_now / total - mean_lever * step
    scatter = drifted = wandered = skewed = 0.0
    for index, row in enumerate(series):
        gain = weights[index] * (levers[index] - mean_lever * shrinks[index]) / spread
        scatter, drifted = scatter + gain * gain, drifted + gain * row[_DRIFT]
        wandered, skewed = wandered + gain * index / (count - 1), skewed + gain * row[_BEHIND] * shrinks[index]
    variance = scatter * noise**2 + drifted**2 + wandered**2 * (wander**2 + noise**2) + (skewed * skew) ** 2
    return inverse, min(np.sqrt(variance), UNMEASURED), noise / (least_noise + series[0, _DRIFT] / 2)
