"""A teacher on DINOv2, which brings what it learnt from 142 million photographs. It is far too slow to fly."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from thermobs_ros.learn.networks import Head, fine_detail

PRETRAINED = "facebook/dinov2-small"
_WIDTH, _HEADS, _BLOCKS = 384, 6, 12
_TOKEN_PX, _TOKENS_ACROSS = 14, 8
_MIDDLE_COLUMNS = slice(_TOKENS_ACROSS // 2 - 1, _TOKENS_ACROSS // 2 + 1)  # those on the line
_MEAN_GREY, _GREY_SIGMA = 0.45, 0.225  # of its photographs


class _Block(nn.Module):
    def __init__(self, weights: dict[str, Tensor]) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(_WIDTH, 1e-6), nn.LayerNorm(_WIDTH, 1e-6)
        self.qkv, self.mix = nn.Linear(_WIDTH, 3 * _WIDTH), nn.Linear(_WIDTH, _WIDTH)
        self.widen, self.narrow = nn.Linear(_WIDTH, 4 * _WIDTH), nn.Linear(4 * _WIDTH, _WIDTH)
        self.scale1, self.scale2 = (nn.Parameter(weights[f"layer_scale{n}.lambda1"].float()) for n in (1, 2))
        sources = {
            self.norm1: ["norm1"],
            self.norm2: ["norm2"],
            self.qkv: [f"attention.attention.{name}" for name in ("query", "key", "value")],
            self.mix: ["attention.output.dense"],
            self.widen: ["mlp.fc1"],
            self.narrow: ["mlp.fc2"],
        }
        for layer, names in sources.items():
            layer.load_state_dict(
                {part: torch.cat([weights[f"{name}.{part}"] for name in names]) for part in ("weight", "bias")}
            )

    def forward(self, tokens: Tensor) -> Tensor:
        qkv = self.qkv(self.norm1(tokens)).unflatten(2, (3, _HEADS, -1)).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(*qkv).transpose(1, 2).flatten(2)
        tokens = tokens.addcmul(self.mix(attended), self.scale1)
        return tokens.addcmul(self.narrow(functional.gelu(self.widen(self.norm2(tokens)))), self.scale2)


class Dino(nn.Module):
    """Takes and gives what ResNet50 does."""

    def __init__(self, safetensors_path: Path) -> None:
        super().__init__()
        weights = load_file(safetensors_path)

        def within(prefix: str) -> dict[str, Tensor]:
            return {name.removeprefix(prefix): one.float() for name, one in weights.items() if name.startswith(prefix)}

        embeddings, self.stem = within("embeddings."), nn.Conv2d(2, _WIDTH, _TOKEN_PX, _TOKEN_PX)
        stem = within("embeddings.patch_embeddings.projection.")
        grey = stem["weight"].sum(1, keepdim=True)
        self.stem.load_state_dict(stem | {"weight": torch.cat([grey, grey / 2], 1)})
        first, places = embeddings["position_embeddings"][:, :1], embeddings["position_embeddings"][:, 1:].mT
        places = places.unflatten(2, (round(places.shape[2] ** 0.5), -1))
        self.places = nn.Parameter(functional.interpolate(places, _TOKENS_ACROSS, mode="bicubic").flatten(2).mT.clone())
        self.first = nn.Parameter(first + embeddings["cls_token"])
        self.blocks = nn.Sequential(*(_Block(within(f"encoder.layer.{number}.")) for number in range(_BLOCKS)))
        self.norm, self.head = nn.LayerNorm(_WIDTH, 1e-6), Head(2 * _WIDTH)

    def forward(self, variants: Tensor) -> Tensor:
        with torch.autocast(variants.device.type, enabled=False):
            linear = variants[:, :1]
            inputs = torch.cat([(linear - _MEAN_GREY) / _GREY_SIGMA, fine_detail(linear)], 1)
            inputs = functional.interpolate(inputs, _TOKEN_PX * _TOKENS_ACROSS, mode="bilinear")
        tokens = self.stem(inputs).flatten(2).mT + self.places
        tokens = self.norm(self.blocks(torch.cat([self.first.expand(len(tokens), -1, -1), tokens], 1)))
        on_line = tokens[:, 1:].unflatten(1, (_TOKENS_ACROSS, -1))[:, :, _MIDDLE_COLUMNS].mean((1, 2))
        return self.head(torch.cat([tokens[:, 0], on_line], 1), variants)
