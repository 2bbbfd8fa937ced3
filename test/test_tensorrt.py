"""TensorRT needs a GPU. Without one, these check the graph against its rules and our own logic around its calls."""

import importlib.util
import re
import sys
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock

import numpy as np
import onnx
import onnxruntime
import pytest
from flights import networks
from onnx import numpy_helper

from thermobs_ros.core.classify.params import ClassifierParams
from thermobs_ros.core.errors import InputError
from thermobs_ros.core.params import Config
from thermobs_ros.inference.models import (
    CLASSIFIER_FILE,
    DETECTOR_FILE,
    SHIPPED_DIR,
    check_agreement,
    load_landing_networks,
    load_mast_networks,
)
from thermobs_ros.inference.onnx_runtime import OnnxNetwork
from thermobs_ros.inference.ports import LEVELS
from thermobs_ros.inference.ports import PATCHES as PORT
from thermobs_ros.inference.symmetric import symmetric_graph

ENGINE_MODULE = "thermobs_ros.inference.tensorrt_engine"
PATCHES = np.random.default_rng(0).random((PORT.largest[0] + 5, *PORT.usual[1:]), np.float32)
# Each is listed as supported by TensorRT's ONNX parser.
OPERATORS = {"Abs", "Add", "AveragePool", "Concat", "Constant", "Conv", "DequantizeLinear", "Div", "Gather", "Gemm"}
OPERATORS |= {"MaxPool", "Mul", "QuantizeLinear", "ReduceMean", "Relu", "Slice", "Sub", "Tanh"}
DETECTOR_OPERATORS = {"Equal", "Expand", "Clip", "Exp", "Erf", "Flatten", "ConstantOfShape", "Cast"}
DETECTOR_OPERATORS |= {
    "Transpose",
    "Resize",
    "LayerNormalization",
    "Where",
    "Range",
    "Shape",
    "Reshape",
    "MatMul",
    "Sigmoid",
    "Split",
    "Unsqueeze",
    "Softmax",
}


@pytest.fixture(scope="module")
def graph():
    return symmetric_graph(SHIPPED_DIR / CLASSIFIER_FILE)


def test_graph_follows_tensorrts_rules(graph):
    model = onnx.load_from_string(graph)
    onnx.checker.check_model(model, full_check=True)
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    assert {node.op_type for node in model.graph.node} <= OPERATORS
    assert model.graph.input[0].type.tensor_type.shape.dim[0].dim_param == "batch"
    quantisers = [node for node in model.graph.node if node.op_type.endswith("uantizeLinear")]
    assert len(quantisers) > 100
    for source, scale, zero in (node.input for node in quantisers):
        assert constants[zero].dtype == np.int8 and not constants[zero].any()
        assert (constants[scale] > 0).all()
        assert constants[scale].size == 1 or constants[source].ndim == 4  # per channel for weights only


def test_graph_agrees_with_the_shipped_model(graph, tmp_path):
    (tmp_path / "symmetric.onnx").write_bytes(graph)
    symmetric = OnnxNetwork(tmp_path / "symmetric.onnx", "cpu", 1)
    check_agreement(symmetric, networks()[0])
    with pytest.raises(InputError, match="differ"):
        check_agreement(lambda variants: 1 - symmetric(variants), networks()[0])


@cache
def session_of(file):
    return onnxruntime.InferenceSession(SHIPPED_DIR / file, providers=["CPUExecutionProvider"])


@pytest.fixture
def gpu(monkeypatch, tmp_path):
    """Stand-ins for tensorrt and pycuda, whose engine is ONNX Runtime."""
    state = SimpleNamespace(trt=MagicMock(__version__="10.3.0"), bias=0.0, pushed=0, works=True, file=CLASSIFIER_FILE)
    cuda, memory, bound, shapes = MagicMock(), {}, {}, {}

    def execute(stream):
        assert state.pushed == 1
        session, ((name, shape),) = session_of(state.file), shapes.items()
        outputs = session.run(None, {name: memory[bound[name]].reshape(shape)})[0]
        memory[bound[session.get_outputs()[0].name]] = outputs.ravel() + state.bias
        return state.works

    def push(count):
        state.pushed += count

    device = cuda.Device.return_value
    device.name.return_value, device.compute_capability.return_value = "Orin", (8, 7)
    device.retain_primary_context.return_value = SimpleNamespace(push=lambda: push(1), pop=lambda: push(-1))
    cuda.pagelocked_empty, cuda.mem_alloc = np.empty, lambda size: size
    cuda.memcpy_htod_async = lambda to, host, stream: memory.update({to: host.copy()})
    cuda.memcpy_dtoh_async = lambda host, source, stream: np.copyto(host, memory[source])
    engine = MagicMock()
    engine.create_execution_context.return_value = SimpleNamespace(
        set_tensor_address=lambda name, address: bound.update({name: address}) or True,
        set_input_shape=lambda name, shape: shapes.update({name: shape}) or shape[0] <= PORT.largest[0],
        execute_async_v3=execute,
    )
    state.trt.Runtime.return_value.deserialize_cuda_engine = lambda plan: engine if plan == b"plan" else None
    builder = state.trt.Builder.return_value
    builder.create_builder_config.return_value.add_optimization_profile.return_value = 0
    state.build = builder.build_serialized_network
    state.build.return_value = b"plan"
    for name, module in {"tensorrt": state.trt, "pycuda": SimpleNamespace(driver=cuda), "pycuda.driver": cuda}.items():
        monkeypatch.setitem(sys.modules, name, module)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    sys.modules.pop(ENGINE_MODULE, None)
    yield state
    sys.modules.pop(ENGINE_MODULE, None)
    assert state.pushed == 0


def resnet(backend):
    return load_mast_networks(ClassifierParams(backend=backend))[0]


def test_next_best_runs_until_the_engine_is_built_and_then_it_is_cached(gpu):
    network = resnet("auto")
    scores = network(PATCHES)
    assert network.backend != "tensorrt" and "thermobs engine" in network.tensorrt_problem
    network.build_engine()
    assert (network.backend, resnet("auto").backend, gpu.build.call_count) == ("tensorrt", "tensorrt", 1)
    assert network(PATCHES) == pytest.approx(scores, abs=0.02)


def test_landing_zone_detector_takes_the_same_way(gpu):
    gpu.file, config = DETECTOR_FILE, Config(classifier=ClassifierParams(backend="tensorrt"))
    detector, levels = load_landing_networks(config)[0], np.random.default_rng(0).random((1, 1, 256, 384), np.float32)
    assert detector.backend == "tensorrt"
    assert detector(levels) == pytest.approx(load_landing_networks(Config())[0](levels), abs=1e-3)
    profile = gpu.trt.Builder.return_value.create_optimization_profile.return_value
    profile.set_shape.assert_called_with("levels", LEVELS.smallest, LEVELS.usual, LEVELS.largest)


def test_detector_graph_has_only_operators_that_tensorrt_parses():
    model = onnx.load_from_string(symmetric_graph(SHIPPED_DIR / DETECTOR_FILE))
    onnx.checker.check_model(model, full_check=True)
    assert {node.op_type for node in model.graph.node} <= OPERATORS | DETECTOR_OPERATORS


def test_stale_engine_is_rebuilt(gpu, tmp_path):
    resnet("tensorrt")
    next(tmp_path.rglob("*.engine")).write_bytes(b"damaged")
    resnet("tensorrt")
    gpu.trt.__version__ = "11.0.0"
    resnet("tensorrt")
    assert (gpu.build.call_count, len(list((tmp_path / "thermobs").iterdir()))) == (3, 2)


def test_failed_build_leaves_no_file(gpu, tmp_path):
    gpu.build.return_value = None
    with pytest.raises(InputError, match="could not build an engine"):
        resnet("tensorrt")
    assert not list((tmp_path / "thermobs").iterdir())


def test_engine_that_disagrees_is_refused(gpu):
    gpu.bias = 20.0
    with pytest.raises(InputError, match="differ from ONNX Runtime"):
        resnet("tensorrt")
    assert resnet("auto").backend != "tensorrt"


def test_only_auto_falls_back_in_flight(gpu):
    named, auto = resnet("tensorrt"), resnet("auto")
    gpu.works = False
    assert len(auto(PATCHES)) == len(PATCHES) and auto.backend != "tensorrt"
    with pytest.raises(InputError, match="could not run"):
        named(PATCHES)


@pytest.mark.skipif("CUDAExecutionProvider" in onnxruntime.get_available_providers(), reason="CUDA may work here")
def test_cuda_asked_for_by_name_never_falls_back():
    with pytest.raises(InputError, match="onnxruntime-gpu"):
        resnet("cuda")


@pytest.mark.skipif(not importlib.util.find_spec("tensorrt_stubs"), reason="tensorrt-stubs is not installed")
def test_building_calls_fit_tensorrts_stubs(gpu):
    stubs = Path(importlib.util.find_spec("tensorrt_stubs").origin).parents[1] / "tensorrt_bindings/tensorrt.pyi"
    classes = dict(re.findall(r"^class (\w+)(.*?)(?=^class |\Z)", stubs.read_text(), re.M | re.S))  # not valid Python
    resnet("tensorrt")
    calls = [(name.split("()."), len(arguments)) for name, arguments, _ in gpu.trt.mock_calls if "__" not in name]
    assert len(calls) >= 12
    for (kind, *methods), count in calls:
        for method in methods or ["__init__"]:
            signatures = re.findall(rf"def {method}\(self,? ?(.*)\) -> (\w+)", classes[kind])
            kind = signatures[0][1]
        assert any(text.count(":") - text.count("=") <= count <= text.count(":") for text, _ in signatures), methods
    assert "STRONGLY_TYPED" in classes["NetworkDefinitionCreationFlag"] and "WORKSPACE" in classes["MemoryPoolType"]


def test_runtime_calls_exist_in_the_real_bindings():
    trt = pytest.importorskip("tensorrt_lean", reason="TensorRT's lean runtime is not installed")
    for method, arguments in [
        (trt.Runtime.deserialize_cuda_engine, ["serialized_engine"]),
        (trt.ICudaEngine.create_execution_context, []),
        (trt.IExecutionContext.set_tensor_address, ["name", "memory"]),
        (trt.IExecutionContext.set_input_shape, ["name", "shape"]),
        (trt.IExecutionContext.execute_async_v3, ["stream_handle"]),
    ]:
        assert all(f"{name}:" in method.__doc__ for name in ["self", *arguments])
    assert trt.Logger(trt.Logger.WARNING).min_severity == trt.Logger.WARNING


@pytest.mark.parametrize("backend", ["tensorrt", "cuda"])
def test_on_a_gpu_the_back_end_agrees_with_the_cpu(backend, monkeypatch, tmp_path):
    if backend == "tensorrt" and importlib.util.find_spec("pycuda") is None:
        pytest.skip("it needs a GPU with TensorRT and pycuda")
    if backend == "cuda" and "CUDAExecutionProvider" not in onnxruntime.get_available_providers():
        pytest.skip("it needs a GPU with onnxruntime-gpu")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    network = resnet(backend)
    assert network.backend == backend
    check_agreement(network, resnet("cpu"))
