"""Joins confirmed lines that are one obstacle: the pieces above and below a horizon, or a tower and its legs."""

import numpy as np

from thermobs_ros.core.geometry.lines import (
    BASE_X,
    BASE_Y,
    CONTRAST,
    STRENGTH,
    TOP_X,
    TOP_Y,
    WIDTH,
    lean_of,
    separation,
    x_at,
)
from thermobs_ros.core.kernel import kernel

_WELL_KNOWN = 0.1  # of an inverse distance. Pieces in line at one such distance may have a longer gap between them.
_LONGEST_PART = 1.4  # of the length of what it hangs on
_LEAST_SLANT, _SLANT_NOISE_PX = 0.06, 2.0
_BLUR_PX = 2
_HALO_ROWS = 0.7  # the share of its rows that lie beside what casts it
_GHOST_SHARE = 0.12  # of the contrast of what casts it
_GHOST_SLACK = 0.2  # of its length, between its base and that top


@kernel
def merge_lines(lines: np.ndarray, depths: np.ndarray, suppression_px: float) -> tuple[np.ndarray, np.ndarray]:
    """Each line's leader, and the lines with every leader grown over its pieces. It gets their best depth, in place.

    Lines within `suppression_px` of a leader also join it, without adding to it. A mere gap, halo or ghost, and what a
    nearer obstacle hides, has the leader -1.
    """
    merged, leaders = lines.copy(), np.full(len(lines), -1, np.int64)
    is_artefact = _artefacts(lines)
    for leader in np.argsort((lines[:, TOP_Y] - lines[:, BASE_Y]) * np.sqrt(lines[:, WIDTH])):
        if leaders[leader] >= 0 or is_artefact[leader]:
            continue
        leaders[leader] = leader
        whole, is_growing = merged[leader], True
        while is_growing:
            is_growing = False
            for index in range(len(lines)):
                if leaders[index] >= 0 or is_artefact[index]:
                    continue
                sideways_px, shared_rows = separation(whole, lines[index])
                shorter = min(whole[BASE_Y] - whole[TOP_Y], lines[index, BASE_Y] - lines[index, TOP_Y])
                reach_px = 2.5 + 0.6 * max(whole[WIDTH], lines[index, WIDTH])
                askew_px = abs(lean_of(whole) - lean_of(lines[index])) * shorter / 2
                is_in_line = max(abs(sideways_px), askew_px) < reach_px and not are_apart(depths[leader], depths[index])
                are_both_ranged = max(depths[leader, 1], depths[index, 1]) < _WELL_KNOWN * depths[leader, 0]
                if is_in_line and shared_rows > -max(16.0, shorter * (1.5 if are_both_ranged else 0.6)):
                    if depths[index, 1] < depths[leader, 1]:
                        depths[leader] = depths[index]
                    _grow(whole, lines[index])
                    leaders[index], is_growing = leader, True
                elif max(abs(sideways_px), -shared_rows) < suppression_px:
                    leaders[index] = leader
    heads = np.flatnonzero(leaders == np.arange(len(lines)))
    for part in heads:
        for host in heads:
            is_free = leaders[host] == host != part and not are_apart(depths[host], depths[part])
            if is_free and _hangs_on(merged[host], merged[part]):
                leaders[leaders == part] = host
                break
    for far in np.flatnonzero(leaders == np.arange(len(lines))):
        for near in np.flatnonzero(leaders == np.arange(len(lines))):
            if depths[near, 0] > depths[far, 0] and _hides(merged[near], merged[far]):
                leaders[leaders == far] = -1
    return leaders, merged


@kernel
def _hangs_on(host: np.ndarray, part: np.ndarray) -> bool:
    """Uprights never meet, so a slanting line that touches one is its stay, brace or blade."""
    first, last = max(host[TOP_Y], part[TOP_Y]), min(host[BASE_Y], part[BASE_Y])
    rows, touch_px = part[BASE_Y] - part[TOP_Y], _touch_px(host, part)
    if last - first < -touch_px or rows > _LONGEST_PART * (host[BASE_Y] - host[TOP_Y]):
        return False
    upper_px, lower_px = x_at(part, first) - x_at(host, first), x_at(part, last) - x_at(host, last)
    is_slanting = abs(lean_of(part)) - abs(lean_of(host)) > _LEAST_SLANT + _SLANT_NOISE_PX / rows
    return is_slanting and (upper_px * lower_px < 0 or min(abs(upper_px), abs(lower_px)) < touch_px)


@kernel
def _touch_px(a: np.ndarray, b: np.ndarray) -> float:
    """The distance between their axes within which two lines touch."""
    return _BLUR_PX + (a[WIDTH] + b[WIDTH]) / 2


@kernel
def _hides(near: np.ndarray, far: np.ndarray) -> bool:
    sideways_px, shared_rows = separation(near, far)
    return abs(sideways_px) < 1 + near[WIDTH] / 2 and shared_rows > 0.6 * (far[BASE_Y] - far[TOP_Y])


@kernel
def are_apart(a: np.ndarray, b: np.ndarray) -> bool:
    """Whether two inverse distances, each with its sigma, are too unlike for one obstacle."""
    return abs(a[0] - b[0]) > 3 * np.hypot(a[1], b[1]) + 0.15 * max(a[0], b[0])


@kernel
def _artefacts(lines: np.ndarray) -> np.ndarray:
    """Which lines are only there because another is. A gap or a ghost casts no halo."""
    is_empty = np.array([_is_gap(line, lines) or _is_ghost(line, lines) for line in lines], np.bool_)
    solid_lines = lines[~is_empty]
    return is_empty | np.array([_is_halo(line, solid_lines) for line in lines], np.bool_)


@kernel
def _is_gap(line: np.ndarray, lines: np.ndarray) -> bool:
    """The sky between two close poles is a line too, of the other polarity and no plainer than they are."""
    has_left, has_right = False, False
    for other in lines:
        if other[CONTRAST] / line[CONTRAST] < -0.8 and other[WIDTH] < line[WIDTH]:
            sideways_px, shared_rows = separation(line, other)
            if abs(sideways_px) < 2.5 + line[WIDTH] and shared_rows > 0.5 * (line[BASE_Y] - line[TOP_Y]):
                has_left, has_right = has_left or sideways_px < 0, has_right or sideways_px > 0
    return has_left and has_right


@kernel
def _is_halo(line: np.ndarray, solid_lines: np.ndarray) -> bool:
    """Sharpening leaves a weaker line of the other polarity along each side of an upright, as its shade may."""
    for other in solid_lines:
        if -1 < line[CONTRAST] / other[CONTRAST] < 0 and line[STRENGTH] < other[STRENGTH]:
            sideways_px, shared_rows = separation(line, other)
            is_touching = abs(sideways_px) < _touch_px(line, other)
            if is_touching and shared_rows > _HALO_ROWS * (line[BASE_Y] - line[TOP_Y]):
                return True
    return False


@kernel
def _is_ghost(line: np.ndarray, lines: np.ndarray) -> bool:
    """Taking stripes off a column leaves, in the sky above a plain upright, a faint line of the other polarity."""
    for other in lines:
        if -_GHOST_SHARE < line[CONTRAST] / other[CONTRAST] < 0 and line[TOP_Y] < other[TOP_Y]:
            sideways_px, shared_rows = separation(line, other)
            is_in_line = abs(sideways_px) < 2.5 + (line[WIDTH] + other[WIDTH]) / 2
            if is_in_line and abs(shared_rows) < _GHOST_SLACK * (line[BASE_Y] - line[TOP_Y]):
                return True
    return False


@kernel
def _grow(whole: np.ndarray, piece: np.ndarray) -> None:
    """A piece that adds much length brings its own end; one that adds little only extends the axis."""
    height_px = whole[BASE_Y] - whole[TOP_Y]
    for x, y, outwards in ((TOP_X, TOP_Y, -1), (BASE_X, BASE_Y, 1)):
        added_px = outwards * (piece[y] - whole[y])
        if added_px > 0:
            whole[x], whole[y] = piece[x] if added_px > 0.3 * height_px else x_at(whole, piece[y]), piece[y]
