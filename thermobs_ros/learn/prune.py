"""Narrows the inside of ResNet50's blocks. Telling poles from clutter needs far fewer channels than ImageNet does."""

import numpy as np
import torch
from torch import Tensor, nn

from thermobs_ros.core.classify.variants import gamma_variants
from thermobs_ros.learn.networks import ResNet50

_RIDGE = 1e-3  # of a channel's mean variance


@torch.no_grad()
def pruned(resnet: ResNet50, inner_channels: int, patches: np.ndarray) -> ResNet50:
    """Each dropped channel is replaced by the mix of kept ones that best predicts it on `patches`."""
    narrow, weights = ResNet50(inner_channels), resnet.state_dict()
    readers = {layer: name for name, layer in resnet.named_modules() if name.endswith((".conv2", ".conv3"))}

    def narrow_input(layer: nn.Module, inputs: tuple[Tensor]) -> None:
        reader, count = readers[layer], narrow.get_submodule(readers[layer]).in_channels
        covariance = inputs[0].transpose(0, 1).flatten(1).cov().double()
        covariance += (_RIDGE * covariance.diagonal().mean() + 1e-12) * torch.eye(len(covariance))
        kept = _most_telling(covariance, layer.weight.square().sum((0, 2, 3)), count)
        mix = torch.linalg.solve(covariance[kept][:, kept], covariance[kept]).float()
        weights[f"{reader}.weight"] = torch.einsum("ocrs,kc->okrs", layer.weight, mix)
        block, number = reader[: -len(".conv2")], int(reader[-1]) - 1
        for name, value in weights.items():
            if name.startswith((f"{block}.conv{number}.", f"{block}.bn{number}.")) and value.ndim:
                weights[name] = value[kept]

    hooks = [layer.register_forward_pre_hook(narrow_input) for layer in readers]
    variants = torch.from_numpy(gamma_variants(patches))
    resnet.eval()(variants)
    for hook in hooks:
        hook.remove()
    narrow.load_state_dict(weights)
    torch.optim.swa_utils.update_bn([variants], narrow)
    return narrow.eval()


def _most_telling(covariance: Tensor, weights: Tensor, count: int) -> list[int]:
    """One at a time, the channel that explains most of the weighted variance that is left."""
    left = covariance.clone()
    kept: list[int] = []
    for _ in range(count):
        gains = left.square() @ weights.double() / left.diagonal().clamp(1e-30)
        gains[kept] = -1
        kept.append(best := int(gains.argmax()))
        left -= left[best].outer(left[best] / left[best, best])
    return kept
