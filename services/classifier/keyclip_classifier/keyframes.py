"""Picks the picture that stands for a clip: a sharp one, from the clip's main group of similar pictures."""

import math

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from keyclip import columns
from keyclip.arrays import Ints, unit_rows
from keyclip.features import Features
from keyclip.summary import Keyframe, keyframe_path
from keyclip.video.info import Span
from keyclip_classifier.scoring import Scored

_GROUP_DISTANCE = 0.25
# Clustering is quadratic, and a long clip's main look shows in a sample of it.
_MOST_CANDIDATES = 200
_CONFIDENCES = [columns.INDEX[f"{category}_confidence"] for category in columns.OBJECT_CATEGORIES]


def clip_seconds(span: Span) -> slice:
    return slice(math.floor(span[0]), math.ceil(span[1]))


def choose_keyframe(features: Features, scored: Scored, span: Span, clip_index: int) -> Keyframe:
    seconds = _main_group(features, scored, _candidates(features, scored, span))
    looks = unit_rows(features.embedding[seconds])
    merit = (
        features.sharpness[seconds] / (features.sharpness[seconds].max() + 1e-9)
        + looks @ unit_rows(looks.mean(axis=0))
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


def _candidates(features: Features, scored: Scored, span: Span) -> Ints:
    seconds = np.arange(len(scored.scores))[clip_seconds(span)]
    picture_s, signals = features.picture_s[seconds], scored.signals
    wanted = np.ones(len(seconds), bool)
    for preferred in (
        (span[0] <= picture_s) & (picture_s < span[1] - 1e-3),
        ~features.damaged[seconds],
        ~signals.blank[seconds],
        signals.active[seconds] | ~signals.fixed_camera[seconds],
    ):
        if (wanted & preferred).any():
            wanted &= preferred
    return seconds[wanted][:: math.ceil(wanted.sum() / _MOST_CANDIDATES)]


def _main_group(features: Features, scored: Scored, seconds: Ints) -> Ints:
    if len(seconds) == 1:
        return seconds
    tree = linkage(features.embedding[seconds].astype(float), "average", metric="cosine")
    tree[:, 2] = tree[:, 2].clip(min=0)  # Rounding puts equal pictures at a distance just below zero.
    groups = fcluster(tree, _GROUP_DISTANCE, "distance")
    main: Ints = seconds[groups == np.bincount(groups, scored.scores[seconds] + 1e-6).argmax()]
    return main
