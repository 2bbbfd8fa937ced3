"""Three cameras, from rig:=."""

from pathlib import Path

from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource

from launch import LaunchDescription
from thermobs_ros.io.config import CONFIG_DIR


def generate_launch_description() -> LaunchDescription:
    rig = DeclareLaunchArgument(
        "rig", default_value=str(CONFIG_DIR / "triple_rig.yaml"), description="Cameras and mounts."
    )
    return LaunchDescription(
        [rig, IncludeLaunchDescription(PythonLaunchDescriptionSource(str(Path(__file__).with_name("graph.launch.py"))))]
    )
