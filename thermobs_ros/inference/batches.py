"""What every back end shares: the networks' tensors, and the way from logits to scores."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from thermobs_ros.core.variants import GAMMAS, PATCH_PX

INPUT_NAME, OUTPUT_NAME = "variants", "logits"
PATCH_SHAPE = (len(GAMMAS), PATCH_PX, PATCH_PX)
BATCH = 16  # bounds the memory that a runtime keeps


class PatchNetwork(Protocol):
    backend: str

    def __call__(self, variants: np.ndarray) -> np.ndarray:
        """From gamma variants (n, 3, 64, 64) to n scores from 0 to 1."""


def scores_in_batches(logits_of: Callable[[np.ndarray], np.ndarray], variants: np.ndarray) -> np.ndarray:
    logits = np.concatenate([logits_of(variants[at : at + BATCH]) for at in range(0, len(variants), BATCH)])
    return 0.5 + 0.5 * np.tanh(logits / 2)
