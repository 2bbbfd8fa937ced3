"""The networks that training starts from: saved weights, or a flown model made trainable again."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from safetensors.torch import load_file
from torch import Tensor, nn

from thermobs_ros.core.classify.variants import gamma_variants
from thermobs_ros.core.errors import InputError
from thermobs_ros.inference.models import CLASSIFIER_FILE, GATE_FILE
from thermobs_ros.learn.networks import Gate, ResNet50

PRETRAINED = "timm/resnet50.a1_in1k"
# As in the ImageNet weights. A batch norm hides a filter's size, which only sets how far each step turns it.
_FILTER_RMS = 0.22
_IMAGENET_INNER_CHANNELS = 64

Weights = dict[str, Tensor]


def resnet_from_weights(safetensors_path: Path) -> ResNet50:
    """ImageNet's, or those that an earlier run left."""
    weights = {name: value for name, value in load_file(safetensors_path).items() if not name.startswith("fc.")}
    if (colour := weights["conv1.weight"]).shape[1] == 3:
        weights["conv1.weight"] = torch.cat([colour, colour.sum(1, keepdim=True)], 1)
    _load(resnet := _resnet_for(weights), weights)
    return resnet


def networks_from_model(folder: Path, patches: np.ndarray) -> tuple[ResNet50, Gate]:
    """The export folded each batch norm into its convolution. `patches` give the statistics that unfold it."""
    weights, biases = _exported(folder / CLASSIFIER_FILE)
    _unfold(resnet := _resnet_for(weights), weights, biases, patches)
    _unfold(gate := Gate(), *_exported(folder / GATE_FILE), patches)
    return resnet, gate


def _resnet_for(weights: Weights) -> ResNet50:
    return ResNet50(len(weights.get("layer1.0.conv1.weight", range(_IMAGENET_INNER_CHANNELS))))


def _load(network: nn.Module, weights: Weights) -> None:
    """What is not given stays as it is. A filter may bring rows that here would only ever meet padding."""
    own = network.state_dict()
    for name, weight in weights.items():
        has_more_rows = name.endswith("conv2.weight") and weight.shape[2] > own[name].shape[2]
        own[name] = weight[:, :, 1 : 1 + own[name].shape[2]] if has_more_rows else weight
    network.load_state_dict(own)


def _unfold(network: nn.Module, weights: Weights, biases: Weights, patches: np.ndarray) -> None:
    pairs = [pair for pair in pairwise(network.named_modules()) if isinstance(pair[0][1], nn.Conv2d)]
    convolutions, norms = dict(first for first, _ in pairs), {name: norm for (name, _), (_, norm) in pairs}
    if biases.keys() != convolutions.keys():
        raise InputError("the model to start from was not made by `thermobs train`")
    _load(network, weights)

    def unfold(name: str, features: Tensor) -> Tensor:
        convolution, norm = convolutions[name], norms[name]
        gain = _FILTER_RMS / convolution.weight.square().mean((1, 2, 3)).sqrt().clamp(1e-12)
        variance, mean = torch.var_mean(features, (0, 2, 3))
        convolution.weight.mul_(gain[:, None, None, None])
        norm.running_mean.copy_(mean * gain)
        norm.running_var.copy_(variance * gain**2)
        norm.weight.copy_((norm.running_var + norm.eps).sqrt() / gain)
        norm.bias.copy_(biases[name] + mean)
        return features * gain[:, None, None]

    hooks = [
        layer.register_forward_hook(lambda _layer, _inputs, features, name=name: unfold(name, features))
        for name, layer in convolutions.items()
    ]
    with torch.no_grad():
        network.eval()(torch.from_numpy(gamma_variants(patches)))
    for hook in hooks:
        hook.remove()


def _exported(path: Path) -> tuple[Weights, Weights]:
    """Weights by their names in torch, and each convolution's bias."""
    graph = onnx.load(path).graph
    values = {one.name: numpy_helper.to_array(one).astype(np.float32) for one in graph.initializer}
    weights = {name: torch.from_numpy(value) for name, value in values.items() if name.startswith("head.")}
    for node in graph.node:
        if node.op_type == "DequantizeLinear" and node.input[0] in values:
            values[node.output[0]] = (values[node.input[0]].T * values[node.input[1]]).T
    biases = {}
    for node in (node for node in graph.node if node.op_type == "Conv"):
        # From /layer1/layer1.0/downsample/downsample.0/Conv to layer1.0.downsample.0
        scopes = node.name.split("/")[1:-1]
        name = ".".join(scope for scope in scopes if not any(other.startswith(f"{scope}.") for other in scopes))
        weights[f"{name}.weight"], biases[name] = (torch.from_numpy(values[one]) for one in node.input[1:])
    return weights, biases
