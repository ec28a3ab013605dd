"""The audio features as pyAudioAnalysis itself computes them."""

import sys
from functools import cache
from unittest.mock import MagicMock, patch

import numpy as np

from tests.support import synthetic_videos
from tests.support.synthetic_videos import RATE_HZ

# Loud and quiet parts, silence, an offset, and a partial last second.
SAMPLES = (
    np.concatenate(
        [
            synthetic_videos.speech(6, 0.4),
            np.zeros(RATE_HZ),
            synthetic_videos.hiss(5, 0.01),
            synthetic_videos.tone(5.37),
        ]
    )
    + 0.02
)


def whole_file_call(pcm):
    """pyAudioAnalysis's own result, and its names. Its file readers, unused here, need packages that we lack."""
    with patch.dict(sys.modules, {"pyAudioAnalysis.audioBasicIO": MagicMock()}):
        from pyAudioAnalysis import MidTermFeatures

        by_feature, _, names = MidTermFeatures.mid_feature_extraction(pcm, RATE_HZ, RATE_HZ, RATE_HZ, 1600, 1600)
    return by_feature.T, names


@cache
def reference_features():
    pcm = np.round(SAMPLES * 32_768).astype(np.int16)
    return pcm, *whole_file_call(pcm)
