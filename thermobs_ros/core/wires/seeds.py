"""Short straight pieces of ridge at any angle, from which curves are followed.

A wire is long, so it need only be met once: a quick search reads every fourth band of the picture.
"""

import cv2
import numpy as np

from thermobs_ros.core.candidates.ridge_map import EVIDENCE_STEPS, PAD_CELLS, evidence_scratch, fill_evidence
from thermobs_ros.core.kernel import inner_kernel, kernel
from thermobs_ros.core.wires.trace import steady_slope

X, Y, HEADING, EVIDENCE = range(4)  # EVIDENCE is signed, and HEADING turns from +x towards +y
BAND_PX = 32
_CELL_PX = 4
_BAND_CELLS = BAND_PX // _CELL_PX
_SLOPE_STEP = 0.08  # columns for each row; it leaves a band's ends 0.6 px off at worst
_SLOPES_EACH_SIDE = 4
_SLOPES_EACH_LEAN = 2 * _SLOPES_EACH_SIDE + 1
_FURTHEST_SHIFT = 16  # columns, of a band's first and last cells at the steepest slope
_LEAST_EVIDENCE = 8.0


def find_seeds(image: np.ndarray, noise_floor: float, first_px: int, band_step: int, block_px: int) -> np.ndarray:
    """The best seed in each block of every `band_step`th band, for bands of rows and of columns."""
    seeds = [np.empty((0, 4), np.float32)]
    for is_transposed in (False, True):
        side = image.shape[is_transposed]
        starts = np.arange(first_px, side - BAND_PX + 1, band_step * BAND_PX)
        if not len(starts) or image.shape[not is_transposed] < BAND_PX:
            continue
        bands = np.concatenate(
            [cv2.transpose(image[:, at : at + BAND_PX]) if is_transposed else image[at : at + BAND_PX] for at in starts]
        )
        found = _seeds_in(bands, starts, noise_floor, block_px)
        if is_transposed:
            found[:, [X, Y]], found[:, HEADING] = found[:, [Y, X]], np.pi / 2 - found[:, HEADING]
        seeds.append(found)
    return np.concatenate(seeds)


@kernel
def _seeds_in(bands: np.ndarray, starts: np.ndarray, noise_floor: float, block_px: int) -> np.ndarray:
    columns = bands.shape[1]
    seeds, count = np.empty((len(starts) * (columns // block_px + 1), 4), np.float32), 0
    best, slopes = np.empty(columns, np.int16), np.empty(columns, np.int16)
    evidence = np.zeros((_BAND_CELLS + 2 * PAD_CELLS, columns + 2 * _FURTHEST_SHIFT), np.int16)
    scratch = evidence_scratch(columns)
    for band in range(len(starts)):
        best[:] = 0
        rows = bands[band * BAND_PX : (band + 1) * BAND_PX]
        ramps = _ramps(rows)
        for lean in range(-1, 2):
            cells = _leaning_cells(rows, ramps, lean)
            fill_evidence(cells, np.float32(noise_floor), scratch, evidence, _FURTHEST_SHIFT)
            for step in range(-_SLOPES_EACH_SIDE, _SLOPES_EACH_SIDE + 1):
                _keep_best(evidence, lean * _SLOPES_EACH_LEAN + step, best, slopes)
        for first in range(0, columns, block_px):
            at, size, block = first, 0, best[first : first + block_px]
            for x in range(len(block)):
                at, size = first + x if abs(block[x]) > size else at, max(size, abs(block[x]))
            if size > _LEAST_EVIDENCE * EVIDENCE_STEPS:
                seeds[count, X], seeds[count, Y] = at, starts[band] + (BAND_PX - 1) / 2
                seeds[count, HEADING] = np.arctan2(1.0, slopes[at] * _SLOPE_STEP)
                seeds[count, EVIDENCE] = best[at] / EVIDENCE_STEPS
                count += 1
    return seeds[:count]


@inner_kernel
def _keep_best(evidence: np.ndarray, steps: int, best: np.ndarray, slopes: np.ndarray) -> None:
    """Sum a band's eight rows of evidence along one slope, and keep that for each column where it is the best yet."""
    rows = evidence[PAD_CELLS:]
    a, b, c = rows[0, _start(0, steps) :], rows[1, _start(1, steps) :], rows[2, _start(2, steps) :]
    d, e, f = rows[3, _start(3, steps) :], rows[4, _start(4, steps) :], rows[5, _start(5, steps) :]
    g, h = rows[6, _start(6, steps) :], rows[7, _start(7, steps) :]
    for x in range(len(best)):  # with no branch, so that it vectorises
        new, old, old_slope = np.int16(a[x] + b[x] + c[x] + d[x] + e[x] + f[x] + g[x] + h[x]), best[x], slopes[x]
        is_better = max(new, np.int16(-new)) > max(old, np.int16(-old))
        slopes[x], best[x] = np.int16(steps) if is_better else old_slope, new if is_better else old


@inner_kernel
def _start(j: int, steps: int) -> int:
    """Where in row `j` of the evidence a line of this slope lies, if it passes through the middle's first column."""
    return _FURTHEST_SHIFT + round(steps * _SLOPE_STEP * _CELL_PX * (j - (_BAND_CELLS - 1) / 2))


@kernel
def _ramps(band: np.ndarray) -> np.ndarray:
    """The part of a band's mean row that rises or falls steadily, with no step or ridge in it."""
    mean, ramps = np.zeros(band.shape[1], np.float32), np.zeros(band.shape[1], np.float32)
    for row in band[BAND_PX // 4 : -BAND_PX // 4]:
        for x in range(len(mean)):
            mean[x] += np.float32(row[x]) * np.float32(2 / BAND_PX)
    for x in range(len(mean) - 10):
        ramps[x + 5] = steady_slope(mean[x + 3] - mean[x], mean[x + 10] - mean[x + 7]) * np.float32(1 / 3)
    level = np.float32(0)
    for x in range(len(ramps)):
        ramps[x] = level = level + ramps[x]
    return ramps


@kernel
def _leaning_cells(band: np.ndarray, ramps: np.ndarray, lean: int) -> np.ndarray:
    """Means of four rows, along a line that moves `2 * lean` columns in them."""
    cells = np.empty((_BAND_CELLS, band.shape[1]), np.float32)
    for j in range(_BAND_CELLS):
        a, b, c, d = band[4 * j, 1 - lean :], band[4 * j + 1, 1:], band[4 * j + 2, 1:], band[4 * j + 3, 1 + lean :]
        out, ramp = cells[j, 1:-1], ramps[1:]
        for x in range(len(out)):
            out[x] = np.float32(np.int32(a[x] + b[x] + c[x] + d[x])) * np.float32(0.25) - ramp[x]
        cells[j, 0], cells[j, -1] = out[0], out[-1]
    return cells
