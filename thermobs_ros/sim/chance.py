"""Random draws that the made-up scenes share."""

import math
from typing import TypeVar

import numpy as np
from numpy.random import Generator

_Choice = TypeVar("_Choice")


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return low * math.exp(rng.random() * math.log(high / low))


def pick(rng: Generator, weights: dict[_Choice, float]) -> _Choice:
    ends = np.cumsum([*weights.values()])
    return [*weights][np.searchsorted(ends, rng.random() * ends[-1], "right")]


def contrast(rng: Generator, low: float, high: float, warm_share: float = 0.5) -> float:
    return log_uniform(rng, low, high) * (1 if rng.random() < warm_share else -1)
