"""This stage's settings."""

from dataclasses import dataclass

from thermobs_ros.core.declare import choice, free, number


@dataclass
class ClassifierParams:
    model_dir: str = free("", "Folder written by `thermobs train`. Empty means the shipped model.", fixed=True)
    backend: str = choice(
        ("auto", "tensorrt", "cuda", "cpu"), "What runs ResNet50. Only `auto` falls back.", fixed=True
    )
    threads: int = number(1, 1, 64, "CPU threads for the networks.", fixed=True)
    gammas: str = choice(("stacked", "best_of_three"), "The three gammas as one input, or as three passes.")
    gate_score: float = number(
        0.3, 0.0, 1.0, "The gate drops patches under this score (in a still, at most 0.2). 0 turns it off."
    )
    min_score: float = number(0.75, 0.0, 1.0, "Score that makes a verdict a hit.")
    gate_weight: float = number(0.25, 0.0, 1.0, "The gate's share in the score. ResNet50 has the rest.")
    strength_weight: float = number(
        2.0, 0.0, 10.0, "How far a line's strength, as a prior, moves its score. 0 leaves it alone."
    )
    solid_odds: float = number(
        4.0, 1.0, 100.0, "The odds of a line that parallax shows to be fixed and upright are so many times higher."
    )
    schedule: str = choice(("by_need", "all"), "Judge only tracks that need a verdict, or every candidate.")
    patches_per_round: int = number(
        5, 1, 1000, "With `by_need`: ResNet50 patches spent on clutter a round, on average."
    )
    burst_patches: int = number(24, 1, 1000, "With `by_need`: most ResNet50 patches in one round.")
