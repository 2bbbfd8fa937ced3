"""Every form in which a camera sends the same pictures gives the same obstacles."""

from functools import cache
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from flights import azimuths, frames_of, replay, true_azimuths
from forms import PIXEL_DEG
from hypothesis import given
from hypothesis import strategies as st

from thermobs_ros.core.errors import InputError
from thermobs_ros.core.geometry.camera import Camera
from thermobs_ros.core.ingest.decode import _ENCODINGS
from thermobs_ros.core.ingest.params import IngestParams
from thermobs_ros.core.ingest.picture import PictureReader
from thermobs_ros.core.ingest.stage import Ingest
from thermobs_ros.core.status import Reason, Status
from thermobs_ros.io.image_messages import pixels_of


def image(pixels, encoding, padding=0):
    rows = np.ascontiguousarray(pixels).reshape(len(pixels), -1).view(np.uint8)
    rows = np.pad(rows, [(0, 0), (0, padding)], constant_values=171)
    return SimpleNamespace(
        height=len(pixels),
        width=pixels.shape[1],
        encoding=encoding,
        is_bigendian=pixels.dtype.byteorder == ">",
        step=rows.shape[1],
        data=rows.tobytes(),
    )


def compressed(pixels, suffix, label):
    return SimpleNamespace(format=label, data=cv2.imencode(suffix, pixels)[1].tobytes())


def eight_bit(counts):
    return np.clip((counts - 6300.0) / 9, 0, 255).astype(np.uint8)


def telemetry(counts):
    return np.random.default_rng(int(counts[5, 5])).integers(0, 65536, (2, counts.shape[1]), np.uint16)


FORMS = {
    "16UC1": lambda c: image(c, "16UC1"),
    "big-endian": lambda c: image(c.astype(">u2"), "mono16"),
    "padded rows": lambda c: image(c, "mono16", 13),
    "14 bits aligned high": lambda c: image(c << 2, "mono16"),
    "top two bits set": lambda c: image(c | 0xC000, "mono16"),
    "centikelvin": lambda c: image(c + 21315, "mono16"),
    "kelvin as 32FC1": lambda c: image((c / 100 + 213.15).astype(np.float32), "32FC1"),
    "black-hot": lambda c: image(16383 - c, "mono16"),
    "mono8": lambda c: image(eight_bit(c), "mono8"),
    "black-hot mono8": lambda c: image(255 - eight_bit(c), "mono8", 3),
    "grey inside rgb8": lambda c: image(np.dstack([eight_bit(c)] * 3), "rgb8"),
    "grey inside bgra8": lambda c: image(np.dstack([eight_bit(c)] * 4), "bgra8"),
    "yuyv": lambda c: image(np.dstack([eight_bit(c), np.full(c.shape, 128, np.uint8)]), "yuv422_yuy2"),
    "telemetry below": lambda c: image(np.vstack([c, telemetry(c)]), "mono16"),
    "telemetry above": lambda c: image(np.vstack([telemetry(c), c]), "mono16"),
    "16-bit png": lambda c: compressed(c, ".png", "mono16; png compressed "),
    "tiff with no format": lambda c: compressed(c, ".tiff", ""),
    "jpeg labelled mono16": lambda c: compressed(eight_bit(c), ".jpg", "mono16; jpeg compressed "),
}


@cache
def clean_azimuths():
    found = azimuths(replay(frames_of())[-1])
    assert found == pytest.approx(true_azimuths(), abs=PIXEL_DEG)
    return found


@pytest.mark.parametrize("form", FORMS)
def test_form_gives_the_obstacles_of_the_clean_form(form):
    report = replay(pixels_of(FORMS[form](counts)) for counts in frames_of())[-1]
    assert report.status == Status.OK
    assert azimuths(report) == pytest.approx(clean_azimuths(), abs=PIXEL_DEG)


def test_nine_hertz_camera_that_repeats_frames_is_not_frozen():
    reports = replay(np.repeat(frames_of()[::3], 3, axis=0)[:40], period_ns=37_000_000)
    assert not any(Reason.FROZEN in report.reasons for report in reports)
    assert azimuths(reports[-1]) == pytest.approx(clean_azimuths(), abs=PIXEL_DEG)


@given(
    st.sampled_from([*_ENCODINGS, "bayer_rggb8", ""]),
    st.sampled_from([0, 1, 32, 33, 63, 2**32 - 1]),
    st.sampled_from([0, 31, 32, 47, 5000]),
    st.sampled_from([0, 32, 94, 376, 2**31]),
    st.booleans(),
    st.binary(min_size=1, max_size=9),
    st.sampled_from([0, 100, 30_000]),
)
def test_any_image_message_is_decoded_or_counted_as_bad(encoding, rows, columns, step, is_bigendian, pattern, repeats):
    message = SimpleNamespace(
        height=rows, width=columns, encoding=encoding, is_bigendian=is_bigendian, step=step, data=pattern * repeats
    )
    ingest = Ingest(IngestParams(), Camera())
    frame = ingest.step(pixels_of(message), 0)
    assert ingest.bad_frames == (Reason.BAD_FRAME in frame.info.reasons) == (frame.counts.size == 0)
    assert frame.counts.shape in [(0, 0), (rows, columns), (60, columns)]  # a Lepton's 63 rows include telemetry


@given(st.sampled_from([".png", ".jpg", ".tiff"]), st.integers(0, 3000), st.integers(0, 400), st.binary(max_size=6))
def test_any_damaged_compressed_image_is_decoded_or_counted_as_bad(suffix, kept, place, junk):
    data = compressed(eight_bit(frames_of()[0, :48, :48]), suffix, "").data[:kept]
    ingest = Ingest(IngestParams(), Camera())
    frame = ingest.step(pixels_of(SimpleNamespace(format="", data=data[:place] + junk + data[place + len(junk) :])), 0)
    assert ingest.bad_frames == (frame.counts.size == 0)


@given(st.integers(32, 90), st.integers(32, 90), st.sampled_from([1, 2, 300, 65536]), st.integers(0, 9))
def test_frames_of_any_size_and_spread_pass_through_every_stage(rows, columns, levels, seed):
    frames = np.random.default_rng(seed).integers(0, levels, (3, rows, columns), np.uint16)
    assert not any(Reason.BAD_FRAME in report.reasons for report in replay(frames))


@given(
    st.integers(32, 90),
    st.integers(32, 90),
    st.sampled_from([(), (2,), (3,), (4,)]),
    st.integers(1, 12),
    st.integers(0, 9),
)
def test_any_eight_bit_pattern_is_read_or_named_as_true_colour(rows, columns, channels, blocks, seed):
    rng, reader = np.random.default_rng(seed), PictureReader(IngestParams())
    pattern = rng.choice(np.uint8([0, 90, 128, 255]), (blocks, 3 * blocks, *channels))
    scene = cv2.resize(pattern, (columns, rows), interpolation=cv2.INTER_NEAREST)
    for index in range(6):
        try:
            assert reader.step(np.roll(scene, index * (seed % 4), axis=seed % 2), index / 5).counts.size
        except InputError as error:
            assert "true colour" in str(error)


@pytest.mark.parametrize("levels", [2, 300, 65536])
def test_noise_gives_no_obstacle_in_the_time_that_a_mast_is_confirmed(levels):
    frames = np.random.default_rng(0).integers(0, levels, (len(frames_of()), 96, 128), np.uint16)
    reports = replay(frames)
    assert Reason.WARMING_UP not in reports[-1].reasons and not any(report.obstacles for report in reports)
