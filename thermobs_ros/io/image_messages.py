"""Pixels from Image and CompressedImage messages, whether rclpy or a bag reader made them."""

from collections.abc import Collection
from typing import Any

import numpy as np

from thermobs_ros.core.errors import InputError
from thermobs_ros.core.ingest.decode import decompress_image, unpack_image


def pixels_of(message: Any) -> np.ndarray | InputError:
    try:
        if not hasattr(message, "format"):
            shape = (message.height, message.width)
            return unpack_image(
                memoryview(message.data), message.encoding, shape, message.step, bool(message.is_bigendian)
            )
        if "compressedDepth" in message.format:
            raise InputError("compressedDepth holds depth, not thermal images")
        return decompress_image(memoryview(message.data))
    except InputError as error:
        return error


def stamp_ns_of(message: Any) -> int:
    return int(message.header.stamp.sec) * 1_000_000_000 + int(message.header.stamp.nanosec)


def raw_topic(image_topic: str) -> str:
    """Without the ending that image_transport gives to its other forms."""
    return image_topic.removesuffix("/compressedDepth").removesuffix("/compressed")


def camera_topics(image_topics: Collection[str]) -> list[str]:
    """One topic for each camera: the raw one where that exists. compressedDepth never holds thermal images."""
    usable = [topic for topic in image_topics if not topic.endswith("/compressedDepth")]
    return [topic for topic in usable if raw_topic(topic) == topic or raw_topic(topic) not in usable] or [*image_topics]


def camera_info_topic(image_topic: str) -> str:
    """`/a/image_raw` and `/a/image_raw/compressed` both pair with `/a/camera_info`."""
    namespace, slash, _ = raw_topic(image_topic).rpartition("/")
    return f"{namespace}{slash}camera_info"


def is_rectified(image_topic: str) -> bool:
    """As image_proc names it. Such a picture follows camera_info's P, with no distortion."""
    return raw_topic(image_topic).rpartition("/")[2] in ("image_rect", "image_rect_color")
