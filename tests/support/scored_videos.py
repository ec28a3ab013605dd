"""Makes a video's features and scores directly, with no video and no model."""

import numpy as np

from keyclip.arrays import unit_rows
from keyclip.media.video_info import VideoInfo
from keyclip.schemas.features import Features
from keyclip_classifier.scoring.heuristics import Heuristics
from keyclip_classifier.scoring.scorer import ScoredVideo


def scored(duration_s, scores=None, seed=0, cuts=0, **replaced):
    rng = np.random.default_rng(seed)
    video = VideoInfo(duration_s=duration_s, width=16, height=9, stream_index=0, origin_s=0)
    count = video.seconds
    cuts_s, pauses_s = (
        np.sort(rng.uniform(0.2, max(duration_s - 0.5, 0.2), cuts if duration_s > 1 else 0)).round(1) for _ in "ab"
    )
    arrays = {
        "matrix": np.zeros((count, 224)),
        "embedding": unit_rows(rng.normal(size=(count, 64))),
        "picture_s": np.minimum(np.arange(count) + rng.integers(0, 5, count) / 5, duration_s - 0.01),
        "sharpness": np.full(count, 0.5),
        "contrast": np.full(count, 200.0),
        "change": np.ones(count),
        "fixed_camera": np.zeros(count, bool),
        "foreground": np.zeros(count),
        "frame_difference": np.zeros(count),
        "damaged": np.zeros(count, bool),
        "objects": np.zeros((count, 0)),
        "object_names": np.array([], str),
        "cuts_s": np.c_[cuts_s - 0.2, cuts_s],
        "pauses_s": np.c_[pauses_s, pauses_s + 0.4],
    }
    features = Features(video, "", **arrays | replaced)
    return ScoredVideo(
        features, rng.random(count) if scores is None else np.array(scores, float), Heuristics.of(features), {}, True
    )
