"""Video files, through FFmpeg, at 8 or 16 bits."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from thermobs_ros.core.errors import InputError
from thermobs_ros.io.recording import DEFAULT_FPS, Recording, Shot

_GREY_CHROMA = 3
# Before PyAV 19, which Python 3.10 cannot have, a title that is not UTF-8 would stop a file from opening.
_LENIENT = {"metadata_errors": "replace"} if int(av.__version__.partition(".")[0]) < 19 else {}


def open_video(path: Path, fps: float | None) -> Recording:
    """`fps` overrides the file's own timing."""
    try:
        # Files only: FFmpeg would take some names, and playlists, for network addresses.
        container = av.open(f"file:{path}", options={"protocol_whitelist": "file"}, **_LENIENT)
    except av.FFmpegError as error:
        raise InputError(f"{path} is not a readable video, image, .npy stack or bag: {error.strerror}") from error
    if not container.streams.video:
        raise InputError(f"{path} holds no video")
    stream = container.streams.video[0]
    stream.codec_context.thread_count = 1
    rate = fps or float(stream.average_rate or stream.guessed_rate or DEFAULT_FPS)
    return Recording(_shots(container, rate, use_file_times=fps is None), stream.frames or None, rate)


def _shots(container: av.container.InputContainer, fps: float, use_file_times: bool) -> Iterator[Shot]:
    stamp_s = -1 / fps
    with container:
        for frame in _frames(container):
            stamp_s += 1 / fps
            if isinstance(frame, InputError):
                yield Shot(round(stamp_s * 1e9), frame)
                continue
            if use_file_times and frame.time is not None:
                stamp_s = frame.time
            yield Shot(round(stamp_s * 1e9), _pixels(frame))


def _frames(container: av.container.InputContainer) -> Iterator[av.VideoFrame | InputError]:
    try:
        for packet in container.demux(container.streams.video[0]):
            try:
                yield from packet.decode()
            except av.FFmpegError as error:
                yield InputError(f"damaged video frame: {error.strerror}")
    except av.FFmpegError as error:
        yield InputError(f"the video is cut short: {error.strerror}")


def _pixels(frame: av.VideoFrame) -> np.ndarray:
    if frame.format.components[0].bits > 8:
        return frame.to_ndarray(format="gray16le")
    if frame.format.name in ("gray", "yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuv444p", "yuvj444p"):
        luma, *chroma = (
            np.frombuffer(p, np.uint8).reshape(-1, p.line_size)[: p.height, : p.width] for p in frame.planes
        )
        if all(np.abs(plane[::8, ::8] - 128.0).mean() < _GREY_CHROMA for plane in chroma):
            return luma  # a colour conversion would cost more than the whole pipeline
    return frame.to_ndarray(format="rgb24")


class VideoWriter:
    """H.264 from BGR pictures. Frames of another size are scaled to that of the first."""

    def __init__(self, path: Path, fps: float) -> None:
        self._container = av.open(f"file:{path}", "w")
        self._stream = self._container.add_stream(
            "libx264", Fraction(fps).limit_denominator(1001), {"preset": "ultrafast", "crf": "23"}
        )
        self._stream.codec_context.thread_count = 1
        self._is_started = False

    def write(self, picture: np.ndarray) -> None:
        if not self._is_started:
            codec = self._stream.codec_context
            codec.height, codec.width = (side + side % 2 for side in picture.shape[:2])
            self._is_started = True
        self._container.mux(self._stream.encode(av.VideoFrame.from_ndarray(picture, format="bgr24")))

    def close(self) -> None:
        if self._is_started:
            self._container.mux(self._stream.encode())
        self._container.close()
