"""What each kind of network takes and gives. Every back end and the exporter work from these."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from thermobs_ros.core.classify.variants import GAMMAS, PATCH_PX, gamma_variants
from thermobs_ros.core.errors import NetworkError
from thermobs_ros.core.landing.boxes import BOX_FIELDS, KIND, KINDS
from thermobs_ros.core.landing.context import CONTEXT_CHANNELS, DECOYS
from thermobs_ros.core.landing.crops import CROP_PX
from thermobs_ros.core.landing.levels import LARGEST_SIDE_PX, SIDE_STEP_PX, STRIDES, levels_of

Shape = tuple[int, ...]

# It bounds the memory that a runtime keeps. Each run reads all the weights, so a burst of patches should fit in one.
_BATCH = 24


class LoadedNetwork(Protocol):
    backend: str

    def __call__(self, inputs: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True)
class Port:
    input: str
    output: str
    smallest: Shape  # shapes of the input, which is float32
    usual: Shape
    largest: Shape
    output_shape: Callable[[Shape], Shape]
    gives_logits: bool
    trial: Callable[[], np.ndarray]  # an input on which back ends must agree
    scores_in: Callable[[np.ndarray], np.ndarray] = np.asarray

    def answer(self, run: Callable[[np.ndarray], np.ndarray], inputs: np.ndarray) -> np.ndarray:
        """For any number of inputs, with scores from 0 to 1."""
        batch = self.largest[0]
        outputs = np.concatenate([run(inputs[at : at + batch]) for at in range(0, len(inputs), batch)])
        if not np.isfinite(outputs).all():
            raise NetworkError(f"the network that takes '{self.input}' answered NaN or infinity")
        return 0.5 + 0.5 * np.tanh(outputs / 2) if self.gives_logits else outputs


def _batches_of(channels: int, side_px: int) -> tuple[Shape, Shape, Shape]:
    item = (channels, side_px, side_px)
    return (1, *item), (6, *item), (_BATCH, *item)


def _trial_patches() -> np.ndarray:
    """Noise, and poles from faint to plain."""
    levels = np.random.default_rng(0).normal(80, 12, (20, PATCH_PX, PATCH_PX))
    levels[8:, 12:52, 31:33] += np.linspace(40, 160, 12)[:, None, None]
    return gamma_variants(np.clip(levels, 0, 255).astype(np.uint8))


def _trial_levels() -> np.ndarray:
    """Warm blobs of a person's size, from faint to plain."""
    counts = np.random.default_rng(0).normal(80, 3, (SIDE_STEP_PX, SIDE_STEP_PX))
    for place in range(1, 4):
        counts[32 * place - 7 : 32 * place + 7, 32 * place - 3 : 32 * place + 3] += 25 * place
    return levels_of(counts)[None, None]


PATCHES = Port(
    "variants",
    "logits",
    *_batches_of(len(GAMMAS), PATCH_PX),
    output_shape=lambda shape: shape[:1],
    gives_logits=True,
    trial=_trial_patches,
)
CROPS = Port(
    "chips",  # the name in trained models
    "logits",
    *_batches_of(1, CROP_PX),
    output_shape=lambda shape: (shape[0], len(KINDS)),
    gives_logits=True,
    trial=lambda: _trial_levels().reshape(-1, 1, CROP_PX, CROP_PX),
)
CONTEXTS = Port(
    "contexts",
    "logits",
    *_batches_of(CONTEXT_CHANNELS, CROP_PX),
    output_shape=lambda shape: (shape[0], len(DECOYS)),
    gives_logits=True,
    trial=lambda: CROPS.trial().repeat(CONTEXT_CHANNELS, 1),
)
LEVELS = Port(
    "levels",
    "boxes",
    (1, 1, SIDE_STEP_PX, SIDE_STEP_PX),
    (1, 1, 512, 640),
    (1, 1, LARGEST_SIDE_PX, LARGEST_SIDE_PX),
    output_shape=lambda shape: (1, BOX_FIELDS, sum(shape[2] * shape[3] // stride**2 for stride in STRIDES)),
    gives_logits=False,
    trial=_trial_levels,
    scores_in=lambda answer: answer[:, KIND:].max(2),
)
