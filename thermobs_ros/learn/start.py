"""The ResNet50 that training starts from: saved weights, or a flown model made trainable again."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor

from thermobs_ros.core.classify.variants import gamma_variants
from thermobs_ros.inference.models import CLASSIFIER_FILE
from thermobs_ros.inference.onnx_runtime import OnnxNetwork
from thermobs_ros.learn.networks import ResNet50
from thermobs_ros.learn.unfold import Weights, exported_weights, unfold

_FILTER_RMS = 0.22  # as in the ImageNet weights
_SUREST = 1e-5


def resnet_from_weights(safetensors_path: Path) -> ResNet50:
    """ImageNet's, or those that an earlier run left."""
    weights = {name: value for name, value in load_file(safetensors_path).items() if not name.startswith("fc.")}
    if (colour := weights["conv1.weight"]).shape[1] == 3:
        weights["conv1.weight"] = torch.cat([colour, colour.sum(1, keepdim=True)], 1)
    resnet = _resnet_for(weights)
    resnet.load_state_dict(resnet.state_dict() | _trimmed(weights, resnet))
    return resnet


def resnet_from_model(folder: Path, patches: np.ndarray) -> ResNet50:
    """`patches` are like those that it will be trained on."""
    weights, variants = exported_weights(folder / CLASSIFIER_FILE), torch.from_numpy(gamma_variants(patches))
    unfold(resnet := _resnet_for(weights), _trimmed(weights, resnet), variants, _FILTER_RMS)
    return resnet


def flown_teacher(folder: Path) -> Callable[[Tensor], Tensor]:
    """From variants to logits. On a CPU the int8 file is three times as quick as the same network in torch."""
    network = OnnxNetwork(folder / CLASSIFIER_FILE, "auto", torch.get_num_threads())
    return lambda variants: torch.from_numpy(network(variants.cpu().numpy())).logit(_SUREST).to(variants.device)


def _resnet_for(weights: Weights) -> ResNet50:
    return ResNet50(len(weights["conv1.weight"]))


def _trimmed(weights: Weights, resnet: ResNet50) -> Weights:
    """A filter may bring rows that here would only ever meet padding."""
    rows = {name: own.shape[2] for name, own in resnet.state_dict().items() if name.endswith("conv2.weight")}
    return {
        name: weight[:, :, 1 : 1 + rows[name]] if name in rows and weight.shape[2] > rows[name] else weight
        for name, weight in weights.items()
    }
