"""Picks the frame that stands for a clip: a sharp one, from its largest scene cluster."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from keyclip.arrays import Floats, Ints
from keyclip.media.video_info import Span
from keyclip.schemas import feature_columns
from keyclip.schemas.summary import Keyframe, keyframe_path
from keyclip_classifier.scoring.scorer import ScoredVideo
from keyclip_classifier.time_series import seconds_of, shot_at

_CONFIDENCES = [feature_columns.INDEX[f"{category}_confidence"] for category in feature_columns.OBJECT_CATEGORIES]


@dataclass(frozen=True)
class KeyframeTuning:
    """What makes a good keyframe. Weights are relative to that of sharpness.

    Attributes:
        cluster_distance: The cosine distance up to which frames form one scene cluster.
        most_candidates: Clustering is quadratic, and a long clip's main scene shows in a sample of it.
        typicality_weight: Keeps outlier frames out.
        cluster_weight: For the size of the frame's scene cluster.
        score_weight: For the second's score.
        activity_weight: For how much stands out before a fixed camera.
        object_weight: For the detector's confidence. A frame in which it knew something can be described.
        share_of_best_match: For a query, the frame matches this nearly as well as the clip's best second.
    """

    cluster_distance: float = 0.18
    most_candidates: int = 200
    typicality_weight: float = 2
    cluster_weight: float = 0.5
    score_weight: float = 0.5
    activity_weight: float = 1
    object_weight: float = 0.25
    share_of_best_match: float = 0.95


TUNING = KeyframeTuning()


def choose_keyframe(video: ScoredVideo, span: Span, clip_index: int, *, follow_scores: bool = False) -> Keyframe:
    """`follow_scores` is for a query, whose keyframe must show what matched."""
    features = video.features
    seconds = _candidates(video, span)
    if follow_scores:
        seconds = seconds[video.scores[seconds] >= TUNING.share_of_best_match * video.scores[seconds].max()]
    merit = (
        features.sharpness[seconds] / (features.sharpness[seconds].max() + 1e-9)
        + TUNING.typicality_weight * video.typicality[seconds]
        + TUNING.cluster_weight * _cluster_shares(features.image_embedding[seconds])
        + TUNING.score_weight * video.scores[seconds]
        + TUNING.activity_weight * video.heuristics.activity[seconds]
        + TUNING.object_weight * features.matrix[seconds][:, _CONFIDENCES].max(axis=1)
    )
    second = seconds[merit.argmax()]
    time_s = float(features.picture_s[second])
    time_s = time_s if span[0] <= time_s < span[1] else span[0]
    blank = bool(video.heuristics.blank[second])
    return Keyframe(time_s=max(round(time_s, 3), span[0]), path=keyframe_path(clip_index), blank=blank)


def _candidates(video: ScoredVideo, span: Span) -> Ints:
    """The seconds that meet each preference in turn, passing over any that none meets."""
    features, heuristics = video.features, video.heuristics
    seconds = np.array(range(len(video.scores))[seconds_of(span)])
    picture_s = features.picture_s[seconds]
    shots = [shot_at(features.cuts_s, time_s) for time_s in picture_s]
    _, shot_numbers, shot_lengths_s = np.unique(shots, return_inverse=True, return_counts=True)
    wanted = np.ones(len(seconds), bool)
    for preferred in (
        (span[0] <= picture_s) & (picture_s < span[1] - 1e-3),
        ~features.damaged[seconds],
        ~heuristics.blank[seconds],
        heuristics.active[seconds] | ~heuristics.fixed_camera[seconds],
        (heuristics.activity[seconds] > 0) | ~heuristics.fixed_camera[seconds],
        shot_lengths_s[shot_numbers] == shot_lengths_s.max(),
    ):
        if (wanted & preferred).any():
            wanted &= preferred
    return seconds[wanted][:: math.ceil(wanted.sum() / TUNING.most_candidates)]


def _cluster_shares(embedding: Floats) -> Floats:
    """The size of each frame's scene cluster, relative to the largest."""
    if len(embedding) == 1:
        return np.ones(1)
    tree = linkage(embedding.astype(float), "average", metric="cosine")
    tree[:, 2] = tree[:, 2].clip(min=0)  # Rounding puts equal frames at a distance just below zero.
    clusters = fcluster(tree, TUNING.cluster_distance, "distance")
    sizes = np.bincount(clusters)
    shares: Floats = sizes[clusters] / sizes.max()
    return shares
