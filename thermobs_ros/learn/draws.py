"""Random numbers on the training device, for views that are made there."""

import math

import torch
from torch import Tensor

from thermobs_ros.learn.optimise import DEVICE

Shape = int | tuple[int, ...]


def uniform(shape: Shape, low: float, high: float) -> Tensor:
    return torch.empty(shape, device=DEVICE).uniform_(low, high)


def log_uniform(shape: Shape, low: float, high: float) -> Tensor:
    return uniform(shape, math.log(low), math.log(high)).exp()


def chance(shape: Shape, share: float) -> Tensor:
    return uniform(shape, 0, 1) < share


def sign(shape: Shape, negative_share: float) -> Tensor:
    return 1 - 2 * chance(shape, negative_share)
