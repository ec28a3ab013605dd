"""Picks a bounded set of pictures that between them show every look of a video. A query reads their captions."""

import math

import numpy as np

from keyclip.arrays import unit_rows
from keyclip_classifier.scoring import Scored
from keyclip_classifier.signals import ramp

MOST_PICTURES = 64
# Choosing is quadratic, and a look that lasts a moment in a long video is left to the detector.
_MOST_COMPARED = 3600
# Cosines between which one picture comes to stand for another.
_OTHER_LOOK, _SAME_LOOK = 0.55, 0.75
_SHORTEST_LOOK_S = 1.9


def survey_seconds(scored: Scored) -> list[int]:
    """Take the picture that stands for the most that is not yet covered, until none stands for two seconds."""
    features, signals = scored.features, scored.signals
    seconds = np.flatnonzero(~features.damaged & ~signals.blank)
    if not len(seconds):
        return []
    seconds = seconds[:: math.ceil(len(seconds) / _MOST_COMPARED)]
    looks = unit_rows(features.embedding[seconds])
    cosines = looks @ looks.T
    coverage = ramp(cosines, _OTHER_LOOK, _SAME_LOOK)
    sharpness = features.sharpness[seconds] / (features.sharpness[seconds].max() + 1e-9)
    merit = 1 + 0.2 * sharpness + 0.2 * scored.scores[seconds] + 0.5 * signals.activity[seconds]
    chosen: list[int] = []
    while len(chosen) < MOST_PICTURES:
        gains = coverage.sum(axis=1)
        if chosen and gains.max() < _SHORTEST_LOOK_S:
            break
        best = int((gains * merit).argmax())
        chosen.append(int(seconds[best]))
        coverage = np.maximum(coverage - coverage[best], 0)
    return sorted(chosen)
