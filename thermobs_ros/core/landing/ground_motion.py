"""How the ground has moved in the picture from one searched frame to the next, by the camera's own motion."""

from dataclasses import replace

import numpy as np

from thermobs_ros.core.ego.state import Ego, ground_homography, lens_of
from thermobs_ros.core.frame import FrameInfo
from thermobs_ros.core.geometry.lines import BASE_Y, TOP_X


class GroundMotion:
    def __init__(self) -> None:
        self._previous: tuple[int, Ego] | None = None

    def step(self, info: FrameInfo, ego: Ego) -> np.ndarray:
        """The homography since the last step, in input pixels."""
        (epoch, before), self._previous = self._previous or (info.epoch, ego), (info.epoch, ego)
        if epoch != info.epoch:
            return np.eye(3)
        if before.leg != ego.leg:  # the scale has changed, so only the turn is known
            before = replace(before, position=ego.position)
        return ground_homography(before, ego, lens_of(info))


def warped(points: np.ndarray, homography: np.ndarray) -> np.ndarray:
    moved = points @ homography[:, :2].T + homography[:, 2]
    return moved[:, :2] / np.maximum(moved[:, 2:], 0.05)  # what is now behind the camera lands far outside the frame


def move_lines(lines: np.ndarray, homography: np.ndarray) -> None:
    lines[:, TOP_X : BASE_Y + 1] = warped(lines[:, TOP_X : BASE_Y + 1].reshape(-1, 2), homography).reshape(-1, 4)
