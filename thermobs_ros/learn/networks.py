"""ResNet50 and its gate. Both take the three gamma variants, (n, 3, 64, 64) from 0 to 1, and give n logits."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from thermobs_ros.core.classify.variants import LINE_FEATURES


def _fine_detail(linear: Tensor) -> Tensor:
    """The patch's sideways detail at unit scale. Beside a 20 K horizon, a far pole is a few grey levels."""
    detail = linear - functional.avg_pool2d(linear, (1, 9), 1, (0, 4), count_include_pad=False)
    return torch.tanh(detail / (4 * detail.abs().mean((2, 3), keepdim=True) + 0.002))


def _pointwise(inputs: int, outputs: int, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 1, stride, bias=False)


def _three_by_three(width: int, stride: int, rows: int) -> nn.Conv2d:
    """For features so many rows high. Taps that would only ever meet padding are left out."""
    return nn.Conv2d(width, width, (rows if rows <= stride else 3, 3), stride, (int(rows > stride), 1), bias=False)


class _Head(nn.Module):
    """Weighs what the patch shows together with its line features."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.seen, self.told, self.last = nn.Linear(features, 64), nn.Linear(3, 64), nn.Linear(64, 1)

    def forward(self, features: Tensor, variants: Tensor) -> Tensor:
        return self.last((self.seen(features) + self.told(variants[:, 0][LINE_FEATURES] * 10 - 3)).relu())[:, 0]


class _Bottleneck(nn.Module):
    def __init__(self, inputs: int, inner: int, outputs: int, stride: int, rows: int) -> None:
        super().__init__()
        self.conv1, self.bn1 = _pointwise(inputs, inner), nn.BatchNorm2d(inner)
        self.conv2, self.bn2 = _three_by_three(inner, stride, rows), nn.BatchNorm2d(inner)
        self.conv3, self.bn3 = _pointwise(inner, outputs), nn.BatchNorm2d(outputs)
        self.downsample = nn.Sequential()
        if inputs != outputs:
            self.downsample = nn.Sequential(_pointwise(inputs, outputs, stride), nn.BatchNorm2d(outputs))

    def forward(self, features: Tensor) -> Tensor:
        branch = self.bn2(self.conv2(self.bn1(self.conv1(features)).relu_())).relu_()
        return (self.bn3(self.conv3(branch)) + self.downsample(features)).relu_()


class ResNet50(nn.Module):
    """Layers carry the usual names, so that ImageNet weights load as they are.

    `width` is the number of channels in the stem and inside the first blocks. ImageNet's network has 64.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        # An upright line varies little along itself, so the stem skips more rows. That halves the work.
        self.conv1, self.bn1 = nn.Conv2d(4, width, 7, (4, 2), 3, bias=False), nn.BatchNorm2d(width)
        self.layer1 = self._stage(width, width, blocks=3, stride=1, rows=8)
        self.layer2 = self._stage(4 * width, 2 * width, blocks=4, stride=2, rows=8)
        self.layer3 = self._stage(8 * width, 4 * width, blocks=6, stride=2, rows=4)
        self.layer4 = self._stage(16 * width, 8 * width, blocks=3, stride=2, rows=2)
        self.head = _Head(32 * width)

    @staticmethod
    def _stage(inputs: int, inner: int, blocks: int, stride: int, rows: int) -> nn.Sequential:
        outputs = 4 * inner
        later = (_Bottleneck(outputs, inner, outputs, 1, rows // stride) for _ in range(blocks - 1))
        return nn.Sequential(_Bottleneck(inputs, inner, outputs, stride, rows), *later)

    def forward(self, variants: Tensor) -> Tensor:
        with torch.autocast(variants.device.type, enabled=False):
            inputs = torch.cat([variants * 2 - 1, _fine_detail(variants[:, :1])], 1)
        features = self.conv1(inputs.contiguous(memory_format=torch.channels_last) if self.training else inputs)
        features = functional.max_pool2d(self.bn1(features).relu_(), 3, 2, 1)
        features = self.layer4(self.layer3(self.layer2(self.layer1(features))))
        return self.head(features.mean((2, 3)), variants)


class Gate(nn.Module):
    """A small share of ResNet50's work. It only has to recognise clear clutter."""

    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = [nn.Conv2d(2, 16, 4, (4, 2), (0, 1), bias=False), nn.BatchNorm2d(16), nn.ReLU()]
        for inputs, outputs, stride in ((16, 32, (2, 2)), (32, 32, (1, 2)), (32, 48, (2, 2)), (48, 48, (1, 1))):
            layers += [nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU()]
        self.layers, self.head = nn.Sequential(*layers, nn.Flatten()), _Head(48 * 16)

    def forward(self, variants: Tensor) -> Tensor:
        with torch.autocast(variants.device.type, enabled=False):
            linear = variants[:, :1]
            inputs = torch.cat([linear * 2 - 1, _fine_detail(linear)], 1)
        features = self.layers(inputs.contiguous(memory_format=torch.channels_last) if self.training else inputs)
        return self.head(features, variants)
