"""Narrows ResNet50. Telling poles from clutter needs far fewer channels than ImageNet does."""

from collections.abc import Iterator
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor, nn

from thermobs_ros.core.classify.variants import gamma_variants
from thermobs_ros.learn.networks import ResNet50

_RIDGE = 1e-3  # of a channel's mean variance
_BATCH = 256


@torch.no_grad()
def pruned(resnet: ResNet50, width: int, patches: np.ndarray) -> ResNet50:
    """Each dropped channel is replaced by the mix of kept ones that best predicts it on `patches`."""
    resnet = deepcopy(resnet).to("cpu", memory_format=torch.contiguous_format).eval()
    if resnet.bn1.num_features <= width:
        return resnet
    narrow, weights = ResNet50(width), resnet.state_dict()
    parts = np.array_split(patches, len(patches) // _BATCH + 1)
    batches = [torch.from_numpy(gamma_variants(part)) for part in parts]
    moments = _input_moments(resnet, batches)
    for writers, readers in _channel_groups(resnet):
        reliance = sum(weights[f"{name}.weight"].transpose(0, 1).flatten(1).square().sum(1) for name in readers)
        count = len(narrow.get_submodule(writers[0]).weight)
        kept = _most_telling(sum(moments[name][1] for name in readers), reliance, count)
        for name in readers:
            (mean, covariance), weight = moments[name], weights[f"{name}.weight"]
            mix = torch.linalg.solve(covariance[kept][:, kept], covariance[kept]).float()
            weights[f"{name}.weight"] = torch.einsum("oc...,kc->ok...", weight, mix)
            if f"{name}.bias" in weights:  # elsewhere a batch norm takes up the shift
                weights[f"{name}.bias"] = weights[f"{name}.bias"] + weight @ (mean - mean[kept] @ mix)
        for name, value in weights.items():
            if name.rpartition(".")[0] in writers and value.ndim:
                weights[name] = value[kept]
    narrow.load_state_dict(weights)
    torch.optim.swa_utils.update_bn(batches, narrow)
    return narrow.eval()


def _channel_groups(resnet: ResNet50) -> Iterator[tuple[list[str], list[str]]]:
    """The layers that write a set of channels, and those that read it. A stage's blocks all add to one set."""
    writers, readers = ["conv1", "bn1"], []
    for stage in ("layer1", "layer2", "layer3", "layer4"):
        for number in range(len(resnet.get_submodule(stage))):
            block = f"{stage}.{number}"
            readers.append(f"{block}.conv1")
            if number == 0:
                yield writers, [*readers, f"{block}.downsample.0"]
                writers, readers = [f"{block}.downsample.0", f"{block}.downsample.1"], []
            yield [f"{block}.conv1", f"{block}.bn1"], [f"{block}.conv2"]
            yield [f"{block}.conv2", f"{block}.bn2"], [f"{block}.conv3"]
            writers += [f"{block}.conv3", f"{block}.bn3"]
    yield writers, [*readers, "head.seen"]


def _input_moments(resnet: ResNet50, batches: list[Tensor]) -> dict[str, tuple[Tensor, Tensor]]:
    """The mean and covariance of the channels that each reader is given."""
    names = {resnet.get_submodule(name): name for _, readers in _channel_groups(resnet) for name in readers}
    means, covariances = dict.fromkeys(names.values(), 0.0), dict.fromkeys(names.values(), 0.0)

    def measure(layer: nn.Module, inputs: tuple[Tensor]) -> None:
        channels = inputs[0].transpose(0, 1).flatten(1)
        means[names[layer]] += channels.mean(1) / len(batches)
        covariances[names[layer]] += channels.cov() / len(batches)

    hooks = [layer.register_forward_pre_hook(measure) for layer in names]
    for batch in batches:
        resnet(batch)
    for hook in hooks:
        hook.remove()
    return {name: (means[name], _with_ridge(covariances[name])) for name in means}


def _with_ridge(covariance: Tensor) -> Tensor:
    return covariance.double() + (_RIDGE * covariance.diagonal().mean() + 1e-12) * torch.eye(len(covariance))


def _most_telling(covariance: Tensor, weights: Tensor, count: int) -> list[int]:
    """One at a time, the channel that explains most of the weighted variance that is left."""
    left, weights = covariance.clone(), weights.double()
    explained = left.square() @ weights
    kept: list[int] = []
    for _ in range(count):
        gains = explained / left.diagonal().clamp(1e-30)
        gains[kept] = -1
        kept.append(best := int(gains.argmax()))
        share = left[best] / left[best, best].sqrt()
        explained += share.square() * (weights @ share.square()) - 2 * share * (left @ (weights * share))
        left.addr_(share, share, alpha=-1)
    return kept
