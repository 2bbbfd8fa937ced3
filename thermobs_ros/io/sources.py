"""Opens any recorded input by its path."""

from pathlib import Path

from thermobs_ros.core.errors import InputError
from thermobs_ros.io.images import IMAGE_SUFFIXES, list_images, open_images, open_stack
from thermobs_ros.io.mounts import BODY_FRAME
from thermobs_ros.io.recording import DEFAULT_FPS, Recording

_BAG_SUFFIXES = (".bag", ".db3", ".mcap")


def open_recording(path: Path, fps: float | None = None, topic: str | None = None, body_frame: str = BODY_FRAME) -> Recording:
    """`fps` times input that has no times of its own, and overrides a video's. `topic` picks a bag's images."""
    if fps is not None and not 0.1 <= fps <= 1000:
        raise InputError(f"fps must be from 0.1 to 1000, not {fps:g}")
    if not path.exists():
        raise InputError(f"{path} does not exist")
    # The bag and video libraries are slow to import, so each loads only when it is needed.
    if _is_bag(path):
        from thermobs_ros.io.bags import open_bag

        return open_bag(path, topic, body_frame)
    if path.is_dir():
        return open_images(list_images(path), fps or DEFAULT_FPS)
    if path.suffix.lower() == ".npy":
        return open_stack(path, fps or DEFAULT_FPS)
    if path.suffix.lower() in IMAGE_SUFFIXES:
        return open_images([path], fps or DEFAULT_FPS)
    from thermobs_ros.io.video import open_video

    return open_video(path, fps)


def _is_bag(path: Path) -> bool:
    if path.is_dir():
        return any({".db3", ".mcap"} & set(child.suffixes) for child in path.iterdir())
    return path.suffix in _BAG_SUFFIXES
