"""A classifier in place of thermobs's own: a line is a mast if it is strong, and stands out along most of its crop.

ros2 launch thermobs_ros mono.launch.py image_topic:=/flir_boson/image_raw hfov:=50 own_classifier:=true
python own_classifier.py --ros-args -r __ns:=/front
"""

import signal

import numpy as np
import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from thermobs_ros.msg import Track, TrackArray, Verdict, VerdictArray

LEAST_STRENGTH = 8.0
LEAST_SCORE = 0.75


def judge(track: Track) -> Verdict:
    rows = np.reshape(track.crop, (Track.CROP_SIDE, Track.CROP_SIDE))[16:48].astype(float)
    centre, left, right = (rows[:, start : start + 2].mean(axis=1) for start in (31, 23, 39))
    score = float(np.mean((centre - left) * (centre - right) > 0))  # brighter than both flanks, or darker
    return Verdict(id=track.id, score=score, hit=score >= LEAST_SCORE and track.candidate.strength >= LEAST_STRENGTH)


def main() -> None:
    # A KeyboardInterrupt that lands while rclpy takes a message becomes a RuntimeError, so signals only end the loop.
    stops: list[int] = []
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda number, _: stops.append(number))
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node("own_classifier")
    publisher = node.create_publisher(VerdictArray, "verdicts", 10)

    def on_tracks(message: TrackArray) -> None:
        if message.wants_verdicts:
            verdicts = [judge(track) for track in message.tracks if len(track.crop)]
            publisher.publish(VerdictArray(header=message.header, verdicts=verdicts))

    node.create_subscription(TrackArray, "tracks", on_tracks, 10)
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    while not stops:
        executor.spin_once(timeout_sec=0.1)
    rclpy.shutdown()


if __name__ == "__main__":
    main()
