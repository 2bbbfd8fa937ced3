"""Places a structure's top more finely than the cells of its window do."""

import numpy as np

from thermobs_ros.core.kernel import kernel

_CELLS_BELOW_TOP, _CELLS_ABOVE_TOP = 3, 4
_SKIRT = 0.35  # of the level 2 px further in: less is only blur
_GHOST = 0.15  # of the highest level: less is what compression copies upwards


@kernel
def true_top(
    counts: np.ndarray, origin: complex, step: complex, cell: complex, sign: float, background: float, threshold: float
) -> float:
    """The row, in cells, at which the picture's own pixels end what the highest cell shows. It follows an aerial up."""
    pixel, size = step / abs(step), abs(step)
    below, above = int(_CELLS_BELOW_TOP * size), int(_CELLS_ABOVE_TOP * size)
    heights, top = np.zeros(below + above), 0
    point = origin + step * cell + 1j * pixel * below
    for rise in range(len(heights)):
        best, reach = 0, int(size + 1) + max(below - rise, 0)
        for aside in range(-reach, reach + 1):
            at = point + pixel * aside
            if 0 <= at.real + 0.5 < counts.shape[1] and 0 <= at.imag + 0.5 < counts.shape[0]:
                height = sign * (counts[int(at.imag + 0.5), int(at.real + 0.5)] - background)
                if height > heights[rise]:
                    heights[rise], best = height, aside
        if rise > below and heights[rise] < threshold * min(size, 2):
            break
        point, top = point + pixel * (np.sign(best) * (rise > below) - 1j), rise
    for rise in range(top, 1, -1):
        if heights[rise] > max(_SKIRT * heights[rise - 2], _GHOST * heights[:rise].max()):
            return cell.imag + (below - rise - 0.5) / size
    return cell.imag
