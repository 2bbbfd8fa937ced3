"""What a camera draws is no obstacle, and what only stands still is not taken for drawn."""

import cv2
import numpy as np
import pytest
from flights import replay
from forms import assert_reads_as_clean, compressed, grey_frames, pictures_of

from thermobs_ros.core.ingest.decode import EIGHT_BIT_STEP
from thermobs_ros.core.ingest.panels import hard_edges
from thermobs_ros.core.status import Reason
from thermobs_ros.io.sources import open_recording

GROUND = cv2.GaussianBlur(np.random.default_rng(0).normal(110, 130, (400, 600)).astype(np.float32), (0, 0), 2.5)


def ground(shift_px=0.0, zoom=1.0):
    """Seen by a camera that has turned sideways, or has flown at the picture's centre."""
    view = np.array([[1 / zoom, 0, 300 + shift_px - 160 / zoom], [0, 1 / zoom, 200 - 128 / zoom]])
    return cv2.warpAffine(GROUND, view, (320, 256), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP).astype(np.uint8)


def with_pole(levels, level=250, x=160):
    """Blurred, as through a lens."""
    cover = np.zeros(levels.shape, np.float32)
    cover[70:190, x - 1 : x + 2] = 1
    return (levels + cv2.GaussianBlur(cover, (0, 0), 0.7) * (level - levels.astype(np.float32))).astype(np.uint8)


def with_line(levels, level=255, x=160):
    return cv2.line(levels, (x, 70), (x, 189), level, 2)


def with_display(pixels, index, colour=(255, 255, 255)):
    pixels = cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR)
    cv2.drawMarker(pixels, (150, 128), colour, cv2.MARKER_CROSS, 50)
    cv2.line(pixels, (290, 50), (290, 210), colour, 2)
    for y in range(50, 211, 20):
        cv2.line(pixels, (284, y), (290, y), colour)
    return with_clock(pixels, index, colour)


def with_clock(pixels, index, colour=255):
    return cv2.putText(pixels, f"12:00:{index / 30:06.3f}", (8, 18), 0, 0.45, colour)


def contrast_left(frames, x=160):
    """Of the upright line at `x`, in the last picture."""
    levels = pictures_of(frames)[-1].counts[75:185] / EIGHT_BIT_STEP
    return abs(levels[:, x].mean() - levels[:, [x - 6, x + 6]].mean())


@pytest.mark.parametrize("colour", [(255, 255, 255), (0, 255, 0)], ids=["white", "green"])
def test_compressed_display_gives_the_obstacles_of_the_clean_form(colour, tmp_path):
    frames = (with_display(one, index, colour) for index, one in enumerate(grey_frames()))
    assert_reads_as_clean(replay(compressed(frames, tmp_path)))


def test_crosshair_and_its_scale_are_painted_out_of_a_single_still():
    still = with_display(ground(), 0)
    assert max(contrast_left([still], x) for x in (150, 290)) < 10
    assert pictures_of([still], remove_symbols=False)[0].counts[110, 150] == 255 * EIGHT_BIT_STEP


def test_white_line_goes_as_soon_as_the_scene_slides_past_it():
    assert contrast_left([with_line(ground(0.7 * index)) for index in range(10)]) < 10


def test_grey_line_goes_once_the_scene_has_slid_both_ways():
    frames = [with_line(ground(abs(index - 12) * 0.7), 190) for index in range(45)]
    assert contrast_left(frames[:12]) > 60 and contrast_left(frames) < 10


@pytest.mark.parametrize(
    "scene",
    [
        lambda index: with_pole(ground() + np.uint8(index % 2)),
        lambda index: with_pole(ground(0.5 * index)),
        lambda index: with_pole(ground(zoom=1 + 0.01 * index)),
        lambda index: with_line(ground(zoom=1 + 0.01 * index)),
    ],
    ids=["fixed camera", "clouds drift behind it", "dead ahead", "dead ahead, white and sharp"],
)
def test_pole_that_stays_put_survives(scene):
    assert not any(one.notes for one in pictures_of([scene(index) for index in range(60)]))


def test_mast_behind_the_crosshair_survives():
    scenes = (with_pole(ground(zoom=1 + 0.01 * index), 200) for index in range(20))
    levels = pictures_of([cv2.drawMarker(one, (160, 128), 255, cv2.MARKER_CROSS, 60, 2) for one in scenes])[-1].counts
    assert levels[75:185, 160].min() > 180 * EIGHT_BIT_STEP > levels[128, 135:150].max()


def test_symbol_that_is_switched_off_is_no_longer_painted_over():
    frames = [with_line(ground(0.7 * index)) if index < 12 else ground(0.7 * index) for index in range(18)]
    pictures = pictures_of(frames)
    assert pictures[11].notes and np.array_equal(pictures[-1].counts // EIGHT_BIT_STEP, frames[-1])


def test_inset_is_painted_out_and_the_scene_in_a_drawn_box_is_not():
    inset, boxed = [], []
    for index in range(20):
        scene = with_pole(ground(0.7 * index), 220, 270 - index)
        boxed.append(cv2.rectangle(scene.copy(), (220, 20), (305, 110), 255))
        scene[20:110, 220:305] = 255 - with_pole(ground(-index), 220, 40 + index)[60:150, 10:95] // 2
        inset.append(scene)
    assert pictures_of(inset)[-1].counts[30:100, 230:295].max() < 170 * EIGHT_BIT_STEP
    assert np.array_equal(pictures_of(boxed)[-1].counts[30:100, 230:295] // EIGHT_BIT_STEP, boxed[-1][30:100, 230:295])


@pytest.mark.parametrize("is_compressed", [False, True])
def test_ticking_clock_hides_no_freeze(is_compressed, tmp_path):
    frames = [with_clock(ground(index if index < 20 else max(19, index - 25)), index) for index in range(52)]
    frozen = [
        Reason.FROZEN in one.reasons for one in pictures_of(compressed(frames, tmp_path) if is_compressed else frames)
    ]
    assert not any(frozen[:23]) and all(frozen[26:45]) and not any(frozen[49:])


def test_still_scene_in_which_only_a_bird_moves_is_not_frozen():
    frames = [cv2.circle(ground(min(index, 19)), (30 + index, 15), 2, 255, -1) for index in range(40)]
    assert all(one.is_fresh for one in pictures_of(frames))


@pytest.mark.parametrize("clip", ["AIRPLANE_002", "BIRD_020", "HELICOPTER_022", "HELICOPTER_031"])
def test_real_clips_are_left_alone(clip, real_data):
    pictures = pictures_of(shot.pixels for shot in open_recording(real_data / f"halmstad/IR_{clip}.mp4").shots)
    assert not any(one.notes for one in pictures)
    assert np.mean([bool(one.reasons) for one in pictures]) < 0.1


@pytest.mark.parametrize("sign", [1, -1])
def test_only_a_clear_step_within_one_pixel_is_a_hard_edge(sign):
    rows = 128 + sign * np.array([[0, 0, 0, 40, 40, 40], [0, 0, 10, 30, 40, 40], [0, 0, 0, 7, 7, 7]])
    assert np.argwhere(hard_edges(rows.astype(np.uint8))).tolist() == [[0, 2]]
