"""Finds what a whole video shows, by matching each second's image-text vector against the visual vocabulary."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from keyclip.models.visual_vocabulary import VisualVocabulary
from keyclip.schemas.features import Features
from keyclip.schemas.topics import Topic, VideoTopics


@dataclass(frozen=True)
class TopicTuning:
    """How a video's seconds are pooled.

    Attributes:
        most_seconds: A longer video is sampled evenly.
        peak_share: The part of the seconds, those that a term fits best, whose mean logit is its peak.
        least_share: Of a topic that is listed.
    """

    most_seconds: int = 4000
    peak_share: float = 0.05
    least_share: float = 0.01


TUNING = TopicTuning()


def find_topics(features: Features, *, visual_vocabulary: VisualVocabulary) -> VideoTopics:
    vectors = features.image_embedding[~features.damaged]
    if not features.video.has_picture or not len(vectors):
        return VideoTopics(topics=[], shots=0, is_fixed_camera=False)
    logits = visual_vocabulary.logits(vectors[:: math.ceil(len(vectors) / TUNING.most_seconds)])
    shares = softmax(logits, axis=1).mean(axis=0)
    peaks = np.sort(logits, axis=0)[-max(int(len(logits) * TUNING.peak_share), 1) :].mean(axis=0)
    topics = [
        Topic(term=term, share=round(float(share), 4), peak_logit=round(float(peak), 2))
        for term, share, peak in zip(visual_vocabulary.terms, shares, peaks, strict=True)
        if term.kind != "filler" and share >= TUNING.least_share
    ]
    return VideoTopics(
        topics=sorted(topics, key=lambda topic: -topic.share),
        shots=len(features.cuts_s) + 1,
        is_fixed_camera=bool(np.median(features.fixed_camera.astype(float)) > 0.5),
    )
