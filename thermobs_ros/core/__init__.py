"""The pipeline stages: arrays and dataclasses in and out, with no ROS, files or clock."""
