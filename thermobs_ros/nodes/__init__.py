"""ROS 2 shells around the stages in `core`."""
