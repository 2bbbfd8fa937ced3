"""A straight line through a structure's levels."""

import numpy as np

from thermobs_ros.core.kernel import inner_kernel


@inner_kernel
def fitted_line(shares: np.ndarray, columns: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """By least squares: its column at the top, and its run to the base. `shares` are of the way down."""
    total = sum_t = sum_tt = sum_x = sum_tx = 1e-9
    for index in range(len(shares)):
        t, x, weight = shares[index], columns[index], weights[index]
        total, sum_t, sum_tt = total + weight, sum_t + weight * t, sum_tt + weight * t * t
        sum_x, sum_tx = sum_x + weight * x, sum_tx + weight * t * x
    run = (total * sum_tx - sum_t * sum_x) / (total * sum_tt - sum_t * sum_t + 1e-4 * total**2)
    return (sum_x - run * sum_t) / total, run
