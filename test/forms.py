"""The short flight in the forms that cameras record, and the check that a form is read as its clean one."""

import struct
from functools import cache

import av
import cv2
import numpy as np
from flights import azimuths, frames_of, replay

from thermobs_ros.core.ingest.params import IngestParams
from thermobs_ros.core.ingest.picture import PictureReader
from thermobs_ros.core.status import Status

SETTLED_FRAMES, PIXEL_DEG = 15, 40 / 320


@cache
def grey_frames():
    """As a camera's gain control gives them."""
    low, high = np.quantile(frames_of()[0], [0.001, 0.9995])
    frames = np.clip(30 + (frames_of() - low) * (185 / (high - low)), 0, 255).astype(np.uint8)
    frames.flags.writeable = False
    return frames


@cache
def clean_reports():
    return replay(frames_of())


def assert_reads_as_clean(reports):
    """The same two obstacles in each of the last frames, and no other on the way."""
    pairs = list(zip(reports, clean_reports(), strict=True))[-SETTLED_FRAMES:]
    assert {(report.status, len(report.obstacles)) for pair in pairs for report in pair} == {(Status.OK, 2)}
    errors_deg = np.abs([np.subtract(azimuths(report), azimuths(clean)) for report, clean in pairs])
    assert np.median(errors_deg) < 0.1
    assert errors_deg.max() < 2 * PIXEL_DEG  # between searches, each of the two is carried to within a pixel
    elevations = [[sorted(one.elevation_rad for one in report.obstacles) for report in pair] for pair in pairs]
    assert np.degrees(np.abs(np.diff(elevations, axis=1))).max() < 0.6
    assert len({one.id for report in reports for one in report.obstacles}) == 2


def pictures_of(frames, fps=30, **settings):
    reader = PictureReader(IngestParams(**settings))
    return [reader.step(pixels, index / fps) for index, pixels in enumerate(frames)]


def write_video(path, frames, codec="libx264", crf=20, **container_options):
    """With subsampled chroma and a key frame every 12."""
    with av.open(str(path), "w", container_options=container_options) as video:
        h264 = {"g": "12", "crf": str(crf), "preset": "veryfast", "x264-params": "cpu-independent=1"}
        options = h264 if codec == "libx264" else {"qmax": "3"}
        stream = video.add_stream(codec, 30, options)
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        stream.codec_context.thread_count = 1
        for pixels in frames:
            colours = pixels if pixels.ndim == 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR)
            video.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(colours), format="bgr24")))
        video.mux(stream.encode())
    return path


def compressed(frames, folder, crf=20):
    from thermobs_ros.io.sources import open_recording

    return [shot.pixels for shot in open_recording(write_video(folder / "in.mkv", list(frames), crf=crf)).shots]


def flir_frame(counts, stamp_s=0.0, order="<", encode=None):
    """An FFF frame: a header, a directory of two records, the camera's record and the raw one."""
    size = struct.pack(order + "3H", 2, counts.shape[1], len(counts))
    camera = bytearray(size.ljust(0x470, b"\0"))
    struct.pack_into(order + "2I", camera, 0x384, 1_600_000_000 + int(stamp_s), round(stamp_s % 1 * 1000))
    raw = size.ljust(32, b"\0") + (encode(counts) if encode else counts.astype(order + "u2").tobytes())
    header = (b"FFF\0" + bytes(16) + struct.pack(order + "3I", 100, 64, 2)).ljust(64, b"\0")
    entries = [(32, 128, len(camera)), (1, 128 + len(camera), len(raw))]
    return header + b"".join(struct.pack(order + "H10xII12x", *entry) for entry in entries) + camera + raw


def jpeg_with(preview, marker, chunks):
    data = cv2.imencode(".jpg", preview)[1].tobytes()
    return data[:2] + b"".join(struct.pack(">BBH", 255, marker, len(one) + 2) + one for one in chunks) + data[2:]


def in_chunks(data, size=60_000):
    return [data[start : start + size] for start in range(0, len(data), size)]
