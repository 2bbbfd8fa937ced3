"""Draws tapered straight members with sub-pixel coverage. Everything that stands is made of them."""

import numpy as np

from thermobs_ros.core.kernel import kernel

# A member runs from end 0 to end 1. Its width and its heat change linearly along it.
X0, Y0, X1, Y1, WIDTH0, WIDTH1, HEAT0, HEAT1 = range(8)


@kernel
def draw_members(image: np.ndarray, members: np.ndarray, backdrop: np.ndarray, side_heat: float) -> None:
    """Paint members, given in pixels, in order. Each has the value of `backdrop` plus its own heat.

    A pixel takes a member's value in proportion to the area covered, so a pole a tenth of a
    pixel wide has a tenth of its contrast. `side_heat` warms one side, as the sun does.
    """
    rows, columns = image.shape
    for member in members:
        run_x, run_y = member[X1] - member[X0], member[Y1] - member[Y0]
        length = max(np.hypot(run_x, run_y), 1e-6)
        along_x, along_y = run_x / length, run_y / length
        reach = max(member[WIDTH0], member[WIDTH1]) / 2 + 1.5
        first_row, last_row = min(member[Y0], member[Y1]) - reach, max(member[Y0], member[Y1]) + reach
        for y in range(max(int(first_row), 0), min(int(last_row) + 1, rows)):
            left, right = min(member[X0], member[X1]) - reach, max(member[X0], member[X1]) + reach
            if abs(along_y) > 0.1:
                centre = member[X0] + (y - member[Y0]) * along_x / along_y
                left, right = max(left, centre - reach / abs(along_y)), min(right, centre + reach / abs(along_y))
            for x in range(max(int(left), 0), min(int(right) + 1, columns)):
                along = (x - member[X0]) * along_x + (y - member[Y0]) * along_y
                across = (y - member[Y0]) * along_x - (x - member[X0]) * along_y
                share = min(max(along / length, 0.0), 1.0)
                half = (member[WIDTH0] + share * (member[WIDTH1] - member[WIDTH0])) / 2
                cover = overlap(across, -half, half) * overlap(along, 0.0, length)
                heat = member[HEAT0] + share * (member[HEAT1] - member[HEAT0]) + side_heat * across / (half + 1)
                image[y, x] += cover * (backdrop[y, x] + heat - image[y, x])


@kernel
def overlap(centre: float, low: float, high: float) -> float:
    """The part of a pixel that lies between two bounds."""
    return max(min(centre + 0.5, high) - max(centre - 0.5, low), 0.0)
