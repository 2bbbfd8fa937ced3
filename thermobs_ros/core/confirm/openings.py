"""The openings in a lattice: convex patches of background that thin, straight members close in on every side.

Foliage and cloud close in ragged patches, and buildings close in rectangles. Little but bracing closes in triangles.
"""

import cv2
import numpy as np

from thermobs_ros.core.arrays import median_of
from thermobs_ros.core.kernel import inner_kernel, kernel

# The centre and the second moments, in pixels. DEPTH is how far it lies under the local mean, in counts, with the
# sign of its members' contrast. TELLING is the evidence that it gives of bracing: 0 unless it is a triangle.
X, Y, XX, XY, YY, AREA, DEPTH, TELLING = range(8)
OPENING_FIELDS = 8
_MEAN_SIDE_PX = 9  # a member is what stands out of the mean over such a square
_OVER_GRAIN, _LEAST_QUANTA = 0.5, 0.5  # by so much: of the median difference from that mean; of a grey level
_LEAST_DEPTH = 1.5  # of that threshold
_SMALLEST_PX, _FEWEST_ROWS, _LARGEST_PX = 12, 5, 120  # the first is an area
_MOST_DENTS, _JAG_PX = 0.03, 0.7  # of its area is missing from its hull, beyond the steps of the pixel grid
_THINNEST_PX, _SLENDEREST, _SLENDEREST_TRIANGLE = 1.0, 4.0, 8.0  # the first is a standard deviation
# Two affine invariants, of second and third order, as shares of a triangle's. A rectangle has 0.75 and 0.
_TRIANGLE_SPREAD, _TRIANGLE_SKEW = 1 / 108, 2.263
_LEAST_SPREAD, _LEAST_SKEW = 0.83, 0.7
_TELLING_PX, _MOST_TELLING = 8.0, 3.0  # each doubling of a triangle's area over this counts one, up to so many
_REACH = 1.9  # from an opening's centre to its edge, in standard deviations
_START, _END, _ROW, _PARENT, _NEXT, _LAST_ROW = range(6)  # of a run of pixels between two members


def openings_in(image: np.ndarray, quantum_counts: float) -> np.ndarray:
    """Those between bright members, and those between dark ones."""
    mean = cv2.blur(image, (_MEAN_SIDE_PX, _MEAN_SIDE_PX))
    threshold = max(_OVER_GRAIN * _grain(image, mean), _LEAST_QUANTA * quantum_counts)
    return np.concatenate([_openings(image, mean, sign, threshold) for sign in (1, -1)])


@inner_kernel
def reach_px(opening: np.ndarray, way: complex) -> float:
    """From its centre, in a direction of unit length."""
    x, y = way.real, way.imag
    return _REACH * np.sqrt(opening[XX] * x * x + 2 * opening[XY] * x * y + opening[YY] * y * y)


@kernel
def _grain(image: np.ndarray, mean: np.ndarray) -> float:
    step = max(len(image) // 24, 1)
    return median_of(np.abs(image[::step, ::step].astype(np.float32) - mean[::step, ::step]).ravel())


@kernel
def _openings(image: np.ndarray, mean: np.ndarray, sign: int, threshold: float) -> np.ndarray:
    rows, columns = image.shape
    runs = np.empty((rows * (columns // 2 + 1), 6), np.int32)
    count = _join_runs(image, mean, sign, int(threshold), runs, np.empty(columns + 2, np.int32))
    openings, found = np.empty((count // _FEWEST_ROWS + 1, OPENING_FIELDS), np.float32), 0
    spans, hull = np.empty((2, _LARGEST_PX)), np.empty(_LARGEST_PX, np.int64)
    for root in range(count):
        top, last = runs[root, _ROW], runs[root, _LAST_ROW]
        if runs[root, _PARENT] == root and top > 0 and last < rows - 1 and _FEWEST_ROWS <= last - top + 1 < _LARGEST_PX:
            own, opening = spans[:, : last - top + 1], openings[found]
            if _fill_spans(runs, root, columns, own) and _measure(own, hull, opening):
                opening[Y] += top
                opening[DEPTH] = _depth(image, mean, runs, root)
                found += sign * opening[DEPTH] > _LEAST_DEPTH * threshold
    return openings[:found]


@inner_kernel
def _join_runs(
    image: np.ndarray, mean: np.ndarray, sign: int, threshold: int, runs: np.ndarray, edges: np.ndarray
) -> int:
    """Fill `runs`, and count them. Those that touch get their first as parent, and are chained from it."""
    count = above = 0
    for row in range(len(image)):
        levels, means, found, was_open = image[row], mean[row], 0, False
        for column in range(len(levels)):  # with no branch, as edges come at random
            is_open = bool(sign * (np.int32(levels[column]) - np.int32(means[column])) <= threshold)
            edges[np.uint64(found)] = column
            found, was_open = found + (is_open != was_open), is_open
        edges[found], first = len(levels), count
        for edge in range(0, found, 2):
            start, end, root = edges[edge], edges[edge + 1], count
            while above < first and runs[above, _START] < end:
                if runs[above, _END] > start:
                    other = _root_of(runs, above)
                    runs[max(root, other), _PARENT] = root = min(root, other)
                if runs[above, _END] > end:
                    break
                above += 1
            run = runs[count]
            run[_START], run[_END], run[_ROW], run[_PARENT], run[_NEXT], run[_LAST_ROW] = start, end, row, root, -1, row
            count += 1
        above = first
    for index in range(count):
        runs[index, _PARENT] = root = runs[runs[index, _PARENT], _PARENT]
        if root != index:
            runs[index, _NEXT], runs[root, _NEXT], runs[root, _LAST_ROW] = runs[root, _NEXT], index, runs[index, _ROW]
    return count


@inner_kernel
def _root_of(runs: np.ndarray, index: int) -> int:
    while runs[index, _PARENT] != index:
        runs[index, _PARENT] = runs[runs[index, _PARENT], _PARENT]
        index = runs[index, _PARENT]
    return index


@inner_kernel
def _fill_spans(runs: np.ndarray, root: int, columns: int, spans: np.ndarray) -> bool:
    """How far it reaches to the left (negated) and to the right in each row. False if it meets the frame's side."""
    spans[:], index = -columns, root
    while index >= 0:
        run = runs[index]
        if run[_START] == 0 or run[_END] == columns:
            return False
        row, index = run[_ROW] - runs[root, _ROW], run[_NEXT]
        spans[0, row], spans[1, row] = max(spans[0, row], 0.5 - run[_START]), max(spans[1, row], run[_END] - 0.5)
    return True


@inner_kernel
def _measure(spans: np.ndarray, hull: np.ndarray, opening: np.ndarray) -> bool:
    """Fill in its shape, with Y from its top row. False if it is no opening."""
    area = x = y = xx = xy = yy = 0.0
    for row in range(spans.shape[1]):
        width, middle = spans[1, row] + spans[0, row], (spans[1, row] - spans[0, row]) / 2
        area, x, y = area + width, x + width * middle, y + width * row
        xx, xy, yy = xx + width * (middle**2 + width**2 / 12), xy + width * middle * row, yy + width * (row**2 + 1 / 12)
    if area < _SMALLEST_PX or _dents(spans[0], hull) + _dents(spans[1], hull) > _MOST_DENTS * area:
        return False
    x, y = x / area, y / area
    xx, xy, yy = xx / area - x * x, xy / area - x * y, yy / area - y * y
    spread, skew = xx * yy - xy * xy, 0j
    across = np.sqrt(spread / yy)
    for row in range(spans.shape[1]):  # the third moment, in axes in which any triangle is equilateral
        middle, down = x + xy / yy * (row - y), (row - y) / np.sqrt(yy)
        left, right = (
            complex((-spans[0, row] - middle) / across, down),
            complex((spans[1, row] - middle) / across, down),
        )
        left, right = left * left, right * right
        skew += (right * right - left * left) * (across / 4 / area)
    is_triangle = spread / area**2 > _LEAST_SPREAD * _TRIANGLE_SPREAD and abs(skew) > _LEAST_SKEW * _TRIANGLE_SKEW
    longest = (xx + yy) / 2 + np.sqrt((xx - yy) ** 2 / 4 + xy * xy)
    opening[X], opening[Y], opening[XX], opening[XY], opening[YY] = x, y, xx, xy, yy
    opening[AREA], opening[TELLING] = area, is_triangle * min(np.log2(area / _TELLING_PX), _MOST_TELLING)
    slenderest = _SLENDEREST_TRIANGLE if is_triangle else _SLENDEREST
    return max(_THINNEST_PX**2, longest / slenderest**2) < spread / longest and longest < _LARGEST_PX**2 / 12


@inner_kernel
def _dents(reaches: np.ndarray, hull: np.ndarray) -> float:
    """The area between one side and its convex hull."""
    count = 0
    for row in range(len(reaches)):
        while count > 1:
            a, b = hull[count - 2], hull[count - 1]
            if (reaches[b] - reaches[a]) * (row - a) > (reaches[row] - reaches[a]) * (b - a):
                break
            count -= 1
        hull[count], count = row, count + 1
    area = 0.0
    for corner in range(count - 1):
        a, b = hull[corner], hull[corner + 1]
        for row in range(a + 1, b):
            area += max(reaches[a] + (reaches[b] - reaches[a]) * (row - a) / (b - a) - reaches[row] - _JAG_PX, 0)
    return area


@inner_kernel
def _depth(image: np.ndarray, mean: np.ndarray, runs: np.ndarray, root: int) -> float:
    """Just inside the ends of its runs. A wide opening is deep only beside its members."""
    total, count, index = 0.0, 0, root
    while index >= 0:
        run = runs[index]
        first, last = run[_START], run[_END] - 1
        for column in (min(first + 1, last), max(last - 1, first)):
            total += float(mean[run[_ROW], column]) - float(image[run[_ROW], column])
        count, index = count + 2, run[_NEXT]
    return total / count
