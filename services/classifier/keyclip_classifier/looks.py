"""Compares what moments look like, by their embeddings."""

import numpy as np

from keyclip.arrays import Floats, unit_rows
from keyclip_classifier.signals import ramp

# Cosines: views of different scenes seldom pass the first, and views of one scene mostly pass the second.
_ALIKE, _SAME = 0.5, 0.85
_NEARBY_S = 60


def likeness(looks: Floats, others: Floats) -> Floats:
    """From 0 for different scenes to 1 for the same. The arguments are unit rows."""
    return ramp(looks @ others.T, _ALIKE, _SAME)


def typicality(embedding: Floats) -> Floats:
    """How well each second stands for the minutes around it, from 0 to 1. Stray views and whip pans are low."""
    parts = []
    for start in range(0, len(embedding), _NEARBY_S):
        nearby = unit_rows(embedding[max(start - _NEARBY_S, 0) : start + 2 * _NEARBY_S])
        parts.append(np.log1p(likeness(unit_rows(embedding[start : start + _NEARBY_S]), nearby).sum(axis=1)))
    # A look that lasts twenty seconds is established, however long the video is.
    seconds_alike = np.minimum(np.concatenate(parts), np.log1p(20))
    typical: Floats = seconds_alike / seconds_alike.max(initial=1e-9)
    return typical
