"""Narrows ResNet50. Telling poles from clutter needs far fewer channels than ImageNet does."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from thermobs_ros.learn.networks import ResNet50


@torch.no_grad()
def pruned(resnet: ResNet50, width: int) -> ResNet50:
    """Keeps the channels that their batch norms weigh most. It has to be trained again."""
    narrow = ResNet50(width)

    def strongest(norms: list[nn.Module]) -> Tensor:
        gains = torch.stack([norm.weight.abs() for norm in norms]).sum(0)
        return gains.topk(len(gains) * width // resnet.bn1.num_features).indices

    def copy(name: str, norm_name: str, inputs: Tensor | slice, outputs: Tensor) -> None:
        narrow.get_submodule(name).weight.copy_(resnet.get_submodule(name).weight[outputs][:, inputs])
        norm = resnet.get_submodule(norm_name).state_dict()
        narrow.get_submodule(norm_name).load_state_dict(
            {part: one[outputs] if one.ndim else one for part, one in norm.items()}
        )

    copy("conv1", "bn1", slice(None), trunk := strongest([resnet.bn1]))
    for stage in ("layer1", "layer2", "layer3", "layer4"):
        blocks = resnet.get_submodule(stage)
        outputs = strongest([blocks[0].downsample[1], *(block.bn3 for block in blocks)])
        copy(f"{stage}.0.downsample.0", f"{stage}.0.downsample.1", trunk, outputs)
        for name, block in blocks.named_children():
            channels = pairwise([trunk, strongest([block.bn1]), strongest([block.bn2]), outputs])
            for number, (before, after) in enumerate(channels, 1):
                copy(f"{stage}.{name}.conv{number}", f"{stage}.{name}.bn{number}", before, after)
            trunk = outputs
    head = resnet.head.state_dict()
    narrow.head.load_state_dict(head | {"seen.weight": head["seen.weight"][:, trunk]})
    return narrow
