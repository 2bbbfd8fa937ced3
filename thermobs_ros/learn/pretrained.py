"""The public weights that training starts from. docs/training.md gives their authors and licences."""

from pathlib import Path

from huggingface_hub import hf_hub_download

RESNET18, RESNET50, DINO = "timm/resnet18.a1_in1k", "timm/resnet50.a1_in1k", "facebook/dinov2-small"


def downloaded(model: str) -> Path:
    return Path(hf_hub_download(model, "model.safetensors"))
