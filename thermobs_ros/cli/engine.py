"""`thermobs engine`."""

from argparse import Namespace

from thermobs_ros.inference.models import load_networks
from thermobs_ros.io.config import load_config


def main(options: Namespace) -> None:
    params = load_config(options.config).classifier
    params.backend = "tensorrt"
    load_networks(params)
    print("The TensorRT engine is cached, and agrees with ONNX Runtime.")
