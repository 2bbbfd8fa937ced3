"""This stage's settings."""

from dataclasses import dataclass

from thermobs_ros.core.declare import choice, free, number


@dataclass
class WireParams:
    enabled: bool = free(True, "Look for wires.", fixed=True)
    model_dir: str = free("", "Folder written by `thermobs train --wires`. Empty means the shipped model.", fixed=True)
    every_n_frames: int = number(8, 1, 100, "Wires are looked for in every Nth fresh frame.")
    every_s: float = number(0.38, 0.01, 100.0, "With a slow camera the next search comes sooner, after this long.")
    search: str = choice(("quick", "full"), "Within a budget for each search, or all of the picture, as in a still.")
    min_score: float = number(0.5, 0.0, 1.0, "Score that makes a sighting a hit.")
    hits: int = number(4, 1, 8, "Hits within the last eight searches that confirm a wire. With 1, one picture decides.")
    infer_spans: bool = free(True, "Report the spans and guys that ranged supports imply, where no wire shows.")
