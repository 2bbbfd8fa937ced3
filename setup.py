"""The ROS-free install, for pip. colcon builds from CMakeLists.txt instead."""

from setuptools import find_namespace_packages, setup

setup(
    packages=[*find_namespace_packages(include=["thermobs_ros*"], exclude=["*.__pycache__"]), "thermobs_ros.config"],
    package_dir={"thermobs_ros.config": "config"},
    package_data={"thermobs_ros.config": ["*.yaml", "*.xml", "*.rviz"], "thermobs_ros.models": ["*.onnx", "*.json"]},
)
