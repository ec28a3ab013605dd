"""The features that need no model have their right values."""

import io
from itertools import pairwise

import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from keyclip.media.video_info import AudioStats
from keyclip_features.audio import measure_audio
from keyclip_features.colour import colour_histograms
from tests.support.reference_audio_features import reference_features
from tests.support.synthetic_videos import texture


@given(st.sets(st.integers(1, 17), max_size=5))
def test_audio_features_do_not_depend_on_where_chunks_start(starts_s):
    pcm, expected, _ = reference_features()
    sound = AudioStats(stream_index=0, samples=len(pcm), mean=pcm.mean(), peak=np.abs(pcm - pcm.mean()).max())
    chunks = [measure_audio(io.BytesIO(pcm), sound, range(*ends)) for ends in pairwise([0, *sorted(starts_s), 18])]
    np.testing.assert_allclose(np.concatenate([chunk["audio"] for chunk in chunks]), expected, rtol=0, atol=1e-6)


def test_colour_histograms_follow_their_definition():
    rgb = cv2.add(texture(high=200), np.random.default_rng(0).integers(0, 20, (180, 320, 3), np.uint8))
    _, saturation, value = cv2.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV).astype(float))
    mean, levels = rgb.mean(axis=2), np.arange(-1, 256, 32)
    parts = [
        *(np.histogram(rgb[..., channel], levels)[0] for channel in range(3)),
        np.histogram(value * 255 / (value.max() + 1), levels)[0],
        np.histogram(np.clip(100 * (value - mean) / (1 + mean), 1, 199), np.arange(-1, 200, 40))[0],
        np.histogram(saturation * 255 / (saturation.max() + 1), levels)[0],
    ]
    np.testing.assert_allclose(colour_histograms(rgb), np.concatenate(parts) / mean.size, atol=1e-3)
