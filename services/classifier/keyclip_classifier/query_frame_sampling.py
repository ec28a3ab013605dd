"""Picks a bounded set of frames that between them show every scene of some videos. A query reads their captions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from keyclip.arrays import Floats, unit_rows
from keyclip.schemas.picture import Picture
from keyclip_classifier.input_video import InputVideo, distinct_videos
from keyclip_classifier.scoring.scorer import ScoredVideo
from keyclip_classifier.time_series import ramp


@dataclass(frozen=True)
class SamplingTuning:
    """Which frames are sampled.

    Attributes:
        most_frames: Each costs a caption.
        most_compared: Comparing is quadratic, and a scene that lasts a moment in a long video is left to the detector.
        scene_cosines: Between these, one frame comes to stand for another.
        shortest_scene_s: A further frame must stand for this much that no other does.
        sharpness_weight: How much a sharp frame is preferred.
        score_weight: Likewise one with a high score.
        activity_weight: Likewise one in which much stands out before a fixed camera.
    """

    most_frames: int = 64
    most_compared: int = 3600
    scene_cosines: tuple[float, float] = (0.55, 0.75)
    shortest_scene_s: float = 1.9
    sharpness_weight: float = 0.2
    score_weight: float = 0.2
    activity_weight: float = 0.5


TUNING = SamplingTuning()


def sample_frames(videos: Sequence[InputVideo]) -> list[Picture]:
    """Take the frame that stands for the most that is not yet covered, until none stands for a scene."""
    scored = distinct_videos(videos)
    places = [(index, second) for index, video in scored.items() for second in np.flatnonzero(video.has_picture)]
    if not places:
        return []
    places = places[:: math.ceil(len(places) / TUNING.most_compared)]
    frames = [(scored[index], int(second)) for index, second in places]
    embedding = unit_rows(np.array([video.features.embedding[second] for video, second in frames]))
    chosen = [places[row] for row in sorted(_cover(embedding, _merits(frames)))]
    return [Picture(index, round(float(scored[index].features.picture_s[second]) * 1000)) for index, second in chosen]


def _merits(frames: Sequence[tuple[ScoredVideo, int]]) -> Floats:
    sharpness = np.array([video.features.sharpness[second] for video, second in frames])
    merits: Floats = (
        1
        + TUNING.sharpness_weight * sharpness / (sharpness.max() + 1e-9)
        + TUNING.score_weight * np.array([video.scores[second] for video, second in frames])
        + TUNING.activity_weight * np.array([video.heuristics.activity[second] for video, second in frames])
    )
    return merits


def _cover(embedding: Floats, merits: Floats) -> list[int]:
    uncovered = ramp(embedding @ embedding.T, *TUNING.scene_cosines)
    rows: list[int] = []
    while len(rows) < TUNING.most_frames:
        gains_s = uncovered.sum(axis=1)
        if rows and gains_s.max() < TUNING.shortest_scene_s:
            break
        rows.append(int((gains_s * merits).argmax()))
        uncovered -= uncovered[rows[-1]].copy()
        np.maximum(uncovered, 0, out=uncovered)
    return rows
