"""Listens to cameras for a few seconds as their ingest nodes would, for `thermobs doctor`."""

import time
from collections.abc import Sequence
from typing import Any

import rclpy
from rclpy.exceptions import NameValidationException
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo

from thermobs_ros.core.errors import InputError
from thermobs_ros.core.geometry.odometry import OdometrySample
from thermobs_ros.io.image_messages import camera_info_topic, camera_topics, pixels_of, stamp_ns_of
from thermobs_ros.io.recording import Shot
from thermobs_ros.io.rig import Feed
from thermobs_ros.io.sample import MOST_SHOTS, Driver, Sample
from thermobs_ros.nodes.stages.companions import Companions, LiveTopics, now_ns
from thermobs_ros.nodes.stages.driver import DriverSubscription, image_topics
from thermobs_ros.nodes.stages.odometry import odometry_topics
from thermobs_ros.nodes.tools.spinning import spin_for

_DISCOVERY_S, _SLOW_DISCOVERY_S = 2.0, 4.0
_HEAD_START_S = 0.5  # for TF, camera_info and odometry, so that the first frames have them


class _Probe:
    def __init__(self, node: Node, feed: Feed, topics: LiveTopics) -> None:
        self._node, self._driver = node, Driver()
        self._sample = Sample(str(topics.image), feed.camera, driver=self._driver)
        self._odometry: list[OdometrySample] = []
        self.companions = Companions(node, feed.camera, topics, self._odometry.append)
        self.images = DriverSubscription(node, self._sample.input, self._on_image)
        if feed.camera.has_lens:
            self.companions.subscribe_camera_info()
        node.create_subscription(
            CameraInfo, camera_info_topic(self._sample.input), self._on_info, qos_profile_sensor_data
        )

    def _on_info(self, message: CameraInfo) -> None:
        self._driver.info_stamps_ns.add(stamp_ns_of(message))

    def _on_image(self, message: Any) -> None:
        driver, stamp_ns = self._driver, stamp_ns_of(message) or now_ns(self._node)
        driver.encoding, driver.is_stamped = getattr(message, "encoding", "compressed"), bool(stamp_ns_of(message))
        driver.stamps_ns.append(stamp_ns)
        if len(self._sample.shots) < MOST_SHOTS:
            arrival = self.companions.arrival_of(message.header.frame_id, stamp_ns)
            self._sample.shots.append(Shot(stamp_ns, pixels_of(message), self._odometry.copy(), arrival))
        self._odometry.clear()

    def finished(self) -> Sample:
        sample, companions = self._sample, self.companions
        self._driver.reliability, self._driver.publishers = (
            self.images.reliability,
            self._node.count_publishers(sample.input),
        )
        sample.camera, sample.own_calibration = companions.camera, companions.calibration
        sample.info_problem, sample.odometry_problem = companions.info_problem, companions.odometry_problem
        sample.problem = "" if sample.shots else self.images.why_silent()
        return sample


def listen(feeds: Sequence[Feed], odometry_topic: str | None, body_frame: str, seconds: float) -> list[Sample]:
    """A topic that is not named is taken to be the only one of its kind."""
    context = rclpy.Context()
    context.init(args=[])
    node, executor = rclpy.create_node("thermobs_doctor", context=context), SingleThreadedExecutor(context=context)
    executor.add_node(node)
    try:
        time.sleep(_DISCOVERY_S)
        if not image_topics(node):  # a busy machine finds its publishers late
            time.sleep(_SLOW_DISCOVERY_S)
        found = [one for one in odometry_topics(node) if "/fmu/in/" not in one]
        odometry_topic = odometry_topic or (found[0] if len(found) == 1 else "none")
        odometry = None if odometry_topic == "none" else node.resolve_topic_name(odometry_topic)
        probes = [_Probe(node, one, LiveTopics(_image_topic(node, one), odometry, None, body_frame)) for one in feeds]
        for probe in probes:
            probe.companions.poll()
        spin_for(executor, _HEAD_START_S)
        for probe in probes:
            probe.images.poll()
        spin_for(executor, seconds)
        return [probe.finished() for probe in probes]
    except NameValidationException as error:
        raise InputError(" ".join(str(error).replace("^", "").split())) from error
    finally:
        executor.shutdown()
        node.destroy_node()
        context.try_shutdown()


def _image_topic(node: Node, feed: Feed) -> str:
    found = [feed.image_topic] if feed.image_topic else camera_topics(image_topics(node))
    if not found:
        raise InputError("nobody publishes images; start the driver, with the same ROS_DOMAIN_ID")
    if len(found) > 1:
        raise InputError(f"choose with --topic from: {', '.join(found)}")
    return str(node.resolve_topic_name(found[0]))
