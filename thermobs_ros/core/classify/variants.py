"""What the networks take. It needs no compiler, which spares the classifier's process a third of its memory."""

import numpy as np

PATCH_PX = 64
GAMMAS = (1.0, 0.5, 2.0)
# Turning and scaling a patch hides its line's lean, length and width, so its first three pixels state them.
LINE_FEATURES = np.s_[..., 0, :3]


def gamma_variants(patches: np.ndarray) -> np.ndarray:
    """From uint8 patches to float32 (n, 3, 64, 64) from 0 to 1, with one channel for each of GAMMAS."""
    variants = np.empty((len(patches), len(GAMMAS), PATCH_PX, PATCH_PX), np.float32)
    linear = np.multiply(patches, np.float32(1 / 255), out=variants[:, 0])
    np.sqrt(linear, out=variants[:, 1])
    np.square(linear, out=variants[:, 2])
    variants[LINE_FEATURES] = variants[:, :1][LINE_FEATURES]
    return variants
