"""The small-object detector. docs/landing-zone.md names the paper that it follows."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from thermobs_ros.core.landing.boxes import KINDS
from thermobs_ros.core.landing.levels import SIDE_STEP_PX, STRIDES

_WINDOW_CELLS = SIDE_STEP_PX // 16


def convolution(inputs: int, outputs: int, size: int, stride: int = 1, groups: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, size // 2, groups=groups, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class _Ghost(nn.Module):
    """Half of the channels are computed in full, and the rest cheaply from those."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.full = convolution(inputs, outputs // 2, 3)
        self.cheap = convolution(outputs // 2, outputs // 2, 3, groups=outputs // 2)

    def forward(self, features: Tensor) -> Tensor:
        full = self.full(features)
        return torch.cat([full, self.cheap(full)], 1)


class _GhostBottleneck(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.branch = nn.Sequential(_Ghost(width, width), nn.Conv2d(width, width, 1, bias=False), nn.BatchNorm2d(width))

    def forward(self, features: Tensor) -> Tensor:
        return (self.branch(features) + features).relu_()


class _Transformer(nn.Module):
    """Attention over the whole map, or within square windows. The convolutions before it tell it where things are."""

    def __init__(self, width: int, window_cells: int = 0) -> None:
        super().__init__()
        self.window_cells, self.width, self.heads = window_cells, width, 2
        self.norm, self.qkv, self.mix = nn.LayerNorm(width), nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.mlp = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width), nn.GELU(), nn.Linear(width, width))
        for last in (self.mix, self.mlp[-1]):
            nn.init.zeros_(last.weight)  # so that it starts by changing nothing

    def forward(self, features: Tensor) -> Tensor:
        _, _, rows, columns = features.shape
        high, wide = (self.window_cells,) * 2 if self.window_cells else (rows, columns)
        windows = features.reshape(-1, self.width, rows // high, high, columns // wide, wide).permute(0, 2, 4, 3, 5, 1)
        tokens = windows.reshape(-1, high * wide, self.width)
        qkv = self.qkv(self.norm(tokens)).reshape(-1, high * wide, 3 * self.heads, self.width // self.heads)
        queries, keys, values = qkv.transpose(1, 2).split(self.heads, 1)
        attended = (queries * (self.heads / self.width) ** 0.5 @ keys.transpose(2, 3)).softmax(3) @ values
        tokens = tokens + self.mix(attended.transpose(1, 2).reshape(tokens.shape))
        tokens = (tokens + self.mlp(tokens)).to(features.dtype)
        return tokens.reshape(windows.shape).permute(0, 5, 1, 3, 2, 4).reshape(features.shape)


class _Fusion(nn.Module):
    """One node of the BiFPN. Each input's batch norm is its learnt weight, which costs nothing once folded."""

    def __init__(self, inputs: list[int], outputs: int) -> None:
        super().__init__()
        self.weighers = nn.ModuleList(
            nn.Sequential(nn.Conv2d(width, outputs, 1, bias=False), nn.BatchNorm2d(outputs)) for width in inputs
        )
        self.blend = nn.Sequential(convolution(outputs, outputs, 3, groups=outputs), convolution(outputs, outputs, 1))

    def forward(self, *inputs: Tensor, coarse: Tensor | None = None) -> Tensor:
        total = self.weighers[0](inputs[0])
        for weigher, one in zip(self.weighers[1:], inputs[1:], strict=False):
            total = total + weigher(one)
        if coarse is not None:
            total = total + functional.interpolate(self.weighers[-1](coarse), scale_factor=2.0)
        return self.blend(total.relu_())


class Detector(nn.Module):
    """From levels (n, 1, rows, columns) to (n, 6, places): left, top, right, bottom, and a logit for each kind.

    It gives what each head saw too, for a student to copy.
    """

    def __init__(
        self,
        has_attention: bool = False,
        has_fine_head: bool = True,
        widths: tuple[int, ...] = (32, 64, 96, 192),  # at strides 4 to 32; multiples of 16 suit a CPU's vector units
        neck_widths: tuple[int, ...] = (32, 64, 64, 64),
    ) -> None:
        super().__init__()
        self.head_widths = neck_widths[not has_fine_head :]
        self.strides = STRIDES[not has_fine_head :]
        self.stem = convolution(1, 16, 3, 2)
        self.stages = nn.ModuleList(
            nn.Sequential(convolution(inputs, width, 3, 2), *(_GhostBottleneck(width) for _ in range(blocks)))
            for inputs, width, blocks in zip((16, *widths[:-1]), widths, (0, 1, 2, 2), strict=True)
        )
        self.transformer = _Transformer(widths[-1]) if has_attention else nn.Identity()
        self.windows = _Transformer(neck_widths[2], _WINDOW_CELLS) if has_attention else nn.Identity()
        (in4, in8, in16, in32), (out4, out8, out16, out32) = widths, neck_widths
        self.down16, self.down8 = _Fusion([in16, in32], out16), _Fusion([in8, out16], out8)
        self.down4 = _Fusion([in4, out8], out4) if has_fine_head else None
        self.up8 = _Fusion([out8, in8, out4], out8) if has_fine_head else None
        self.up16, self.up32 = _Fusion([out16, in16, out8], out16), _Fusion([in32, out16], out32)
        self.heads = nn.ModuleList(
            nn.Sequential(convolution(width, width, 3, groups=width), nn.Conv2d(width, 4 + len(KINDS), 1))
            for width in self.head_widths
        )
        for head in self.heads:
            nn.init.zeros_(head[-1].bias)
            nn.init.constant_(head[-1].bias[4:], -math.log(999))  # nearly every place is empty

    def forward(self, levels: Tensor) -> tuple[Tensor, list[Tensor]]:
        features, pyramid = self.stem(levels), []
        for stage in self.stages:
            features = stage(features)
            pyramid.append(features)
        at4, at8, at16, at32 = *pyramid[:3], self.transformer(features)
        middle16 = self.windows(self.down16(at16, coarse=at32))
        outputs = [self.down8(at8, coarse=middle16)]
        if self.down4 and self.up8:
            out4 = self.down4(at4, coarse=outputs[0])
            outputs = [out4, self.up8(outputs[0], at8, functional.max_pool2d(out4, 2))]
        outputs.append(self.up16(middle16, at16, functional.max_pool2d(outputs[-1], 2)))
        outputs.append(self.up32(at32, functional.max_pool2d(outputs[-1], 2)))
        levels_of_heads = zip(self.heads, outputs, self.strides, strict=True)
        return torch.cat([_decoded(head(one).float(), stride) for head, one, stride in levels_of_heads], 2), outputs


def _decoded(raw: Tensor, stride: int) -> Tensor:
    _, _, rows, columns = raw.shape
    xs, ys = (torch.arange(count, device=raw.device) + 0.5 for count in (columns, rows))
    shift, log_size, logits = raw.flatten(2).split(2, 1)
    centres = torch.stack([xs.expand(rows, columns), ys[:, None].expand(rows, columns)]).flatten(1) + shift
    half = 1.5 * log_size.clamp(max=4).exp()
    return torch.cat([(centres - half) * stride, (centres + half) * stride, logits], 1)


class Scored(nn.Module):
    """The detector as it is flown: scores from 0 to 1 in place of logits."""

    def __init__(self, detector: Detector) -> None:
        super().__init__()
        self.detector = detector

    def forward(self, levels: Tensor) -> Tensor:
        boxes, logits = self.detector(levels)[0].split([4, len(KINDS)], 1)
        answer = torch.cat([boxes, logits.sigmoid()], 1)
        if self.detector.strides == STRIDES:
            return answer
        empty = levels[:, :, :: STRIDES[0], :: STRIDES[0]].flatten(2).expand(-1, 4 + len(KINDS), -1) * 0
        return torch.cat([empty, answer], 2)  # the missing head's places, since back ends rely on their count
