"""Turns pixels as cameras send them into the uint16 counts that the stages work on."""

import math

import cv2
import numpy as np

from thermobs_ros.core.arrays import plain, read_only
from thermobs_ros.core.errors import InputError
from thermobs_ros.core.ingest.colour import ColourReader, brightness
from thermobs_ros.core.ingest.layouts import holds_counts, telemetry_is_above, telemetry_rows, unwrapped
from thermobs_ros.core.kernel import inner_kernel, kernel

MIN_SIDE_PX = 32
MAX_SIDE_PX = 4096
EIGHT_BIT_STEP = 64  # 8-bit video fills 14 bits, which leaves room for fractions of a grey level
_FLOAT_SPAN_COUNTS = 20000

_ENCODINGS = {
    "mono8": ("u1", 1),
    "8UC1": ("u1", 1),
    "mono16": ("u2", 1),
    "16UC1": ("u2", 1),
    "16SC1": ("i2", 1),
    "32FC1": ("f4", 1),
    "64FC1": ("f8", 1),
    "8UC3": ("u1", 3),
    **dict.fromkeys(("rgb8", "bgr8"), ("u1", 3)),
    **dict.fromkeys(("rgba8", "bgra8"), ("u1", 4)),
    **dict.fromkeys(("rgb16", "bgr16"), ("u2", 3)),
    **dict.fromkeys(("yuv422", "uyvy", "yuv422_yuy2", "yuyv"), ("u1", 2)),
}


def unpack_image(
    data: bytes | memoryview, encoding: str, shape: tuple[int, int], step: int, is_bigendian: bool
) -> np.ndarray:
    """The pixels in a sensor_msgs/Image: grey, BGR or YUYV. cv_bridge builds differ on padded rows and on 16UC1."""
    if encoding not in _ENCODINGS:
        raise InputError(f"encoding '{encoding}' is not supported; set the driver to mono16 or mono8")
    code, channels = _ENCODINGS[encoding]
    sample = np.dtype((">" if is_bigendian else "<") + code)
    rows, columns = shape
    check_size(rows, columns)
    if step < columns * channels * sample.itemsize or len(data) < rows * step:
        raise InputError(f"{len(data)} bytes at {step} a row do not hold a {columns}x{rows} {encoding} image")
    strides = (step, channels * sample.itemsize, sample.itemsize)
    pixels: np.ndarray = np.ndarray((rows, columns, channels), sample, data, strides=strides)
    if encoding in ("yuv422", "uyvy") and not holds_counts(pixels[..., ::-1]):
        return pixels[..., ::-1]
    if encoding in ("rgb8", "rgba8"):
        return cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    return pixels[..., 2::-1] if encoding == "rgb16" else pixels


def decompress_image(data: bytes | memoryview) -> np.ndarray:
    """The pixels of a PNG, JPEG or TIFF file or CompressedImage, at their own bit depth."""
    try:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    except cv2.error:  # empty, or larger than OpenCV allows
        pixels = None
    if pixels is None:
        raise InputError("not a readable PNG, JPEG or TIFF image")
    return pixels


def to_counts(pixels: np.ndarray) -> np.ndarray:
    """A new uint16 image from one picture by itself. Telemetry is overwritten, so pixels stay where they were."""
    check_image(pixels)
    counts = counts_of(grey_of(unwrapped(pixels)[0], ColourReader())).copy()
    if rows := telemetry_rows(counts):
        end = counts if telemetry_is_above(counts) else counts[::-1]
        end[:rows] = end[rows]
    return counts


def grey_of(pixels: np.ndarray, colours: ColourReader | None) -> np.ndarray:
    """One channel from grey or BGR pixels. With no reader of colours, it is their brightness."""
    if pixels.ndim == 2:
        return pixels
    if pixels.shape[2] < 3:
        return pixels[..., 0]
    if pixels.dtype != np.uint8:
        sample = pixels[::16, ::16, :3].astype(np.float32)
        if not np.mean(np.ptp(sample, axis=2) > 0.05 * sample.max()) > 0.3:
            return pixels[..., 1]  # grey keeps its depth
        pixels = cv2.convertScaleAbs(pixels.astype(np.float32), alpha=255 / float(pixels.max()))
    if pixels.shape[2] == 4:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_BGRA2BGR)
    return colours.step(pixels) if colours else brightness(pixels)


def counts_of(grey: np.ndarray) -> np.ndarray:
    """A uint16 image from one channel of any numeric type. It is `grey` itself if that will do."""
    if grey.dtype == np.uint8:
        return _widened(read_only(grey))
    if grey.dtype.kind == "u" and grey.dtype.itemsize == 2:
        return plain(grey.astype(np.uint16, copy=False))
    return _rescaled(grey.astype(np.float64))


@kernel
def _widened(levels: np.ndarray) -> np.ndarray:
    counts = np.empty(levels.shape, np.uint16)
    for y in range(len(levels)):
        row, out = levels[y], counts[y]
        for x in range(len(row)):
            out[x] = row[x] * EIGHT_BIT_STEP
    return counts


def to_levels(pixels: np.ndarray | InputError) -> np.ndarray:
    """Counts divided by their quantum, so grey levels for 8-bit video. Raises for a frame that could not be read."""
    if isinstance(pixels, InputError):
        raise pixels
    counts = to_counts(pixels)
    return counts // int(quantum_of(counts))


def quantum_of(counts: np.ndarray) -> float:
    """The smallest step between levels, such as 4 for 14 bits aligned high."""
    return float(min(max(_common_step(read_only(counts)), 1), 257))


@inner_kernel
def _common_step(counts: np.ndarray) -> int:
    step = 0
    for y in range(0, len(counts), max(len(counts) // 16, 1)):
        for x in range(0, counts.shape[1], max(counts.shape[1] // 24, 1)):
            step = math.gcd(step, np.int64(counts[y, x]) - np.int64(counts[0, 0]))
            if step == 1:
                return 1
    return step


def check_size(rows: int, columns: int) -> None:
    if min(rows, columns) < MIN_SIDE_PX or max(rows, columns) > MAX_SIDE_PX:
        raise InputError(f"a {columns}x{rows} frame is outside the limits of {MIN_SIDE_PX} to {MAX_SIDE_PX} px a side")


def check_image(pixels: np.ndarray) -> None:
    if pixels.ndim not in (2, 3) or pixels.dtype.kind not in "uif":
        raise InputError(f"an array of shape {pixels.shape} and type {pixels.dtype} is not an image")
    check_size(*pixels.shape[:2])
    if pixels.ndim == 3 and not 1 <= pixels.shape[2] <= 4:
        raise InputError(f"an image cannot have {pixels.shape[2]} channels")


def _rescaled(values: np.ndarray) -> np.ndarray:
    """Temperatures, or integers of another type. No stage depends on gain or offset, so each frame gets its own."""
    is_known = np.abs(values) < 1e30
    sample = values[::4, ::4][is_known[::4, ::4]]
    if not len(sample):
        raise InputError("the frame holds no finite values")
    low, middle, high = np.quantile(sample, [0.001, 0.5, 0.999])
    span = (high - low) or np.ptp(values[is_known]) or 1.0
    gain = _FLOAT_SPAN_COUNTS / span
    if gain > 1 and np.array_equal(sample, np.rint(sample)):
        gain = float(min(int(gain), EIGHT_BIT_STEP))  # whole counts keep a quantum that can be seen
    scaled = (np.where(is_known, values, middle) - low) * gain + _FLOAT_SPAN_COUNTS
    return np.rint(np.clip(scaled, 0, 65534)).astype(np.uint16, order="C")
