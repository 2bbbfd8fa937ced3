"""Finds the networks, and chooses what runs them: TensorRT, then ONNX Runtime on CUDA, then the CPU."""

from pathlib import Path

import numpy as np

from thermobs_ros.core.classify.params import ClassifierParams
from thermobs_ros.core.errors import InputError
from thermobs_ros.core.networks import LandingNetworks, Network, Networks
from thermobs_ros.core.params import Config
from thermobs_ros.inference.onnx_runtime import OnnxNetwork
from thermobs_ros.inference.ports import CONTEXTS, CROPS, LEVELS, PATCHES, LoadedNetwork, Port
from thermobs_ros.inference.wire_port import WINDOWS

SHIPPED_DIR = Path(__file__).parent.parent / "models"
CLASSIFIER_FILE, GATE_FILE = "resnet50_int8.onnx", "gate.onnx"
DETECTOR_FILE, VERIFIER_FILE, CONTEXT_FILE = "detector.onnx", "verifier.onnx", "context.onnx"
WIRE_FILE = "wires.onnx"
_MEAN_DISAGREEMENT, _WORST_DISAGREEMENT = 0.05, 0.3


class BestNetwork:
    """A network on the best back end that works. One that was asked for by name never falls back."""

    def __init__(self, path: Path, params: ClassifierParams, port: Port = PATCHES) -> None:
        self._path, self._port, self._is_auto = path, port, params.backend == "auto"
        self._fallback = OnnxNetwork(
            path, "cpu" if params.backend == "tensorrt" else params.backend, params.threads, port
        )
        self._current: LoadedNetwork = self._fallback
        self.tensorrt_problem = ""
        if params.backend in ("auto", "tensorrt"):
            self._try_tensorrt(may_build=not self._is_auto)

    @property
    def backend(self) -> str:
        return self._current.backend

    def build_engine(self) -> None:
        """Takes minutes. Other threads may use the network meanwhile."""
        if self._is_auto and self._current is self._fallback:
            self._try_tensorrt(may_build=True)

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        network = self._current
        try:
            return network(inputs)
        except Exception as error:  # pycuda's errors and ours
            if network is self._fallback or not self._is_auto:
                raise
            self._current, self.tensorrt_problem = self._fallback, str(error)
            return self._fallback(inputs)

    def _try_tensorrt(self, may_build: bool) -> None:
        try:
            from thermobs_ros.inference.tensorrt_engine import TensorRtNetwork

            network = TensorRtNetwork(self._path, self._port, may_build)
            check_agreement(network, self._fallback, self._port)
            self._current, self.tensorrt_problem = network, ""
        except Exception as error:  # a missing package, driver or GPU each raise their own kind
            self.tensorrt_problem = " ".join(str(error).split())
            if not self._is_auto:
                raise InputError(f"TensorRT cannot be used: {self.tensorrt_problem}") from error


def check_agreement(network: Network, reference: Network, port: Port = PATCHES) -> None:
    trial = port.trial()
    errors = np.abs(port.scores_in(network(trial)) - port.scores_in(reference(trial)))
    if not (errors.mean() <= _MEAN_DISAGREEMENT and errors.max() <= _WORST_DISAGREEMENT):
        raise InputError(f"its scores differ from ONNX Runtime's by up to {errors.max():.2f}")


def load_mast_networks(params: ClassifierParams) -> tuple[BestNetwork, OnnxNetwork]:
    """ResNet50 and its gate. The gate is too small to repay a trip to the GPU."""
    folder = _folder(params.model_dir)
    return BestNetwork(folder / CLASSIFIER_FILE, params), OnnxNetwork(folder / GATE_FILE, "cpu", 1)


def load_landing_networks(config: Config) -> tuple[BestNetwork, OnnxNetwork, OnnxNetwork]:
    """The detector, on the classifier's back end, then the verifier and the context network, as small as the gate."""
    folder = _folder(config.landing_zone.model_dir)
    return (
        BestNetwork(folder / DETECTOR_FILE, config.classifier, LEVELS),
        OnnxNetwork(folder / VERIFIER_FILE, "cpu", 1, CROPS),
        OnnxNetwork(context_path_in(config.landing_zone.model_dir), "cpu", 1, CONTEXTS),
    )


def load_wire_network(config: Config) -> OnnxNetwork | None:
    """As small as the gate. None if wires are switched off."""
    return OnnxNetwork(_folder(config.wires.model_dir) / WIRE_FILE, "cpu", 1, WINDOWS) if config.wires.enabled else None


def load_networks(config: Config) -> Networks:
    zone = LandingNetworks(*load_landing_networks(config)) if config.landing_zone.enabled else None
    return Networks(*load_mast_networks(config.classifier), zone, load_wire_network(config))


def _folder(model_dir: str) -> Path:
    return Path(model_dir).expanduser() if model_dir else SHIPPED_DIR


def context_path_in(model_dir: str) -> Path:
    """A folder without a context network uses the shipped one, which suits any detector."""
    path = _folder(model_dir) / CONTEXT_FILE
    return path if path.exists() else SHIPPED_DIR / CONTEXT_FILE
