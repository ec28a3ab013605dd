"""Picks the picture that stands for a clip: a sharp one, among many that look like it."""

import math

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from keyclip import columns
from keyclip.arrays import Floats, Ints
from keyclip.summary import Keyframe, keyframe_path
from keyclip.video.info import Span
from keyclip_classifier.scoring import Scored

_GROUP_DISTANCE = 0.25
# Clustering is quadratic, and a long clip's main look shows in a sample of it.
_MOST_CANDIDATES = 200
_CONFIDENCES = [columns.INDEX[f"{category}_confidence"] for category in columns.OBJECT_CATEGORIES]


def clip_seconds(span: Span) -> slice:
    return slice(math.floor(span[0]), math.ceil(span[1]))


def choose_keyframe(scored: Scored, span: Span, clip_index: int) -> Keyframe:
    features = scored.features
    seconds = _candidates(scored, span)
    merit = (
        features.sharpness[seconds] / (features.sharpness[seconds].max() + 1e-9)
        + 2 * scored.typicality[seconds]
        + _group_share(scored, seconds) / 2
        + scored.scores[seconds] / 2
        + scored.signals.activity[seconds]
        # A picture in which the detector knew something is one that can be described.
        + features.matrix[seconds][:, _CONFIDENCES].max(axis=1) / 4
    )
    second = seconds[merit.argmax()]
    time_s = float(features.picture_s[second])
    time_s = time_s if span[0] <= time_s < span[1] else span[0]
    blank = bool(scored.signals.blank[second])
    return Keyframe(time_s=max(round(time_s, 3), span[0]), path=keyframe_path(clip_index), blank=blank)


def _candidates(scored: Scored, span: Span) -> Ints:
    seconds = np.arange(len(scored.scores))[clip_seconds(span)]
    picture_s, signals = scored.features.picture_s[seconds], scored.signals
    shots = np.searchsorted(scored.features.cuts_s[:, 1], picture_s, side="right")
    wanted = np.ones(len(seconds), bool)
    for preferred in (
        (span[0] <= picture_s) & (picture_s < span[1] - 1e-3),
        ~scored.features.damaged[seconds],
        ~signals.blank[seconds],
        signals.active[seconds] | ~signals.fixed_camera[seconds],
        (signals.activity[seconds] > 0) | ~signals.fixed_camera[seconds],
        np.bincount(shots)[shots] == np.bincount(shots).max(),
    ):
        if (wanted & preferred).any():
            wanted &= preferred
    return seconds[wanted][:: math.ceil(wanted.sum() / _MOST_CANDIDATES)]


def _group_share(scored: Scored, seconds: Ints) -> Floats:
    """Cluster the pictures, and give each the size of its cluster relative to the largest."""
    if len(seconds) == 1:
        return np.ones(1)
    tree = linkage(scored.features.embedding[seconds].astype(float), "average", metric="cosine")
    tree[:, 2] = tree[:, 2].clip(min=0)  # Rounding puts equal pictures at a distance just below zero.
    groups = fcluster(tree, _GROUP_DISTANCE, "distance")
    sizes = np.bincount(groups)
    shares: Floats = sizes[groups] / sizes.max()
    return shares
