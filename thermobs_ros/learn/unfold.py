"""From a flown ONNX file back to weights that can be trained further."""

from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from thermobs_ros.core.errors import InputError

Weights = dict[str, Tensor]


def exported_weights(path: Path, within: str = "") -> Weights:
    """By their names in torch, in the layer `within`. The export renames most, but names each node for its layer."""
    graph = onnx.load(path).graph
    values = {one.name: numpy_helper.to_array(one).astype(np.float32) for one in graph.initializer}
    named = dict(values)
    for node in graph.node:
        if node.op_type == "DequantizeLinear" and node.input[0] in values:
            values[node.output[0]] = (values[node.input[0]].T * values[node.input[1]]).T
    for node in graph.node:
        if node.op_type in ("Conv", "MatMul") and node.input[1] in values:
            # From /layer1/layer1.0/downsample/downsample.0/Conv to layer1.0.downsample.0
            scopes = pairwise(node.name.split("/")[1:])
            layer = ".".join(outer for outer, inner in scopes if not inner.startswith(f"{outer}."))
            for part, name in zip(("weight", "bias"), node.input[1:], strict=False):
                named[f"{layer}.{part}"] = values[name].T if node.op_type == "MatMul" else values[name]
    return {name.removeprefix(within and f"{within}."): torch.tensor(value) for name, value in named.items()}


@torch.no_grad()
def unfold(network: nn.Module, weights: Weights, inputs: Tensor, filter_rms: float) -> None:
    """Load exported weights, in which each batch norm is folded into its convolution. `inputs` give its statistics.

    A batch norm hides a filter's size, so `filter_rms` only sets how far each step turns it.
    Layers that only the network or only the weights have are passed over.
    """
    folded = [
        (layer, norm, weights[f"{name}.bias"])
        for (name, layer), (_, norm) in pairwise(network.named_modules())
        if isinstance(norm, nn.BatchNorm2d) and f"{name}.bias" in weights
    ]
    if not folded:
        raise InputError("the model to start from was not made by `thermobs train`")
    network.load_state_dict(weights, strict=False)
    hooks = [layer.register_forward_hook(partial(_split, norm, bias, filter_rms)) for layer, norm, bias in folded]
    network.to(inputs.device).eval()(inputs)
    for hook in hooks:
        hook.remove()


def _split(
    norm: nn.BatchNorm2d, bias: Tensor, filter_rms: float, convolution: nn.Module, _: object, features: Tensor
) -> Tensor:
    """Set both layers so that together they answer as the folded one did."""
    gain = filter_rms / convolution.weight.square().mean((1, 2, 3)).sqrt().clamp(1e-12)
    variance, mean = torch.var_mean(features, (0, 2, 3))
    convolution.weight.mul_(gain[:, None, None, None])
    norm.running_mean.copy_(mean * gain)
    norm.running_var.copy_(variance * gain**2)
    norm.weight.copy_((norm.running_var + norm.eps).sqrt() / gain)
    norm.bias.copy_(bias.to(mean.device) + mean)
    return features * gain[:, None, None]
