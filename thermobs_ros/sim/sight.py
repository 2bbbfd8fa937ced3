"""Labels for the parts of obstacles that nothing nearer hides."""

from dataclasses import replace

import cv2
import numpy as np

from thermobs_ros.core.labels import Label

_STEEPEST_LEAN = 0.65


class Sight:
    """For an image that is painted from far to near."""

    def __init__(self, image: np.ndarray) -> None:
        self._image = image
        self._drawn: list[tuple[Label, np.ndarray]] = []

    def note(self, label: Label | None) -> None:
        """Of an obstacle that has just been painted."""
        if label:
            self._drawn.append((label, _along(self._image, label)))

    def labels(self) -> list[Label]:
        return [
            part for label, before in self._drawn for part in _in_sight(label, before == _along(self._image, label))
        ]


def _along(image: np.ndarray, label: Label) -> np.ndarray:
    xs, ys = np.linspace(label.top, label.base, 40, dtype=np.float32).T[:, None]
    return cv2.remap(image, xs.copy(), ys.copy(), cv2.INTER_NEAREST)[0]


def _in_sight(label: Label, is_seen: np.ndarray) -> list[Label]:
    """The longest stretch that shows. The rest may show in glimpses, so it counts neither way."""
    if abs(label.base[0] - label.top[0]) > _STEEPEST_LEAN * label.height_px:
        top, base = sorted((label.top, label.base), key=lambda end: end[1])
        return [replace(label, top=top, base=base, ignore=True)]
    is_open = np.convolve(is_seen, np.ones(5), "same") > 2
    edges = np.flatnonzero(np.diff(np.concatenate([[0], is_open, [0]]))).reshape(-1, 2)
    if not len(edges):
        return []
    points = np.linspace(label.top, label.base, len(is_seen) + 1)
    top, base = points[edges[np.argmax(edges[:, 1] - edges[:, 0])]].tolist()
    return [replace(label, top=tuple(top), base=tuple(base)), replace(label, ignore=True)]
