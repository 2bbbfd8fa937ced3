"""Where a narrow centre differs from both its flanks, measured against the local clutter (CFAR).

The image is averaged into cells a few rows tall. Each level of a pyramid has cells twice as
wide as the last, so one three-tap filter covers everything from a sub-pixel pole to a chimney.
"""

import numpy as np

from thermobs_ros.core.kernel import inner_kernel, kernel

FINEST_CELL_ROWS = 4
FLANK_CELLS = 2
PAD_CELLS = 8  # zeros around the evidence map, so that slanted reads need no bounds checks
EVIDENCE_CAP = 4.0  # one hot blob must not outweigh a long faint line
EVIDENCE_STEPS = 1000  # to a unit: the map is int16, which halves the time to sum it. Eight cells fit in a sum.
_BLOCK_CELLS = 16


@kernel
def finest_cells(image: np.ndarray) -> np.ndarray:
    """Mean of each run of four rows."""
    cells = np.empty((image.shape[0] // FINEST_CELL_ROWS, image.shape[1]), np.float32)
    for j in range(len(cells)):
        a, b, c, d, out = image[4 * j], image[4 * j + 1], image[4 * j + 2], image[4 * j + 3], cells[j]
        for x in range(len(out)):
            out[x] = np.float32(np.int32(a[x] + b[x] + c[x] + d[x])) * np.float32(0.25)
    return cells


@kernel
def coarser_cells(cells: np.ndarray, row_step: int) -> np.ndarray:
    """Halve the columns and, with a `row_step` of 2, the rows."""
    coarse = np.empty((cells.shape[0] // row_step, cells.shape[1] // 2), np.float32)
    for j in range(len(coarse)):
        a, b, out = cells[row_step * j], cells[row_step * j + row_step - 1], coarse[j]
        for x in range(len(out)):
            out[x] = (a[2 * x] + a[2 * x + 1] + b[2 * x] + b[2 * x + 1]) * np.float32(0.25)
    return coarse


@kernel
def ridge_evidence(cells: np.ndarray, noise_floor_counts: float) -> np.ndarray:
    """Signed evidence for a ridge in each cell, in EVIDENCE_STEPS for each unit of clutter, padded by PAD_CELLS.

    The smaller of the two flank differences counts, so a step edge gives nothing.
    """
    rows, columns = cells.shape
    evidence = np.zeros((rows + 2 * PAD_CELLS, columns + 2 * PAD_CELLS), np.int16)
    fill_evidence(cells, np.float32(noise_floor_counts), evidence_scratch(columns), evidence, PAD_CELLS)
    return evidence


@kernel
def evidence_scratch(columns: int) -> np.ndarray:
    blocks = (columns - 2 * FLANK_CELLS + _BLOCK_CELLS - 1) // _BLOCK_CELLS
    return np.zeros((5, blocks * _BLOCK_CELLS), np.float32)


@inner_kernel
def fill_evidence(
    cells: np.ndarray, floor: np.float32, scratch: np.ndarray, evidence: np.ndarray, side_pad: int
) -> None:
    """As `ridge_evidence`, into a map whose padding is `side_pad` cells wide at the sides."""
    inner, zero, one = cells.shape[1] - 2 * FLANK_CELLS, np.float32(0), np.float32(1)
    heights, roughness, gain = scratch[0], scratch[1], scratch[2]
    quarters, blocks = scratch[3, : len(gain) // 4], scratch[4, : len(gain) // _BLOCK_CELLS]
    for j in range(len(cells)):
        row, out = cells[j], evidence[j + PAD_CELLS, side_pad + FLANK_CELLS :]
        for x in range(inner):
            over_left, over_right = row[x + FLANK_CELLS] - row[x], row[x + FLANK_CELLS] - row[x + 2 * FLANK_CELLS]
            heights[x] = max(min(over_left, over_right), zero) + min(max(over_left, over_right), zero)
            # A mean of roots, squared: a pole or two in the window hardly raise it.
            roughness[x] = np.sqrt(abs(over_left + over_right) * np.float32(0.5))
        # Blocks are summed and spread four at a time, since wider strides do not vectorise.
        _sum_fours(roughness, quarters)
        _sum_fours(quarters, gain[1 : len(blocks) + 1])
        _inverse_clutter(gain[: len(blocks) + 2], inner, floor, blocks)
        _repeat_four_times(blocks, quarters)
        _repeat_four_times(quarters, gain)
        for x in range(inner):
            ratio = heights[x] * gain[x]
            capped = ratio / np.sqrt(one + ratio * ratio * np.float32(1 / EVIDENCE_CAP**2))
            out[x] = np.int32(capped * np.float32(EVIDENCE_STEPS))


@inner_kernel
def _inverse_clutter(sums: np.ndarray, cells: int, floor: np.float32, inverse: np.ndarray) -> None:
    """One over the clutter in each block and its two neighbours. `sums` has a spare place at each end."""
    sums[0] = sums[-1] = 0
    for block in range(len(inverse)):
        start = np.float32(np.int32(block * _BLOCK_CELLS))
        end = min(start + np.float32(2 * _BLOCK_CELLS), np.float32(cells))
        count = end - max(start - np.float32(_BLOCK_CELLS), np.float32(0))
        mean = (sums[block] + sums[block + 1] + sums[block + 2]) / count
        inverse[block] = np.float32(1) / (mean * mean + floor)


@inner_kernel
def _sum_fours(values: np.ndarray, sums: np.ndarray) -> None:
    for x in range(len(sums)):
        sums[x] = values[4 * x] + values[4 * x + 1] + values[4 * x + 2] + values[4 * x + 3]


@inner_kernel
def _repeat_four_times(values: np.ndarray, repeated: np.ndarray) -> None:
    for x in range(len(values)):
        repeated[4 * x] = repeated[4 * x + 1] = repeated[4 * x + 2] = repeated[4 * x + 3] = values[x]
