"""Boxes around people and vehicles, as rows of a float32 array. They run along pixel edges, as COCO's do."""

import numpy as np

LEFT, TOP, RIGHT, BOTTOM, KIND, SCORE = range(6)
BOX_FIELDS = 6
# The last two occur in labels only, and are scored neither way. Training takes a bicycle for background.
PERSON, VEHICLE, BICYCLE, UNSURE = range(4)
KINDS = ("person", "vehicle")


def no_boxes() -> np.ndarray:
    return np.empty((0, BOX_FIELDS), np.float32)


def centres_of(boxes: np.ndarray) -> np.ndarray:
    return (boxes[:, :RIGHT] + boxes[:, RIGHT:KIND]) / 2


def sizes_of(boxes: np.ndarray) -> np.ndarray:
    return boxes[:, RIGHT:KIND] - boxes[:, :RIGHT]


def are_within(boxes: np.ndarray, image: np.ndarray) -> np.ndarray:
    """Which boxes keep clear of the image's edges."""
    return ((boxes[:, :RIGHT] > 0) & (boxes[:, RIGHT:KIND] < image.shape[::-1])).all(1)
