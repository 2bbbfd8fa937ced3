"""The 64x64 picture of a candidate that the networks judge. Training and flight both use this file."""

import numpy as np

from thermobs_ros.core.classify.variants import PATCH_PX
from thermobs_ros.core.geometry.lines import BASE_X, BASE_Y, CONTRAST, TOP_X, TOP_Y, WIDTH
from thermobs_ros.core.kernel import inner_kernel, kernel


@kernel
def cut_patches(image: np.ndarray, lines: np.ndarray, upright_lean_rad: float) -> np.ndarray:
    """uint8 patches (n, 64, 64) of a uint16 image, stretched between their 0.05 and 99.95 percentiles.

    Each is turned so that its line is upright, scaled so that the line and its surroundings fit, and
    inverted if the line is dark, so that black-hot video looks like white-hot. Each carries its LINE_FEATURES.
    `upright_lean_rad` is how a true vertical leans in the image: positive with its base to the right.
    """
    patches, ranks = np.empty((len(lines), PATCH_PX, PATCH_PX), np.uint8), np.empty((3, PATCH_PX), np.float32)
    values = np.empty(PATCH_PX * PATCH_PX, np.float32)
    for index in range(len(lines)):
        _resample(image, lines[index], values)
        # The third of 4096 from each end.
        low, high = -_third_largest(values, np.float32(-1), ranks), _third_largest(values, np.float32(1), ranks)
        gain = np.float32(255 / max(float(high - low), 1.0))
        out = patches[index].reshape(-1)
        for at in range(len(values)):
            out[at] = np.int32(min(max((values[at] - low) * gain, np.float32(0)), np.float32(255)) + np.float32(0.5))
        _write_line_features(lines[index], upright_lean_rad, out)
    return patches


@kernel
def _write_line_features(line: np.ndarray, upright_lean_rad: float, pixels: np.ndarray) -> None:
    """Trained models depend on these scales: lean up to 0.75 rad, length 8 to 1024 px and width 1 to 128 px."""
    run_x, run_y = line[BASE_X] - line[TOP_X], line[BASE_Y] - line[TOP_Y]
    lean = np.pi
    # A gimbal keeps the picture level in a bank, so either reading of upright will do.
    for upright_rad in (upright_lean_rad, np.rint(upright_lean_rad / (np.pi / 2)) * np.pi / 2):
        lean = min(lean, abs((np.arctan2(run_x, run_y) - upright_rad + np.pi) % (2 * np.pi) - np.pi))
    lean = np.sqrt(lean / 0.75)
    length, width = np.log2(max(abs(run_x), abs(run_y), 8.0) / 8) / 7, np.log2(max(line[WIDTH], 1.0)) / 7
    for at, share in enumerate((float(lean), float(length), float(width))):
        pixels[at] = round(255 * min(share, 1.0))


@kernel
def _resample(image: np.ndarray, line: np.ndarray, values: np.ndarray) -> None:
    rows, columns = image.shape
    run_x, run_y = line[BASE_X] - line[TOP_X], line[BASE_Y] - line[TOP_Y]
    length_px = max(np.hypot(run_x, run_y), 1.0)
    along_x, along_y = run_x / length_px, run_y / length_px
    along_step = max(1.6 * length_px, 48.0) / PATCH_PX
    across_step = max(1.0, line[WIDTH] / 5, min(along_step / 4, 1.5))  # wider steps would miss a thin line
    step_x, step_y = np.float32(along_y * across_step), np.float32(-along_x * across_step)
    # Several image rows go into one patch row, which lifts a long faint line out of the noise.
    passes = min(int(along_step + 0.6), 4)
    weight = np.float32((1 if line[CONTRAST] >= 0 else -1) / passes)
    last_x, last_y, zero = np.float32(columns - 1.01), np.float32(rows - 1), np.float32(0)
    offsets, fractions = np.empty(len(values), np.uint32), np.empty(len(values), np.float32)
    values[:] = 0
    for sub in range(passes):
        for row in range(PATCH_PX):
            along = (row + (sub + 0.5) / passes - PATCH_PX / 2) * along_step
            x0 = np.float32((line[TOP_X] + line[BASE_X]) / 2 + along * along_x - step_x * (PATCH_PX - 1) / 2)
            y0 = np.float32((line[TOP_Y] + line[BASE_Y]) / 2 + along * along_y - step_y * (PATCH_PX - 1) / 2 + 0.5)
            for column in range(PATCH_PX):
                x = min(max(x0 + np.float32(column) * step_x, zero), last_x)
                y = min(max(y0 + np.float32(column) * step_y, zero), last_y)
                offsets[row * PATCH_PX + column] = np.int32(y) * np.int32(columns) + np.int32(x)
                fractions[row * PATCH_PX + column] = x - np.float32(np.int32(x))
        _add_samples(image.reshape(-1), offsets, fractions, weight, values)


@inner_kernel
def _add_samples(
    flat: np.ndarray, offsets: np.ndarray, fractions: np.ndarray, weight: np.float32, values: np.ndarray
) -> None:
    """Each lies between a pixel and the next. `offsets` are overwritten."""
    pairs = offsets
    for at in range(len(offsets)):  # one load fetches both pixels, and with no other work here the loads overlap
        offset = np.uint64(offsets[at])
        pairs[at] = flat[offset] | (flat[offset + np.uint64(1)] << 16)
    for at in range(len(pairs)):
        left, right = np.float32(np.int32(pairs[at] & 0xFFFF)), np.float32(np.int32(pairs[at] >> 16))
        values[at] += weight * (left + fractions[at] * (right - left))


@inner_kernel
def _third_largest(values: np.ndarray, sign: np.float32, ranks: np.ndarray) -> np.float32:
    """Of a patch's values times `sign`. Each column is ranked first, in `ranks`, since that vectorises."""
    firsts, seconds, thirds = ranks[0], ranks[1], ranks[2]
    ranks[:] = first = second = third = np.float32(-1e9)
    for start in range(0, len(values), PATCH_PX):
        row = values[start:]
        for x in range(len(firsts)):
            firsts[x], seconds[x], thirds[x] = _top_three(firsts[x], seconds[x], thirds[x], sign * row[x])
    for rank in ranks:
        for value in rank:
            first, second, third = _top_three(first, second, third, value)
    return third


@inner_kernel
def _top_three(first: np.float32, second: np.float32, third: np.float32, value: np.float32) -> tuple[np.float32, ...]:
    return max(first, value), max(second, min(first, value)), max(third, min(second, value))
