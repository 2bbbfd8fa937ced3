"""Derives the graph that TensorRT accepts from the shipped one, so that only one model is shipped.

TensorRT takes symmetric int8 only: no uint8 activations, no zero points and no quantised biases.
"""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper


def symmetric_graph(path: Path) -> bytes:
    model = onnx.load(path)
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    nodes = []
    for node in model.graph.node:
        if node.op_type in ("QuantizeLinear", "DequantizeLinear"):
            source, scale, zero = node.input[0], constants[node.input[1]], constants[node.input[2]]
            if zero.dtype == np.int32:
                constants[node.output[0]] = (constants[source] * scale).astype(np.float32)
                continue
            if zero.dtype == np.uint8:
                if node.op_type == "QuantizeLinear" and zero == 0:  # it clipped at zero, and so stood in for a ReLU
                    node.input[0] = f"{node.output[0]}_rectified"
                    nodes.append(helper.make_node("Relu", [source], [node.input[0]]))
                node.input[1], node.input[2] = f"{node.output[0]}_scale", f"{node.output[0]}_zero"
                constants[node.input[1]] = np.array(scale * max(int(zero), 255 - int(zero)) / 127, np.float32)
                constants[node.input[2]] = np.array(0, np.int8)
        nodes.append(node)
    used = {name for node in nodes for name in node.input}
    tensors = [numpy_helper.from_array(value, name) for name, value in constants.items() if name in used]
    graph = helper.make_graph(nodes, model.graph.name, model.graph.input, model.graph.output, tensors)
    opsets = [opset for opset in model.opset_import if not opset.domain]
    return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=model.ir_version).SerializeToString())
