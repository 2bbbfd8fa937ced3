"""Finds the two networks, and chooses what runs them: TensorRT, then ONNX Runtime on CUDA, then the CPU."""

from pathlib import Path

import numpy as np

from thermobs_ros.core.errors import InputError
from thermobs_ros.core.params import ClassifierParams
from thermobs_ros.core.variants import PATCH_PX, gamma_variants
from thermobs_ros.inference.batches import PatchNetwork
from thermobs_ros.inference.onnx_runtime import OnnxNetwork

SHIPPED_DIR = Path(__file__).parent.parent / "models"
CLASSIFIER_FILE, GATE_FILE = "resnet50_int8.onnx", "gate.onnx"
_MEAN_DISAGREEMENT, _WORST_DISAGREEMENT = 0.05, 0.3


class BestNetwork:
    """ResNet50 on the best back end that works. One that was asked for by name never falls back."""

    def __init__(self, path: Path, params: ClassifierParams) -> None:
        self._path, self._is_auto = path, params.backend == "auto"
        self._fallback = OnnxNetwork(path, "cpu" if params.backend == "tensorrt" else params.backend, params.threads)
        self._current: PatchNetwork = self._fallback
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

    def __call__(self, variants: np.ndarray) -> np.ndarray:
        network = self._current
        try:
            return network(variants)
        except Exception as error:  # pycuda's errors and ours
            if network is self._fallback or not self._is_auto:
                raise
            self._current, self.tensorrt_problem = self._fallback, str(error)
            return self._fallback(variants)

    def _try_tensorrt(self, may_build: bool) -> None:
        try:
            from thermobs_ros.inference.tensorrt_engine import TensorRtNetwork

            network = TensorRtNetwork(self._path, may_build)
            check_agreement(network, self._fallback)
            self._current, self.tensorrt_problem = network, ""
        except Exception as error:  # a missing package, driver or GPU each raise their own kind
            self.tensorrt_problem = " ".join(str(error).split())
            if not self._is_auto:
                raise InputError(f"TensorRT cannot be used: {self.tensorrt_problem}") from error


def check_agreement(network: PatchNetwork, reference: PatchNetwork) -> None:
    """On noise, and on poles from faint to plain."""
    levels = np.random.default_rng(0).normal(80, 12, (20, PATCH_PX, PATCH_PX))
    levels[8:, 12:52, 31:33] += np.linspace(40, 160, 12)[:, None, None]
    variants = gamma_variants(np.clip(levels, 0, 255).astype(np.uint8))
    errors = np.abs(network(variants) - reference(variants))
    if not (errors.mean() <= _MEAN_DISAGREEMENT and errors.max() <= _WORST_DISAGREEMENT):
        raise InputError(f"its scores differ from ONNX Runtime's by up to {errors.max():.2f}")


def load_networks(params: ClassifierParams) -> tuple[BestNetwork, OnnxNetwork]:
    """ResNet50 and its gate. The gate is too small to repay a trip to the GPU."""
    folder = Path(params.model_dir).expanduser() if params.model_dir else SHIPPED_DIR
    return BestNetwork(folder / CLASSIFIER_FILE, params), OnnxNetwork(folder / GATE_FILE, "cpu", 1)
