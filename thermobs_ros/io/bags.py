"""ROS 1 and ROS 2 bags, read without ROS."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from rosbags.highlevel import AnyReader
from rosbags.interfaces import Connection
from rosbags.typesys import Stores, get_typestore

from thermobs_ros.core.calibration import Calibration
from thermobs_ros.core.errors import InputError
from thermobs_ros.io.calibration_files import from_camera_info
from thermobs_ros.io.image_messages import camera_info_topic, pixels_of, stamp_ns_of
from thermobs_ros.io.mounts import MountTree
from thermobs_ros.io.recording import DEFAULT_FPS, Recording, Shot

_IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
_MAX_TF_MESSAGES = 1000


def open_bag(path: Path, topic: str | None, body_frame: str) -> Recording:
    # A damaged bag can fail anywhere in the reader, SQLite or a decompressor, and their errors share no base.
    try:
        reader = AnyReader([path], default_typestore=get_typestore(Stores.ROS2_HUMBLE))  # Humble stores no types
        reader.open()
    except Exception as error:
        raise InputError(f"{path} is not a readable bag: {' '.join(str(error).split())}") from error
    topic = _image_topic(reader, path, topic)
    images = [one for one in reader.connections if one.topic == topic]
    count, duration_s = sum(one.msgcount for one in images), reader.duration * 1e-9
    fps = min(max((count - 1) / duration_s, 1), 240) if count > 1 and duration_s > 0 else DEFAULT_FPS
    return Recording(_shots(reader, images), count, fps, _calibration(reader, topic), _mount(reader, images, body_frame))


def _image_topic(reader: AnyReader, path: Path, wanted: str | None) -> str:
    topics = sorted({one.topic for one in reader.connections if one.msgtype in _IMAGE_TYPES and one.msgcount})
    if not topics:
        others = ", ".join(sorted({f"{one.topic} ({one.msgtype})" for one in reader.connections}))
        raise InputError(f"{path} has no images; its topics are: {others or 'none'}")
    if wanted:
        fitting = [topic for topic in topics if topic.lstrip("/") == wanted.lstrip("/")]
    else:
        fitting = [topic for topic in topics if topic.removesuffix("/compressed") not in set(topics) - {topic}]
    if len(fitting) != 1:
        problem = f"has no images on {wanted}" if wanted else "has several image topics"
        raise InputError(f"{path} {problem}; choose with --topic (image_topic:= in a launch) from: {', '.join(topics)}")
    return fitting[0]


def _calibration(reader: AnyReader, image_topic: str) -> Calibration | InputError | None:
    infos = [one for one in reader.connections if one.msgtype == "sensor_msgs/msg/CameraInfo"]
    beside = [one for one in infos if one.topic == camera_info_topic(image_topic)]
    has_one_camera = len({one.topic.removesuffix("/compressed") for one in reader.connections if one.msgtype in _IMAGE_TYPES}) == 1
    chosen = beside or (infos if has_one_camera and len({one.topic for one in infos}) == 1 else [])
    try:
        for connection, _, data in reader.messages(chosen) if chosen else ():
            return from_camera_info(reader.deserialize(data, connection.msgtype))
    except Exception as error:
        return InputError(f"the camera_info in the bag cannot be used: {error}")
    return None


def _mount(reader: AnyReader, images: list[Connection], body_frame: str) -> tuple[float, ...] | None:
    static = [one for one in reader.connections if one.topic.endswith("/tf_static")]
    tree = MountTree()
    with suppress(Exception):  # damage is reported when the frames reach it
        for connection, _, data in islice(reader.messages(static), _MAX_TF_MESSAGES) if static else ():
            tree.add(reader.deserialize(data, connection.msgtype))
    with suppress(Exception):
        for connection, _, data in reader.messages(images) if static else ():
            return tree.mount_rad(reader.deserialize(data, connection.msgtype).header.frame_id, body_frame)
    return None


def _shots(reader: AnyReader, images: list[Connection]) -> Iterator[Shot]:
    stamp_ns = 0
    try:
        for connection, received_ns, data in reader.messages(images):
            try:
                message = reader.deserialize(data, connection.msgtype)
            except Exception as error:
                yield Shot(stamp_ns, InputError(f"damaged message: {error}"))
                continue
            stamp_ns = stamp_ns_of(message) or received_ns
            yield Shot(stamp_ns, pixels_of(message))
    except Exception as error:
        yield Shot(stamp_ns, InputError(f"the bag is cut short or damaged: {error}"))
    finally:
        reader.close()
