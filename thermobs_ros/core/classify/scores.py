"""One score for a line, from the two networks and from how far it stands out of the clutter. They add as log-odds."""

import numpy as np

from thermobs_ros.core.classify.params import ClassifierParams

_EVEN_STRENGTH = 8.0
_GLARING_STRENGTH = 26.0  # a thin pole that crosses the whole frame looks like a stripe, but is far stronger
_SUREST = 1e-3


def with_prior(scores: np.ndarray, strengths: np.ndarray, is_solid: np.ndarray, params: ClassifierParams) -> np.ndarray:
    """Real scenes hold far more faint lines for each faint pole than training scenes can afford to."""
    ratios = np.clip(strengths / _EVEN_STRENGTH, 0.5, 2) * np.clip(strengths / _GLARING_STRENGTH, 1, 2)
    odds = ratios**params.strength_weight * np.where(is_solid, params.solid_odds, 1)
    return scores * odds / (scores * odds + 1 - scores)


def pooled(resnet_scores: np.ndarray, gate_scores: np.ndarray, params: ClassifierParams) -> np.ndarray:
    """On clutter unlike any that it was trained on, ResNet50 is sure of itself and wrong. The gate errs elsewhere."""
    odds = _odds(resnet_scores) ** (1 - params.gate_weight) * _odds(gate_scores) ** params.gate_weight
    return odds / (1 + odds)


def lead(scores: np.ndarray, others: np.ndarray | float) -> np.ndarray:
    """How far above the others they are, in log-odds."""
    return np.log(_odds(scores) / _odds(np.asarray(others)))


def _odds(scores: np.ndarray) -> np.ndarray:
    return (scores + _SUREST) / (1 - scores + _SUREST)
