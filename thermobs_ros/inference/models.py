"""Finds and loads the two networks."""

from pathlib import Path

from thermobs_ros.core.params import ClassifierParams
from thermobs_ros.inference.onnx_runtime import OnnxNetwork

SHIPPED_DIR = Path(__file__).parent.parent / "models"
CLASSIFIER_FILE, GATE_FILE = "resnet50_int8.onnx", "gate.onnx"


def load_networks(params: ClassifierParams) -> tuple[OnnxNetwork, OnnxNetwork]:
    """ResNet50 and its gate. The gate is too small to repay a trip to the GPU."""
    folder = Path(params.model_dir).expanduser() if params.model_dir else SHIPPED_DIR
    return OnnxNetwork(folder / CLASSIFIER_FILE, params.backend, params.threads), OnnxNetwork(folder / GATE_FILE, "cpu", 1)
