"""When each track next needs a verdict, and which go first when there are too many."""

import math
from dataclasses import dataclass, field

import numpy as np

_GATED_WAIT_ROUNDS, _LONGEST_GATED_WAIT_ROUNDS = 2, 10
_LONGEST_WAIT_ROUNDS = 8
_CONFIRMED_WAIT_ROUNDS = 12
_PLAIN_CLUTTER = 0.05  # a gate score that earns a longer wait
_NEAR_MISS = 0.4  # of the score for a hit
_CHANGED_STRENGTH = 1.7  # a ratio; such a line is no longer the one that was judged
# Priorities are counted in rounds of waiting.
_SURE_GATE_ROUNDS, _HALF_CONFIRMED_ROUNDS = 8, 4
_SETTLED_ROUNDS, _SETTLED_PATIENCE = -2, 4
_DRIFT_PER_ROUND = 0.5  # the variance that a track's log-odds gain
_LONGEST_RECALL_ROUNDS = 30


def recall_rounds(margins: np.ndarray, gate_shifts: np.ndarray) -> np.ndarray:
    """How long ResNet50's score of a track may stand in for a new one: until drift could have undone a hit.

    Both are log-odds: the score's lead over a miss, and how far the gate's has moved since ResNet50 ran.
    """
    return np.minimum((np.maximum(margins, 0) ** 2 - gate_shifts**2) / _DRIFT_PER_ROUND, _LONGEST_RECALL_ROUNDS)


@dataclass(slots=True)
class Need:
    first_round: int
    due_round: int = field(init=False)
    seen_round: int = field(init=False)
    hits: int = 0  # in a row
    misses: int = 0  # clear ones, in a row
    gatings: int = 0  # in a row
    followed_misses: int = 0  # once confirmed, so many misses are followed up at once
    strength: float = 0.0  # at the last verdict
    is_solid: bool = False
    resnet_score: float = math.nan  # the latest
    resnet_round: int = 0
    gate_score: float = math.nan  # in that round

    def __post_init__(self) -> None:
        self.due_round = self.seen_round = self.first_round

    def see(self, round_now: int, strength: float, is_solid: bool) -> None:
        """A line that has changed is judged again at once, unless that only bears out its last verdict."""
        has_grown = strength > _CHANGED_STRENGTH * self.strength or (is_solid and not self.is_solid)
        if _CHANGED_STRENGTH * strength < self.strength if self.hits else has_grown:
            self.due_round, self.misses = min(self.due_round, round_now), 0
        self.seen_round, self.is_solid = round_now, is_solid

    def is_confirmed(self, hits_needed: int) -> bool:
        return self.hits * (1 + self.is_solid) >= hits_needed

    def is_settled(self, hits_needed: int) -> bool:
        return self.is_confirmed(hits_needed) or (self.misses > 0 and not self.followed_misses)

    def priority(self, round_now: int, gate_score: float, hits_needed: int) -> float:
        """The oldest need first, with a head start for the likely and the half confirmed."""
        waited, likely = round_now - self.due_round, _SURE_GATE_ROUNDS * gate_score
        if self.is_settled(hits_needed):
            return waited / _SETTLED_PATIENCE + _SETTLED_ROUNDS + likely
        return waited + _HALF_CONFIRMED_ROUNDS * (self.hits > 0) + likely

    def hit(self, round_now: int, hits_needed: int, window: int) -> None:
        self.hits, self.misses, self.gatings = self.hits + 1, 0, 0
        is_confirmed = self.is_confirmed(hits_needed)
        self.followed_misses = window if is_confirmed else self.followed_misses
        self.due_round = round_now + (_CONFIRMED_WAIT_ROUNDS if is_confirmed else 1)

    def miss(self, round_now: int, score: float, min_score: float, is_gated: bool) -> None:
        self.hits, self.gatings = 0, self.gatings * is_gated
        if is_gated:
            self.gatings += 1
            wait = min(_GATED_WAIT_ROUNDS * (1 + (score < _PLAIN_CLUTTER)) * self.gatings, _LONGEST_GATED_WAIT_ROUNDS)
        elif score >= _NEAR_MISS * min_score:
            self.misses, wait = 0, 1
        else:
            self.misses += 1
            wait = min(1 + self.misses, _LONGEST_WAIT_ROUNDS)
        if self.followed_misses:
            self.followed_misses, wait = self.followed_misses - 1, 1
        self.due_round = round_now + wait
