"""The small kernels that several stages share, against numpy and OpenCV."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from thermobs_ros.core.arrays import greatest_first, halved, median_of, next_overlap
from thermobs_ros.core.candidates.patches import cut_patches
from thermobs_ros.core.ego.corners import flow_image, shrink_of

VALUES = st.lists(st.floats(-1e6, 1e6, width=32).map(lambda value: value + 0.0), min_size=1, max_size=300)


@given(VALUES)
@settings(deadline=None)
def test_sort_is_downwards_and_keeps_ties_in_order(values):
    values = np.array(values * 2, np.float32)
    assert greatest_first(values).tolist() == np.argsort(-values, kind="stable").tolist()


@given(VALUES)
@settings(deadline=None)
def test_median_is_numpys(values):
    values = np.array(values, np.float32)
    assert np.isclose(median_of(values), np.median(values), atol=1e-30)


def test_halving_is_opencvs_and_drops_an_odd_row_and_column():
    image = np.random.default_rng(0).integers(0, 65536, (41, 71), np.uint16)
    assert np.array_equal(halved(image), cv2.resize(image[:40, :70], (35, 20), interpolation=cv2.INTER_AREA))


def test_overlaps_are_met_in_turn():
    lefts = np.arange(100) % 25
    boxes = np.array([lefts, lefts + 1, 0 * lefts, 0 * lefts + 9], np.float32)
    assert [next_overlap(boxes, start, 70, (3.2, 3.8, 2.0, 4.0)) for start in (0, 3, 4, 54, 70)] == [3, 3, 28, 70, 70]
    assert next_overlap(boxes, 0, 70, (3.2, 3.8, 9.0, 12.0)) == 70


@pytest.mark.parametrize("shape", [(32, 32), (130, 402), (301, 1283), (768, 1024)])
def test_the_flow_image_is_what_opencv_would_make(shape):
    counts = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 65536, shape, np.uint16), (0, 0), 3)
    image = flow_image(counts, 400)
    shrink = shrink_of(shape[::-1], image)
    whole = counts[: len(image) * shrink, : image.shape[1] * shrink].astype(np.float32)
    small = cv2.resize(whole, image.shape[::-1], interpolation=cv2.INTER_AREA)
    detail = small - cv2.blur(small, (15, 15))
    assert image == pytest.approx(np.clip(128 + 16 * detail / np.abs(detail).mean(), 0, 255), abs=1)


@pytest.mark.parametrize("sign", [1, -1])
def test_patch_is_its_pixels_stretched_between_the_third_from_each_end(sign):
    image = np.random.default_rng(0).integers(20_000, 40_000, (100, 100), np.uint16)
    image[[30, 40, 50], 25], image[60, [30, 40, 50]] = (65_535, 60_000, 50_000), (0, 5_000, 10_000)
    line = np.array([[49.5, 29.5, 49.5, 69.5, 1, sign, 8, 0]], np.float32)  # at this length, the scale is one
    values = sign * image[18:82, 18:82].astype(float)
    expected = np.interp(values, np.sort(values, axis=None)[[2, -3]], (0, 255))
    assert cut_patches(image, line, 0.0)[0, 1:] == pytest.approx(expected[1:], abs=0.51)
