"""Drawn things that pass for people. Each is a picture with zero around and 1 at most, cropped to the thing."""

import string

import cv2
import numpy as np
from numpy.random import Generator

_SIDE_PX = 96
_WORDS = ("WHITE HOT", "BLACK HOT", "REC", "ALT", "ZOOM", "GPS", "NE", "SW", "m/s", "%", "C", "(", ")", ":", ".", "-")
_FONTS = (cv2.FONT_HERSHEY_SIMPLEX, cv2.FONT_HERSHEY_DUPLEX, cv2.FONT_HERSHEY_PLAIN, cv2.FONT_HERSHEY_TRIPLEX)


def cropped(picture: np.ndarray) -> np.ndarray:
    left, top, width, height = cv2.boundingRect((picture > 0.15 * picture.max()).astype(np.uint8))
    return picture[top : top + height, left : left + width].astype(np.float32) / float(picture.max())


def drawn_flyer(rng: Generator) -> np.ndarray:
    """A body with wings, a tail or rotors, at any bank."""
    picture, middle = np.zeros((_SIDE_PX, _SIDE_PX), np.uint8), _SIDE_PX // 2
    bank_deg = rng.normal(0, rng.choice([10, 60]))
    for _ in range(rng.integers(5)):
        turn_rad, length = np.radians(bank_deg + rng.choice([0, 180]) + rng.normal(0, 30)), rng.uniform(18, 44)
        tip = round(middle + length * np.cos(turn_rad)), round(middle + length * np.sin(turn_rad))
        cv2.line(picture, (middle, middle), tip, int(rng.integers(70, 255)), int(rng.integers(2, 10)))
    cv2.ellipse(
        picture, (middle, middle), (int(rng.integers(10, 26)), int(rng.integers(6, 13))), bank_deg, 0, 360, 255, -1
    )
    return cropped(picture)


def drawn_text(rng: Generator) -> np.ndarray:
    """A line of a camera's own display: words and numbers, or a battery."""
    picture = np.zeros((_SIDE_PX, 12 * _SIDE_PX), np.uint8)
    if rng.random() < 0.12:
        right = int(rng.integers(70, 110))
        cv2.rectangle(picture, (10, 20), (right, 60), 255, int(rng.integers(2, 6)))
        picture[26:55, 16 : rng.integers(20, right - 4)] = rng.integers(255)
        picture[32:48, right : right + 8] = 255
        return cropped(picture)
    makers = (
        lambda: str(rng.integers(10 ** rng.integers(1, 4))),
        lambda: f"{rng.uniform(0, 20):.2f}",
        lambda: str(rng.choice(_WORDS)),
        lambda: "".join(rng.choice(list(string.ascii_uppercase), rng.integers(1, 5))),
    )
    words = [makers[0](), *(makers[rng.integers(len(makers))]() for _ in range(rng.integers(4)))]
    text = (" " * rng.integers(1, 4)).join(rng.permutation(words))
    cv2.putText(picture, text, (8, 64), int(rng.choice(_FONTS)), 1.5, 255, int(rng.choice([1, 1, 2, 3, 5])))
    return cropped(picture)
