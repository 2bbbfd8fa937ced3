"""A patch network in ONNX Runtime, on CUDA or the CPU."""

from pathlib import Path

import numpy as np
import onnxruntime

from thermobs_ros.core.errors import InputError
from thermobs_ros.inference.batches import INPUT_NAME, PATCH_SHAPE, scores_in_batches

_CUDA, _CPU = "CUDAExecutionProvider", "CPUExecutionProvider"


class OnnxNetwork:
    def __init__(self, path: Path, backend: str, threads: int) -> None:
        if not path.is_file():
            raise InputError(f"the model {path} does not exist")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.log_severity_level = 4  # failures come back as exceptions
        use_cuda = backend != "cpu" and _CUDA in onnxruntime.get_available_providers()
        try:
            self._session = onnxruntime.InferenceSession(str(path), options, [_CUDA, _CPU] if use_cuda else [_CPU])
            self._session.disable_fallback()
            is_patch_network = self(np.zeros((2, *PATCH_SHAPE), np.float32)).shape == (2,)
        except Exception as error:  # ONNX Runtime's errors share no other base
            raise InputError(f"the model {path} cannot be used: {str(error).splitlines()[0]}") from error
        if not is_patch_network:
            raise InputError(f"the model {path} does not give one score for each patch")
        # A provider that fails to load only warns, so ask the session what it really runs on.
        self.backend = "cuda" if _CUDA in self._session.get_providers() else "cpu"
        if backend not in ("auto", self.backend):
            raise InputError(
                f"classifier.backend is '{backend}', but ONNX Runtime cannot load it; install onnxruntime-gpu"
            )

    def __call__(self, variants: np.ndarray) -> np.ndarray:
        return scores_in_batches(lambda batch: self._session.run(None, {INPUT_NAME: batch})[0], variants)
