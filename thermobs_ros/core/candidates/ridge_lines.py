"""The default line finder: trace every pyramid level, keep the best within a budget, and measure them."""

import numpy as np

from thermobs_ros.core.arrays import greatest_first, next_overlap
from thermobs_ros.core.candidates.params import CandidateParams
from thermobs_ros.core.candidates.ridge_map import FINEST_CELL_ROWS, coarser_cells, finest_cells, ridge_evidence
from thermobs_ros.core.candidates.ridge_trace import trace_lines
from thermobs_ros.core.geometry.lines import (
    BASE_X,
    BASE_Y,
    CONTRAST,
    STRENGTH,
    TAPER,
    TOP_X,
    TOP_Y,
    WIDTH,
    lean_of,
    no_lines,
    separation,
    x_at,
)
from thermobs_ros.core.kernel import inner_kernel, kernel

_LEVELS = 6  # cells 1 to 32 px wide, for obstacles up to about 100 px wide
_MAX_SLOPE = 0.62  # 32 degrees of lean from the true vertical. Bank is taken out first, by `Slant`.
_MAX_FITTED_SLOPE = 0.75
_GHOST_QUANTA = 4.0
_TILES = 4
_CROWDING = 0.04
_PROFILE_REACH = 8


def find_ridge_lines(image: np.ndarray, quantum_counts: float, params: CandidateParams) -> tuple[np.ndarray, float]:
    """Candidate lines, best first, and the strength of the best line that the budget left out."""
    cells, cell_rows = finest_cells(image), FINEST_CELL_ROWS
    found = [no_lines()]
    for level in range(_LEVELS):
        if level:
            row_step = 1 if level == 1 else 2
            cells, cell_rows = coarser_cells(cells, row_step), cell_rows * row_step
        if cells.shape[0] < 3 or cells.shape[1] < 8:
            break
        # Compressed video can be flat to the last bit, and then one grey level must not look like a pole.
        evidence = ridge_evidence(cells, 0.25 * quantum_counts)
        lines = trace_lines(
            cells, evidence, round(2 * _MAX_SLOPE * cell_rows / 2**level + 0.1), _GHOST_QUANTA * quantum_counts
        )
        found.append(_in_pixels(lines, 2**level, cell_rows, params.min_strength, params.min_length_px))
    lines, strongest_dropped = _select(np.concatenate(found), params.budget, *image.shape)
    _measure(image, lines, np.empty((4, 2 * _PROFILE_REACH + 1)))
    return lines, strongest_dropped


@kernel
def _in_pixels(
    lines: np.ndarray, cell_columns: int, cell_rows: int, min_strength: float, min_length_px: float
) -> np.ndarray:
    """The lines that are strong, long and upright enough. WIDTH holds the cell's width until `_measure` runs."""
    count = 0
    for line in lines:
        for x, y in ((TOP_X, TOP_Y), (BASE_X, BASE_Y)):
            line[x], line[y] = (line[x] + 0.5) * cell_columns - 0.5, (line[y] + 0.5) * cell_rows - 0.5
        line[WIDTH] = cell_columns
        height_px = line[BASE_Y] - line[TOP_Y]
        is_upright = abs(line[BASE_X] - line[TOP_X]) <= _MAX_FITTED_SLOPE * height_px + cell_columns
        if is_upright and line[STRENGTH] >= min_strength and height_px >= max(min_length_px, 3 * cell_rows):
            for field in range(len(line)):
                lines[count, field] = line[field]
            count += 1
    return lines[:count]


def _select(lines: np.ndarray, budget: int, rows: int, columns: int) -> tuple[np.ndarray, float]:
    """Drop repeats of one line, then fill the budget so that a crowded tile cannot starve the others."""
    lines = lines.take(greatest_first(lines[:, STRENGTH].copy())[: 4 * budget], axis=0)
    # A line has most contrast at the level that fits its width.
    lines = lines.take(greatest_first(np.abs(lines[:, CONTRAST])), axis=0)
    lines = lines[: _drop_repeats(lines, np.empty((4, len(lines)), np.float32))]
    order = greatest_first(_priorities(lines, rows, columns))
    return lines.take(order[:budget], axis=0), float(lines[order[budget:], STRENGTH].max(initial=0))


@inner_kernel
def _drop_repeats(lines: np.ndarray, boxes: np.ndarray) -> int:
    """Move up the lines that repeat no earlier one, and count them. A repeat leaves its strength."""
    count = 0
    for line in lines:
        reach, top, base = np.float32(1) + line[WIDTH], line[TOP_Y], line[BASE_Y]
        left, right = min(line[TOP_X], line[BASE_X]), max(line[TOP_X], line[BASE_X])
        box = left - reach, right + reach, top, base
        slot = next_overlap(boxes, 0, count, box)
        while slot < count and not _repeats(line, lines[slot]):
            slot = next_overlap(boxes, slot + 1, count, box)
        if slot < count:
            lines[slot, STRENGTH] = max(lines[slot, STRENGTH], line[STRENGTH])
        else:
            for side, edge in enumerate((left, right, top, base)):
                boxes[side, count] = edge
            for field in range(len(line)):
                lines[count, field] = line[field]
            count += 1
    return count


@kernel
def _priorities(lines: np.ndarray, rows: int, columns: int) -> np.ndarray:
    in_tile, priorities = np.zeros((_TILES, _TILES)), lines[:, STRENGTH].copy()
    for index in greatest_first(priorities):
        tile_y = min(max(int(lines[index, TOP_Y] * _TILES / rows), 0), _TILES - 1)
        tile_x = min(max(int(lines[index, TOP_X] * _TILES / columns), 0), _TILES - 1)
        priorities[index] /= 1 + _CROWDING * in_tile[tile_y, tile_x]
        in_tile[tile_y, tile_x] += 1
    return priorities


@inner_kernel
def _repeats(line: np.ndarray, other: np.ndarray) -> bool:
    if line[CONTRAST] * other[CONTRAST] < 0:
        return False
    sideways_px, shared_rows = separation(line, other)
    is_covered = shared_rows > 0.55 * (line[BASE_Y] - line[TOP_Y])
    # A sign or a hot spot on a thin pole pulls a coarse level's line askew, and the fine level has it right.
    is_askew = abs(lean_of(line) - lean_of(other)) * shared_rows > 2 + 0.5 * other[WIDTH]
    if is_askew and line[WIDTH] < other[WIDTH] and line[STRENGTH] > 0.8 * other[STRENGTH]:
        return False
    return is_covered and abs(sideways_px) < 1 + 0.55 * max(line[WIDTH], other[WIDTH])


@inner_kernel
def _measure(image: np.ndarray, lines: np.ndarray, profiles: np.ndarray) -> None:
    """Give each line its width, centre and ends from the full-resolution image, in place."""
    for line in lines:
        cell_rows = max(FINEST_CELL_ROWS, int(2 * line[WIDTH]))
        _measure_width(image, line, profiles)
        top, base = (
            _find_end(image, line, line[TOP_Y], -1, cell_rows),
            _find_end(image, line, line[BASE_Y], 1, cell_rows),
        )
        line[TOP_X], line[BASE_X], line[TOP_Y], line[BASE_Y] = x_at(line, top), x_at(line, base), top, base


@inner_kernel
def _sample(image: np.ndarray, y: int, x: float) -> float:
    x = min(max(x, 0.0), image.shape[1] - 1.001)
    row, column = np.uint64(y), np.uint64(int(x))
    left, right = np.int32(image[row, column]), np.int32(image[row, column + np.uint64(1)])
    return float(left + (right - left) * (x - int(x)))


@inner_kernel
def _measure_width(image: np.ndarray, line: np.ndarray, profiles: np.ndarray) -> None:
    """Full width at half height of the mean cross-section, and that height as the contrast."""
    step_px, sign = line[WIDTH] / 2, np.sign(line[CONTRAST])
    thirds, profile, samples = profiles[:3], profiles[3], 12
    thirds[:] = 0
    for index in range(samples):
        y = int(line[TOP_Y] + (line[BASE_Y] - line[TOP_Y]) * (index + 1) / (samples + 1) + 0.5)
        x, third = x_at(line, y), thirds[3 * index // samples]
        for tap in range(len(third)):
            third[tap] += sign * _sample(image, y, x + (tap - _PROFILE_REACH) * step_px)
    for tap in range(len(profile)):
        profile[tap] = thirds[0, tap] + thirds[1, tap] + thirds[2, tap]
    upper, lower = _summed_contrast(thirds[0]), _summed_contrast(thirds[2])
    floor = 0.05 * (upper + lower) + 1e-3
    line[TAPER] = np.log((lower + floor) / (upper + floor))
    peak = max(profile[_PROFILE_REACH - 2 : _PROFILE_REACH + 3])
    left, right = _half_height(profile[_PROFILE_REACH::-1], peak), _half_height(profile[_PROFILE_REACH:], peak)
    shift_px = min(max((right - left) / 2, -1.0), 1.0) * step_px
    line[TOP_X] += shift_px
    line[BASE_X] += shift_px
    line[WIDTH] = max((left + right) * step_px, 1.0)
    flanks = (min(profile[:_PROFILE_REACH]) + min(profile[_PROFILE_REACH + 1 :])) / 2
    line[CONTRAST] = sign * max((peak - flanks) / samples, 1e-3)


@inner_kernel
def _summed_contrast(profile: np.ndarray) -> float:
    flanks = (profile[0] + profile[1] + profile[-2] + profile[-1]) / 4
    return max(sum(profile[2:-2]) - (len(profile) - 4) * flanks, 0.0)


@inner_kernel
def _half_height(side: np.ndarray, peak: float) -> float:
    """Taps from the centre to where one side last falls through half height before its lowest point."""
    lowest = 2
    for tap in range(3, len(side)):
        lowest = tap if side[tap] < side[lowest] else lowest
    half = (peak + side[lowest]) / 2
    for tap in range(lowest - 1, -1, -1):
        if side[tap] > half:
            return tap + min((side[tap] - half) / max(side[tap] - side[tap + 1], 1e-6), 1.0)
    return 1.0


@inner_kernel
def _find_end(image: np.ndarray, line: np.ndarray, rough_y: float, direction: int, cell_rows: int) -> float:
    """The row, within a cell of `rough_y`, where the line's contrast falls to half of that just inside."""
    sign, flank_px = np.sign(line[CONTRAST]), 0.75 * line[WIDTH] + 1
    start = int(rough_y + 0.5 * direction + 0.5) - direction * (cell_rows + 3)
    inside, total, best, best_y = 0.0, 0.0, 0.0, start + direction * 2
    for step in range(2 * cell_rows + 3):
        y = start + direction * step
        if not 0 <= y < image.shape[0]:
            break
        x = x_at(line, y)
        contrast = sign * (
            _sample(image, y, x) - (_sample(image, y, x - flank_px) + _sample(image, y, x + flank_px)) / 2
        )
        if step < 3:
            inside += max(contrast, 0.0) / 3
            continue
        total += contrast - inside / 2
        if total > best:
            best, best_y = total, y
    return best_y + 0.5 * direction
