"""Wire candidates: long gentle curves of ridge, at any angle and of either polarity."""

from dataclasses import dataclass

import numpy as np

from thermobs_ros.core.arrays import greatest_first, halved, median_of
from thermobs_ros.core.kernel import inner_kernel, kernel
from thermobs_ros.core.wires import seeds as seed
from thermobs_ros.core.wires.trace import CONTRAST, EVIDENCE, STEP_PX, X, Y, follow, smoothed

_FIRST, _END, _CONTRAST, _STRENGTH, _OFF_AXIS = range(5)  # a curve, as the kernel gives it
_FEWEST_STEPS = 6
_LEAST_STRENGTH = 6.0
_COVERED_SHARE = 0.7
_MASK_CELL_PX = 2
_TILES, _TILE_PX, _CROWDING = 16, 128, 0.15
_FAR_OFF_AXIS_PX = 6.0
ON_AXIS_PX = 1.5


@dataclass(frozen=True)
class Effort:
    levels: int  # each is half the size of the last, and finds wires twice as wide
    band_step: int
    block_px: int
    most_steps: int  # of the tracer, at the finest level
    most_curves: int  # that the network glances at
    most_wires: int  # that it then reads more of
    most_windows: int  # on each of those
    longest_gap_steps: int  # of doubt within one wire


QUICK = Effort(
    levels=2,
    band_step=4,
    block_px=16,
    most_steps=2000,
    most_curves=12,
    most_wires=8,
    most_windows=3,
    longest_gap_steps=48,
)
FULL = Effort(
    levels=3,
    band_step=1,
    block_px=4,
    most_steps=400_000,
    most_curves=2000,
    most_wires=2000,
    most_windows=64,
    longest_gap_steps=3,
)


@dataclass(frozen=True)
class Curve:
    image: np.ndarray  # the level that it was found in
    scale: int  # input pixels for each pixel of that
    points: np.ndarray  # (n, 2) in that level, STEP_PX apart
    contrast: float  # in counts, positive for one brighter than its flanks
    strength: float  # in units of local noise
    off_axis_px: float  # how far it strays from one row or column, up to a few. Row noise and symbols do not.

    def in_pixels(self, points: np.ndarray) -> np.ndarray:
        return (points + 0.5) * self.scale - 0.5


def find_curves(image: np.ndarray, quantum_counts: float, effort: Effort, searches: int = 0) -> list[Curve]:
    """Strongest first. The number of `searches` so far picks the bands that are read."""
    curves, finer = [], np.zeros([side // _MASK_CELL_PX + 2 for side in image.shape], np.float32)
    for level in range(effort.levels):
        if min(image.shape) < seed.BAND_PX * (2 if level else 1):
            break
        if level:
            image = halved(image)
        floor = 0.25 * quantum_counts  # compressed video can be flat to the last bit
        seeds = seed.find_seeds(
            image, floor, searches % effort.band_step * seed.BAND_PX, effort.band_step, effort.block_px
        )
        seeds = seeds.take(_in_turn(seeds), axis=0)
        points, found = _trace_all(image, seeds, floor, effort.most_steps >> 2 * level, finer, 2**level)
        curves += [
            Curve(image, 2**level, points[int(first) : int(end)], *measures) for first, end, *measures in found.tolist()
        ]
    return sorted(curves, key=lambda curve: -curve.strength)


@kernel
def _in_turn(seeds: np.ndarray) -> np.ndarray:
    """The strongest come first, but those with few neighbours sooner: busy ground must not starve a faint wire."""
    priority, taken = np.abs(seeds[:, seed.EVIDENCE]), np.zeros((_TILES, _TILES))
    for index in greatest_first(priority):
        tile = int(seeds[index, seed.Y]) // _TILE_PX % _TILES, int(seeds[index, seed.X]) // _TILE_PX % _TILES
        priority[index] /= 1 + _CROWDING * taken[tile]
        taken[tile] += 1
    return greatest_first(priority)


@kernel
def _trace_all(
    image: np.ndarray, seeds: np.ndarray, noise_floor: float, most_steps: int, finer: np.ndarray, scale: int
) -> tuple[np.ndarray, np.ndarray]:
    """All points, and a row for each curve. `finer` holds the contrast of curves found so far, at any level."""
    steps = np.empty(((image.shape[0] + image.shape[1]) // STEP_PX, 4), np.float32)
    points, curves = np.empty((most_steps + len(steps), 2), np.float32), np.empty((len(seeds), 5))
    taken = np.zeros(image.shape, np.uint8)
    point_count = curve_count = spent = 0
    for one in seeds:
        sign, mark = (1.0, 1) if one[seed.EVIDENCE] > 0 else (-1.0, 2)
        if spent >= most_steps:
            break
        if taken[int(one[seed.Y]), int(one[seed.X])] & mark:
            continue
        count, tried = follow(image, one[seed.X], one[seed.Y], one[seed.HEADING], sign, noise_floor, steps)
        spent += tried
        first = 0
        while first < count and steps[first, EVIDENCE] < 1:
            first += 1
        own = steps[first:count]
        strength = own[:, EVIDENCE].sum() / np.sqrt(len(own) + 1.0)
        if len(own) < _FEWEST_STEPS or strength < _LEAST_STRENGTH:
            continue
        contrast, curve = sign * max(median_of(own[:, CONTRAST].copy()), noise_floor), smoothed(own)
        if _claim(curve, taken, mark) and _outdoes(curve, contrast, finer, scale):
            for index in range(len(curve)):
                points[point_count + index, X], points[point_count + index, Y] = curve[index, X], curve[index, Y]
            row = curves[curve_count]
            row[_FIRST], row[_END] = point_count, point_count + len(curve)
            row[_CONTRAST], row[_STRENGTH], row[_OFF_AXIS] = contrast, strength, _off_axis_px(curve)
            point_count, curve_count = point_count + len(curve), curve_count + 1
    return points, curves[:curve_count]


@inner_kernel
def _off_axis_px(curve: np.ndarray) -> float:
    return min(max(curve[:, X]) - min(curve[:, X]), max(curve[:, Y]) - min(curve[:, Y]), _FAR_OFF_AXIS_PX)


@inner_kernel
def _claim(curve: np.ndarray, taken: np.ndarray, mark: int) -> bool:
    """Mark a curve's pixels. False if it repeats curves that were marked before."""
    rows, columns = taken.shape
    covered = 0
    for x, y in curve:
        covered += taken[min(max(int(y + 0.5), 0), rows - 1), min(max(int(x + 0.5), 0), columns - 1)] & mark > 0
    for index in range(len(curve) - 1):
        run_x, run_y = curve[index + 1, X] - curve[index, X], curve[index + 1, Y] - curve[index, Y]
        right, down = (0, 1) if abs(run_x) > abs(run_y) else (1, 0)
        for along in range(STEP_PX + 1):
            x, y = curve[index, X] + run_x * along / STEP_PX, curve[index, Y] + run_y * along / STEP_PX
            column, row = min(max(int(x + 0.5), 1), columns - 2), min(max(int(y + 0.5), 1), rows - 2)
            for side in range(-1, 2):
                taken[row + side * down, column + side * right] |= mark
    return covered < _COVERED_SHARE * len(curve)


@inner_kernel
def _outdoes(curve: np.ndarray, contrast: float, finer: np.ndarray, scale: int) -> bool:
    """A wire has most contrast at the level that fits its width. Notes the curve for the coarser levels."""
    covered, shrink = 0, scale / _MASK_CELL_PX
    for index in range(len(curve) - 1):
        for along in range(STEP_PX * scale // _MASK_CELL_PX):
            share = along / (STEP_PX * shrink)
            x = (curve[index, X] + share * (curve[index + 1, X] - curve[index, X]) + 0.5) * shrink
            y = (curve[index, Y] + share * (curve[index + 1, Y] - curve[index, Y]) + 0.5) * shrink
            column, row = min(max(int(x), 1), finer.shape[1] - 2), min(max(int(y), 1), finer.shape[0] - 2)
            if not along and scale > 1:
                is_matched = False
                for near in range(9):
                    is_matched |= finer[row - 1 + near // 3, column - 1 + near % 3] / contrast > 0.8
                covered += is_matched
            elif (along + 2 < STEP_PX * shrink and along > 1) or scale == 1:
                finer[row, column] = contrast
    return covered < _COVERED_SHARE * (len(curve) - 1)
