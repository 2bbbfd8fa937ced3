"""Small kernels that several stages use. numba's own sort is slow, both to run and to compile."""

import numpy as np

from thermobs_ros.core.kernel import inner_kernel, kernel

LEFT, RIGHT, TOP, BASE = range(4)  # the rows of an array of boxes
_DIGIT_BITS = 8
_DIGITS = 1 << _DIGIT_BITS


def plain(image: np.ndarray) -> np.ndarray:
    """Contiguous and aligned, copied only if need be."""
    return np.require(np.asarray(image), requirements=["C", "A"])


def read_only(image: np.ndarray) -> np.ndarray:
    """A view if possible. Frames come in buffers of every kind, and numba would compile a kernel anew for each."""
    view = plain(image).view()
    view.flags.writeable = False
    return view


@inner_kernel
def dot(a: np.ndarray, b: np.ndarray) -> float:
    """Of the first three values of each."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inner_kernel
def norm(x: float, y: float) -> float:
    """As `hypot`, without its slow care about overflow."""
    return np.sqrt(x * x + y * y)


@kernel
def greatest_first(values: np.ndarray) -> np.ndarray:
    """The order that sorts float32 values downwards, with ties as they came. A radix sort."""
    keys = np.empty(len(values), np.uint32)
    bits = values.view(np.uint32)
    order, spare = np.empty(len(values), np.int64), np.empty(len(values), np.int64)
    for index in range(len(values)):
        keys[index], order[index] = bits[index] if bits[index] >> 31 else bits[index] ^ 0x7FFFFFFF, index
    starts = np.empty(_DIGITS + 1, np.int64)
    for shift in range(0, 32, _DIGIT_BITS):
        _deal(keys, shift, order, spare, starts)
        order, spare = spare, order
    return order


@inner_kernel
def _deal(keys: np.ndarray, shift: int, order: np.ndarray, dealt: np.ndarray, starts: np.ndarray) -> None:
    """Fill `dealt` with `order`, sorted by one digit of the keys."""
    starts[:] = 0
    for index in range(len(keys)):
        starts[((keys[index] >> shift) & (_DIGITS - 1)) + 1] += 1
    for digit in range(_DIGITS):
        starts[digit + 1] += starts[digit]
    for place in range(len(order)):
        digit = (keys[np.uint64(order[place])] >> shift) & (_DIGITS - 1)
        dealt[np.uint64(starts[digit])] = order[place]
        starts[digit] += 1


@kernel
def median_of(values: np.ndarray) -> float:
    """Of float32 values, of which there must be some."""
    order = greatest_first(values)
    return (values[order[len(order) // 2]] + values[order[(len(order) - 1) // 2]]) / 2


@kernel
def halved(image: np.ndarray) -> np.ndarray:
    """The rounded mean of each square of four pixels, in under half of OpenCV's time for 16 bits."""
    half = np.empty((image.shape[0] // 2, image.shape[1] // 2), image.dtype)
    for y in range(len(half)):
        a, b, out = image[2 * y], image[2 * y + 1], half[y]
        for x in range(len(out)):
            out[x] = (np.int64(a[2 * x] + a[2 * x + 1] + b[2 * x] + b[2 * x + 1]) + 2) >> 2
    return half


@kernel
def quartered(image: np.ndarray) -> np.ndarray:
    """The rounded mean of each square of sixteen pixels."""
    quarter, sums = np.empty((len(image) // 4, image.shape[1] // 4), image.dtype), np.empty(image.shape[1], np.int32)
    for y in range(len(quarter)):
        a, b, c, d, out = image[4 * y], image[4 * y + 1], image[4 * y + 2], image[4 * y + 3], quarter[y]
        for x in range(len(sums)):
            sums[x] = a[x] + b[x] + c[x] + d[x]
        for x in range(len(out)):
            out[x] = np.int32(sums[4 * x] + sums[4 * x + 1] + sums[4 * x + 2] + sums[4 * x + 3] + 8) >> 4
    return quarter


@inner_kernel
def next_overlap(boxes: np.ndarray, start: int, end: int, box: tuple[float, float, float, float]) -> int:
    """The first of the float32 boxes, (4, n), from `start` on that meets `box`, or else `end`."""
    left, right, top, base = np.float32(box[LEFT]), np.float32(box[RIGHT]), np.float32(box[TOP]), np.float32(box[BASE])
    lefts, rights, tops, bases = boxes[LEFT, start:], boxes[RIGHT, start:], boxes[TOP, start:], boxes[BASE, start:]
    first = none = np.int32(end - start)
    for index in range(end - start):  # with no early exit, so that it vectorises
        meets = (lefts[index] < right) & (rights[index] > left) & (tops[index] < base) & (bases[index] > top)
        first = min(first, np.int32(index) if meets else none)
    return start + int(first)
