"""A second opinion from DINOv2. It is far too slow to fly, but it errs elsewhere than a ResNet50 from simulation."""

from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional
from tqdm import tqdm

from thermobs_ros.core.classify.variants import LINE_FEATURES
from thermobs_ros.learn.optimise import DEVICE, bfloat16

_WIDTH, _HEADS, _BLOCKS = 384, 6, 12
_TOKEN_PX, _TOKENS_ACROSS = 14, 8
_MIDDLE_COLUMNS = slice(_TOKENS_ACROSS // 2 - 1, _TOKENS_ACROSS // 2 + 1)  # those on the line
_MEAN_GREY, _GREY_SIGMA = 0.45, 0.225  # of its photographs
_BATCH = 32
_RIDGE, _PROBE_STEPS = 0.003, 80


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


class _Dino(nn.Module):
    """From uint8 patches to what it sees in each as a whole, and along its line."""

    def __init__(self, safetensors_path: Path) -> None:
        super().__init__()
        weights = load_file(safetensors_path)

        def within(prefix: str) -> dict[str, Tensor]:
            return {name.removeprefix(prefix): one.float() for name, one in weights.items() if name.startswith(prefix)}

        embeddings, stem = within("embeddings."), within("embeddings.patch_embeddings.projection.")
        self.stem = nn.Conv2d(1, _WIDTH, _TOKEN_PX, _TOKEN_PX)
        self.stem.load_state_dict(stem | {"weight": stem["weight"].sum(1, keepdim=True)})
        first, places = embeddings["position_embeddings"][:, :1], embeddings["position_embeddings"][:, 1:].mT
        places = places.unflatten(2, (round(places.shape[2] ** 0.5), -1))
        self.places = nn.Parameter(functional.interpolate(places, _TOKENS_ACROSS, mode="bicubic").flatten(2).mT)
        self.first = nn.Parameter(first + embeddings["cls_token"])
        self.blocks = nn.Sequential(*(_Block(within(f"encoder.layer.{number}.")) for number in range(_BLOCKS)))

    def forward(self, patches: Tensor) -> Tensor:
        greys = (patches[:, None] / 255 - _MEAN_GREY) / _GREY_SIGMA
        tokens = self.stem(functional.interpolate(greys, _TOKEN_PX * _TOKENS_ACROSS, mode="bilinear")).flatten(2).mT
        tokens = torch.cat([self.first.expand(len(tokens), -1, -1), tokens + self.places], 1)
        tokens = functional.layer_norm(self.blocks(tokens), (_WIDTH,))
        on_line = tokens[:, 1:].unflatten(1, (_TOKENS_ACROSS, -1))[:, :, _MIDDLE_COLUMNS].mean((1, 2))
        return torch.cat([tokens[:, 0], on_line, patches[LINE_FEATURES]], 1)


def dino_logits(safetensors_path: Path, patches: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """For every patch, from one linear layer that is fitted to `classes`, which are those of the first patches."""
    network, batches = _Dino(safetensors_path).to(DEVICE), torch.from_numpy(patches).split(_BATCH)
    with torch.no_grad(), bfloat16():
        features = torch.cat([network(one.to(DEVICE)).float().cpu() for one in tqdm(batches, "dino", mininterval=10)])
    known, wanted = features[: len(classes)], torch.from_numpy(classes).float()
    features = (features - known.mean(0)) / (known.std(0) + 1e-6)
    probe = nn.Linear(features.shape[1], 1)
    optimiser = torch.optim.LBFGS(probe.parameters(), max_iter=_PROBE_STEPS, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        misfit = functional.binary_cross_entropy_with_logits(probe(features[: len(classes)])[:, 0], wanted)
        (total := misfit + _RIDGE * probe.weight.square().sum()).backward()
        return total

    optimiser.step(loss)
    return probe(features)[:, 0].detach().numpy()
