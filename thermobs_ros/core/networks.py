"""The networks as the stages see them: functions from an array to an array."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

Network = Callable[[np.ndarray], np.ndarray]  # `inference.ports` gives each one's shapes


class LandingNetworks(NamedTuple):
    detector: Network
    verifier: Network
    context: Network


class Networks(NamedTuple):
    """A process loads only those that its own stages run."""

    resnet: Network | None = None
    gate: Network | None = None
    landing_zone: LandingNetworks | None = None
    wires: Network | None = None
