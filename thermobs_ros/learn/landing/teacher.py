"""The detector's teacher: the same neck and heads on ResNet18, which brings what it learnt from ImageNet."""

from pathlib import Path

from safetensors.torch import load_file
from torch import Tensor, nn

from thermobs_ros.learn.landing.networks import Detector


class _BasicBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1, self.bn1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs)
        self.conv2, self.bn2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False), nn.BatchNorm2d(outputs)
        self.downsample = nn.Sequential()
        if stride > 1:
            self.downsample = nn.Sequential(nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs))

    def forward(self, features: Tensor) -> Tensor:
        branch = self.bn2(self.conv2(self.bn1(self.conv1(features)).relu_()))
        return (branch + self.downsample(features)).relu_()


def teacher_from(safetensors_path: Path) -> Detector:
    """ResNet18's pooling is left out, so that a person still covers a few cells after its third stage."""
    parts = nn.ModuleDict({"conv1": nn.Conv2d(1, 64, 7, 2, 3, bias=False), "bn1": nn.BatchNorm2d(64)})
    for number, (inputs, outputs) in enumerate(((64, 64), (64, 128), (128, 256)), 1):
        parts[f"layer{number}"] = nn.Sequential(_BasicBlock(inputs, outputs), _BasicBlock(outputs, outputs))
    weights = load_file(safetensors_path)
    weights["conv1.weight"] = weights["conv1.weight"].sum(1, keepdim=True)
    parts.load_state_dict({name: weights[name] for name in parts.state_dict()})
    teacher = Detector(has_attention=True, widths=(128, 256, 256, 256), neck_widths=(96, 128, 128, 128))
    teacher.stem = nn.Sequential(parts["conv1"], parts["bn1"], nn.ReLU(inplace=True), parts["layer1"])
    teacher.stages[0], teacher.stages[1] = parts["layer2"], parts["layer3"]
    return teacher
