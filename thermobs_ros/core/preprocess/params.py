"""This stage's settings."""

from dataclasses import dataclass

from thermobs_ros.core.declare import choice, free, number


@dataclass
class PreprocessParams:
    dead_pixels: str = choice(
        ("isolated", "median", "none"), "Repair pixels unlike all eight neighbours, or unlike their 3x3 median."
    )
    median_counts: int = number(50, 0, 65535, "With `median`: the deviation that marks a dead pixel.")
    destripe: bool = free(True, "Estimate and remove column stripes.")
    refocus: bool = free(True, "Sharpen frames that are out of focus. Sharp ones are left as they are.")
    bilateral: bool = free(False, "Apply a 5x5 bilateral filter.")
    bilateral_sigma_px: float = number(2.0, 0.1, 10.0, "Spatial sigma of the bilateral filter.")
    bilateral_sigma_counts: float = number(20.0, 0.1, 10000.0, "Intensity sigma of the bilateral filter.")
