"""A network in TensorRT 10 or 11, with pycuda. It has not run on a GPU: see docs/jetson.md."""

import hashlib
import math
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pycuda.driver as cuda
import tensorrt as trt

from thermobs_ros.core.errors import InputError
from thermobs_ros.inference.ports import Port
from thermobs_ros.io.atomic import replacing

_WORKSPACE_BYTES = 512 << 20
_LOGGER = trt.Logger(trt.Logger.WARNING)  # TensorRT keeps the first logger that it is given


class TensorRtNetwork:
    """Raises InputError if no engine is cached for this model, GPU and version, unless it `may_build` one."""

    backend = "tensorrt"

    def __init__(self, model_path: Path, port: Port, may_build: bool) -> None:
        self._port = port
        cuda.init()
        device = cuda.Device(0)
        self._gpu = device.retain_primary_context()
        self.engine_path = _engine_path(model_path, port, device)
        with self._current():
            self._runtime = trt.Runtime(_LOGGER)
            engine = (
                self._runtime.deserialize_cuda_engine(self.engine_path.read_bytes())
                if self.engine_path.exists()
                else None
            )
            if engine is None:
                if not may_build:
                    raise InputError("no engine has been built for this model, GPU and version; run `thermobs engine`")
                with replacing(self.engine_path) as scratch:
                    scratch.write_bytes(_built(model_path, port))
                engine = _checked(
                    self._runtime.deserialize_cuda_engine(self.engine_path.read_bytes()), "load its engine"
                )
            self._engine, self._stream = engine, cuda.Stream()
            self._execution = _checked(engine.create_execution_context(), "create an execution context")
            self._host_in, self._host_out = (
                cuda.pagelocked_empty(math.prod(port.largest), np.float32),
                cuda.pagelocked_empty(math.prod(port.output_shape(port.largest)), np.float32),
            )
            self._device_in, self._device_out = (
                cuda.mem_alloc(self._host_in.nbytes),
                cuda.mem_alloc(self._host_out.nbytes),
            )
            for name, memory in ((port.input, self._device_in), (port.output, self._device_out)):
                _checked(self._execution.set_tensor_address(name, int(memory)), f"bind {name}")

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        with self._current():
            return self._port.answer(self._run, inputs)

    def _run(self, batch: np.ndarray) -> np.ndarray:
        shape = self._port.output_shape(batch.shape)
        host_in, host_out = self._host_in[: batch.size], self._host_out[: math.prod(shape)]
        host_in[:] = batch.ravel()
        _checked(self._execution.set_input_shape(self._port.input, batch.shape), "set the input's shape")
        cuda.memcpy_htod_async(self._device_in, host_in, self._stream)
        _checked(self._execution.execute_async_v3(self._stream.handle), "run")
        cuda.memcpy_dtoh_async(host_out, self._device_out, self._stream)
        self._stream.synchronize()
        return np.array(host_out).reshape(shape)

    @contextmanager
    def _current(self) -> Iterator[None]:
        """pycuda's context stack is per thread, and one left pushed aborts the process at exit."""
        self._gpu.push()
        try:
            yield
        finally:
            self._gpu.pop()


def _engine_path(model_path: Path, port: Port, device: Any) -> Path:
    target = (
        trt.__version__,
        platform.machine(),
        device.name(),
        device.compute_capability(),
        port.largest[0],
        port.usual[0],
        "symmetric int8",
    )
    key = hashlib.sha256(model_path.read_bytes() + repr(target).encode()).hexdigest()[:24]
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "thermobs", f"{key}.engine")


def _built(model_path: Path, port: Port) -> bytes:
    from thermobs_ros.inference.symmetric import symmetric_graph  # only building needs the onnx package

    builder = trt.Builder(_LOGGER)
    network = builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
    parser = trt.OnnxParser(network, _LOGGER)
    graph = symmetric_graph(model_path)
    if not parser.parse(graph):
        errors = "; ".join(parser.get_error(index).desc() for index in range(parser.num_errors))
        raise InputError(f"TensorRT cannot parse the model: {errors}")
    profile, settings = builder.create_optimization_profile(), builder.create_builder_config()
    profile.set_shape(port.input, port.smallest, port.usual, port.largest)
    _checked(settings.add_optimization_profile(profile) >= 0, "accept the input's shapes")
    settings.set_memory_pool_limit(trt.MemoryPoolType.WORKSPACE, _WORKSPACE_BYTES)
    return bytes(_checked(builder.build_serialized_network(network, settings), "build an engine"))


def _checked(result: Any, action: str) -> Any:
    """TensorRT fails by returning None or False."""
    if result is None or result is False:
        raise InputError(f"TensorRT could not {action}")
    return result
