"""Live cameras with no ROS driver: V4L2 devices and GStreamer pipelines, through OpenCV."""

import time
from collections.abc import Iterator

import cv2
import numpy as np

from thermobs_ros.core.errors import InputError

_RETRY_S = 0.5
_READ_TIMEOUT_MS = 2000
_Y16 = cv2.VideoWriter.fourcc(*"Y16 ")


def is_device(source: str) -> bool:
    return source.startswith(("/dev/video", "/dev/v4l/")) or _is_pipeline(source)


def _is_pipeline(source: str) -> bool:
    return " ! " in source


def check_device(source: str) -> None:
    """Raise for what no retry can cure. A missing device may yet be plugged in."""
    if _is_pipeline(source) and not cv2.videoio_registry.hasBackend(cv2.CAP_GSTREAMER):
        raise InputError("this OpenCV has no GStreamer; use the system's python3-opencv in place of the one from pip")


def capture(source: str) -> Iterator[np.ndarray | InputError]:
    """Frames without end. While the camera is away it yields the reason, twice a second, and reconnects."""
    while True:
        camera = _opened(source)
        problem = (
            f"{source} sends no frames"
            if camera.isOpened()
            else f"cannot open {source}; is it plugged in, free and readable?"
        )
        try:
            while (frame := camera.read())[0]:
                yield frame[1]
        finally:
            camera.release()
        yield InputError(problem)
        time.sleep(_RETRY_S)


def _opened(source: str) -> cv2.VideoCapture:
    if _is_pipeline(source):
        pipeline = source if "appsink" in source else f"{source} ! appsink max-buffers=2 drop=true"
        return cv2.VideoCapture(pipeline, cv2.CAP_GSTREAMER, [cv2.CAP_PROP_READ_TIMEOUT_MSEC, _READ_TIMEOUT_MS])
    camera = cv2.VideoCapture(source, cv2.CAP_V4L2)
    if camera.isOpened() and camera.set(cv2.CAP_PROP_FOURCC, _Y16) and camera.get(cv2.CAP_PROP_FOURCC) == _Y16:
        camera.set(cv2.CAP_PROP_CONVERT_RGB, 0)  # or OpenCV would cut the counts down to 8 bits
    return camera
