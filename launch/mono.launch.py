"""One camera, from image_topic:= or source:=."""

from pathlib import Path

from launch.actions import IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource

from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [IncludeLaunchDescription(PythonLaunchDescriptionSource(str(Path(__file__).with_name("graph.launch.py"))))]
    )
