"""The legs of a portal, as a harbour crane has: no bracing need show between them, and each may have an outline."""

import numpy as np

from thermobs_ros.core.arrays import norm
from thermobs_ros.core.confirm.merging import are_apart
from thermobs_ros.core.geometry.lines import BASE_X, BASE_Y, CONTRAST, TOP_X, TOP_Y, WIDTH
from thermobs_ros.core.kernel import inner_kernel

_RANGED_DOUBT = 0.4  # of an inverse distance
_SAME_GROUND = 0.15  # of a structure's length


def span_both(line: np.ndarray, mate: np.ndarray, summit_px: complex) -> None:
    """In place. It keeps the axis that passes nearer the summit, and is widened to reach past the other."""
    near, far = sorted((line.copy(), mate), key=lambda one: abs(complex(one[TOP_X], one[TOP_Y]) - summit_px))
    apart_px = norm(near[BASE_X] - far[BASE_X], near[BASE_Y] - far[BASE_Y])
    line[: BASE_Y + 1], line[WIDTH] = near[: BASE_Y + 1], max(near[WIDTH], far[WIDTH], 2 * apart_px)


@inner_kernel
def shares_footing(whole: np.ndarray, depth: np.ndarray, line: np.ndarray, line_depth: np.ndarray) -> bool:
    """Whether a line stands within a ranged structure's box, on the same ground and as far off, as a portal's legs do.

    A line with no depth passes: a brace slides along its legs, and so seems to lie beyond the horizon.
    """
    (inverse, sigma), (line_inverse, line_sigma) = depth, line_depth
    if sigma > _RANGED_DOUBT * inverse or line[CONTRAST] * whole[CONTRAST] < 0:
        return False
    top = complex(whole[TOP_X], whole[TOP_Y])
    down = complex(whole[BASE_X], whole[BASE_Y]) - top
    head, foot = (complex(line[TOP_X], line[TOP_Y]) - top) / down, (complex(line[BASE_X], line[BASE_Y]) - top) / down
    is_in_box = max(abs(head.imag), abs(foot.imag)) * abs(down) < whole[WIDTH] / 2 and head.real > 0
    is_as_far = line_inverse < line_sigma or not are_apart(depth, line_depth)
    return is_in_box and abs(foot.real - 1) < _SAME_GROUND and is_as_far
