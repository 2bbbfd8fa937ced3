"""Whether two upright lines are legs of one lattice, from the pixels between them.

It is for lattices too narrow to show a `mesh`. Braces fill or cross the space between the legs, and stop there. Wires,
kerbs and the horizon run on. Lines are `rolled` upright, and `turn` takes x + iy back to the picture.
"""

import numpy as np

from thermobs_ros.core.geometry.lines import BASE_Y, CONTRAST, TOP_Y, WIDTH, lean_of, x_at
from thermobs_ros.core.kernel import kernel

_INSIDE, _OUTSIDE = 12, 3  # columns of samples between the legs, and beyond each
_COLUMNS = _INSIDE + 2 * _OUTSIDE
_FEWEST_ROWS, _MOST_ROWS = 18, 128
_NARROWEST_PX = 4.5
_FLANK_ROWS = 6
_LEAST_CROSSING, _LEAST_MEAN_RIDGE = 1.5, 0.02  # times what is beyond the legs, and besides of their contrast
_LEAST_FILLING = 0.25  # of the legs' height over the background
_BRACED_BANDS, _BANDS = 4, 6  # one fewer will do for two lines that are listed


@kernel
def are_braced(counts: np.ndarray, turn: complex, left: np.ndarray, right: np.ndarray, are_listed: bool) -> bool:
    first, last = max(left[TOP_Y], right[TOP_Y]), min(left[BASE_Y], right[BASE_Y])
    splay = max(lean_of(right) - lean_of(left), 1e-3)
    first = max(first, last - (x_at(right, last) - x_at(left, last) - _NARROWEST_PX) / splay)  # below where they meet
    if last - first < _FEWEST_ROWS:
        return False
    leg_px, contrast = min(left[WIDTH], right[WIDTH]), min(abs(left[CONTRAST]), abs(right[CONTRAST]))
    step_px = max(1.0, (last - first) / _MOST_ROWS, leg_px / 4)
    rows = int((last - first) / step_px)
    levels, legs = np.empty((rows, _COLUMNS), np.float32), np.empty((rows, 2), np.float32)
    sign = np.sign(left[CONTRAST])
    for row in range(rows):
        y = first + row * step_px
        start, end = x_at(left, y), x_at(right, y)
        margin_px = min(0.5 * leg_px + 1, 0.45 * (end - start))
        pitch_px = (end - start - 2 * margin_px) / (_INSIDE - 1)
        for column in range(_INSIDE):
            x = start + margin_px + column * pitch_px
            levels[row, _OUTSIDE + column] = sign * level_at(counts, complex(x, y) * turn)
        for column in range(_OUTSIDE):
            beyond_px = leg_px + 1.5 + column * max(pitch_px, 1.0)
            levels[row, _OUTSIDE - 1 - column] = sign * level_at(counts, complex(start - beyond_px, y) * turn)
            levels[row, _OUTSIDE + _INSIDE + column] = sign * level_at(counts, complex(end + beyond_px, y) * turn)
        legs[row, 0] = sign * level_at(counts, complex(start, y) * turn)
        legs[row, 1] = sign * level_at(counts, complex(end, y) * turn)
    bands = _BRACED_BANDS - are_listed
    return (
        _filled_bands(levels, legs) >= bands
        or _crossed_bands(_crossing_ridges(levels), _LEAST_MEAN_RIDGE * contrast) >= bands
    )


@kernel
def level_at(counts: np.ndarray, point: complex) -> float:
    x, y = min(max(point.real, 0.0), counts.shape[1] - 1.001), min(max(point.imag, 0.0), counts.shape[0] - 1.001)
    column, row = int(x), int(y)
    upper = counts[row, column] * (column + 1 - x) + counts[row, column + 1] * (x - column)
    lower = counts[row + 1, column] * (column + 1 - x) + counts[row + 1, column + 1] * (x - column)
    return upper * (row + 1 - y) + lower * (y - row)


@kernel
def _filled_bands(levels: np.ndarray, legs: np.ndarray) -> int:
    """In how many bands of rows no column between the legs falls back to the background."""
    filled = 0
    for band in range(_BANDS):
        means = _band_means(levels, band)
        background = max(means[:_OUTSIDE].mean(), means[-_OUTSIDE:].mean())
        height = _band_means(legs, band).min() - background
        filled += height > 0 and means[_OUTSIDE:-_OUTSIDE].min() - background > _LEAST_FILLING * height
    return filled


@kernel
def _crossing_ridges(levels: np.ndarray) -> np.ndarray:
    """How far each sample stands out from those above and below it."""
    ridges = np.zeros(levels.shape, np.float32)
    for row in range(_FLANK_ROWS, len(levels) - _FLANK_ROWS):
        for column in range(_COLUMNS):
            above = below = levels[row, column]
            for away in range(2, _FLANK_ROWS + 1, 2):
                above, below = min(above, levels[row - away, column]), min(below, levels[row + away, column])
            ridges[row, column] = levels[row, column] - max(above, below)
    return ridges


@kernel
def _crossed_bands(ridges: np.ndarray, least_counts: float) -> int:
    """In how many bands of rows far more crosses every column between the legs than any beyond them."""
    crossed = 0
    for band in range(_BANDS):
        means = _band_means(ridges, band)
        beyond = max(means[:_OUTSIDE].mean(), means[-_OUTSIDE:].mean())
        crossed += means[_OUTSIDE + 2 : -_OUTSIDE - 2].min() > _LEAST_CROSSING * beyond + least_counts
    return crossed


@kernel
def _band_means(samples: np.ndarray, band: int) -> np.ndarray:
    first, last = band * len(samples) // _BANDS, (band + 1) * len(samples) // _BANDS
    means = np.zeros(samples.shape[1])
    for row in range(first, last):
        for column in range(len(means)):
            means[column] += samples[row, column] / (last - first)
    return means
