"""The camera's motion, the crop's path, and frames that are fitted into another shape."""

from types import SimpleNamespace

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keyclip.media.display import Display, planes
from keyclip.media.samples import Sample
from keyclip_features.camera_path import CameraPath
from keyclip_features.reframing.crop_path import crop_centres
from keyclip_features.sample_pairs import Pairs
from keyclip_renderer.frame_fitting import fitted
from tests.support.synthetic_videos import flat, texture

CROP = 0.316


def path_of(picture):
    pairs = Pairs.of(Sample(number / 5, np.ascontiguousarray(picture(number))) for number in range(20))
    return CameraPath(pairs, np.array([], int))


def view(left, top=20):
    return texture(0, (1280, 220))[top : top + 180, left : left + 320]


def with_subject(pixels, left):
    pixels = pixels.copy()
    pixels[50:130, left : left + 70] = texture(5, (70, 80))
    return pixels


def test_a_pan_is_no_shake_and_a_subjects_motion_is_neither():
    steps = np.random.default_rng(0).integers(0, 16, (20, 2))
    pan, shake = path_of(lambda number: view(5 * number)), path_of(lambda number: view(*steps[number]))
    assert np.median(pan.speed) == pytest.approx(5 / np.hypot(320, 180), rel=0.05)
    assert np.median(pan.shake) < 0.001 < 0.01 < np.median(shake.shake)
    for background in (view(0), flat(90)):
        assert path_of(lambda number, own=background: with_subject(own, 100 + steps[number, 0])).speed.max() < 0.001


def test_a_whip_pan_is_a_swing():
    swings_s = path_of(lambda number: view(70 * np.clip(number - 8, 0, 4))).swings_s
    assert swings_s.tolist() == [pytest.approx([1.6, 2.4])]


def test_a_subject_that_sways_gives_a_still_crop():
    centres = crop_centres(0.7 + np.random.default_rng(0).uniform(-0.04, 0.04, 100), CROP)
    assert np.ptp(centres) == 0
    assert centres[0] == pytest.approx(0.7, abs=0.02)
    assert set(crop_centres(np.full(9, np.nan), CROP)) == {0.5}


@pytest.mark.parametrize("held", [40, 290])
def test_a_crop_holds_moves_one_way_and_holds_again(held):
    subject = np.concatenate([np.full(held, 0.2), np.linspace(0.2, 0.8, 20), np.full(40, 0.8)])
    centres = crop_centres(subject + np.random.default_rng(1).uniform(-0.02, 0.02, len(subject)), CROP)
    assert np.abs(centres - subject).max() < CROP / 3
    assert max(np.ptp(centres[: held - 10]), np.ptp(centres[-30:])) < 1e-3
    assert np.diff(centres).min() > -1e-6
    assert np.abs(np.diff(centres, 2)).max() < 0.02


@given(st.tuples(*[st.integers(1, 400)] * 2), st.tuples(*[st.integers(1, 200)] * 2), st.none() | st.floats(0, 1))
def test_any_picture_fills_any_canvas(size, half_canvas, centre):
    canvas = 2 * half_canvas[0], 2 * half_canvas[1]
    stream = SimpleNamespace(codec_context=SimpleNamespace(width=size[0], height=size[1]), sample_aspect_ratio=1)
    frame = fitted(av.VideoFrame.from_ndarray(flat(200, size), "rgb24"), Display(stream), canvas, centre)
    luma = planes(frame)[0]
    assert luma.shape == canvas[::-1]
    assert (luma.min() > (100 if centre is None else 180), luma.max() < 195) == (True, True)
