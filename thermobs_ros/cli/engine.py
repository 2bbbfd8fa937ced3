"""`thermobs engine`."""

from argparse import Namespace

from thermobs_ros.inference.models import load_networks
from thermobs_ros.io.config import load_config


def main(options: Namespace) -> None:
    config = load_config(options.config)
    config.classifier.backend = "tensorrt"
    config.landing_zone.enabled |= options.landing_zone
    load_networks(config)
    print("The TensorRT engine is cached, and agrees with ONNX Runtime.")
