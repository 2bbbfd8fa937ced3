"""Patches that are cut only when asked for. In a round, most tracks need no verdict."""

from dataclasses import dataclass

import numpy as np

from thermobs_ros.core.candidates.patches import cut_patches


@dataclass(frozen=True, eq=False)
class PatchSource:
    """Stands in for the array of all the lines' patches."""

    counts: np.ndarray
    lines: np.ndarray
    upright_lean_rad: float

    def __getitem__(self, indices: np.ndarray) -> np.ndarray:
        return cut_patches(self.counts, self.lines[indices], self.upright_lean_rad)

    def __array__(self, dtype: object = None, copy: object = None) -> np.ndarray:
        return cut_patches(self.counts, self.lines, self.upright_lean_rad)
