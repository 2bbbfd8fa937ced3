"""Frames that are out of focus are sharpened, and no others."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from flights import SHORT, azimuths, frames_of, replay, true_azimuths

from thermobs_ros.core.candidates.ridge_lines import find_ridge_lines
from thermobs_ros.core.confirm.merging import merge_lines
from thermobs_ros.core.geometry.lines import CONTRAST, STRENGTH, TOP_X, WIDTH
from thermobs_ros.core.params import Config
from thermobs_ros.core.preprocess.clean import clean
from thermobs_ros.io.config import load_config

POLE_X = 100
PLAIN = replace(Config().preprocess, refocus=False)


def street(blur_px, pole_counts=400):
    """A pole one pixel wide, beside a warm house."""
    picture = np.full((256, 320), 8000.0)
    picture[100:, 180:260] += 1500
    picture[60:180, POLE_X] += pole_counts
    return noisy(cv2.GaussianBlur(picture, (0, 0), blur_px))


def noisy(picture):
    return np.rint(picture + np.random.default_rng(0).normal(0, 3, picture.shape)).astype(np.uint16)


def pole_in(picture, params):
    lines = find_ridge_lines(clean(picture, params), 1.0, Config().candidates)[0]
    return next(line for line in lines if abs(line[TOP_X] - POLE_X) < 1.5 and line[CONTRAST] > 0)


def is_left_alone(picture):
    return np.array_equal(clean(picture, Config().preprocess), clean(picture, PLAIN))


@pytest.mark.parametrize("blur_px", [0.3, 1.0])
def test_a_frame_in_focus_is_left_alone(blur_px):
    assert is_left_alone(street(blur_px))


@pytest.mark.parametrize("level", [0, 8000, 65535])
def test_a_blank_frame_is_left_alone(level):
    assert is_left_alone(np.full((32, 32), level, np.uint16))


def test_a_sloping_horizon_is_not_taken_for_blur():
    y, x = np.indices((256, 320))
    assert is_left_alone(noisy(8000 + 1500 * np.tanh(y - 128 - 0.1 * (x - 160))))


def test_a_hot_thing_that_blooms_is_not_taken_for_blur():
    y, x = np.indices((256, 320))
    assert is_left_alone(noisy(street(0.6) + 40_000 * np.exp(-((x - 40) ** 2 + (y - 40) ** 2) / 50)))


def test_a_blurred_pole_regains_contrast_and_narrows():
    plain, sharpened = (pole_in(street(2.0), params) for params in (PLAIN, Config().preprocess))
    assert sharpened[CONTRAST] > 1.5 * plain[CONTRAST]
    assert sharpened[WIDTH] < plain[WIDTH]


def test_a_faint_sharp_mast_survives_a_frame_that_soft_cloud_makes_look_blurred():
    picture = np.tile(8000 + 1500 * np.tanh((np.arange(320) - 240) / 8), (256, 1))
    picture[60:180, POLE_X] += 6
    picture = noisy(picture)
    assert not is_left_alone(picture)
    assert pole_in(picture, Config().preprocess)[STRENGTH] > 0.9 * pole_in(picture, PLAIN)[STRENGTH]


def test_the_halos_of_sharpened_masts_are_not_reported():
    frames = [cv2.GaussianBlur(frame, (0, 0), 2.0) for frame in frames_of(SHORT)]
    assert not is_left_alone(frames[-1])
    assert azimuths(replay(frames)[-1]) == pytest.approx(true_azimuths(), abs=0.2)


def test_the_papers_recipe_does_not_sharpen():
    assert not load_config("paper").preprocess.refocus


@pytest.mark.parametrize("halo_share", [0.3, 0.9])
@pytest.mark.parametrize(("aside_px", "leaders"), [(3, [0, -1, -1]), (8, [0, 1, 2])])
def test_weaker_lines_of_the_other_polarity_are_halos_only_while_they_touch(halo_share, aside_px, leaders):
    halos = ([x, 48, x, 120, 3, -600 * halo_share, 9, 0] for x in (100 - aside_px, 100 + aside_px))
    lines = np.float32([[100, 50, 100, 120, 2, 600, 15, 0], *halos])
    assert merge_lines(lines, np.tile([0.004, 1e-4], (3, 1)), 0.0)[0].tolist() == leaders
