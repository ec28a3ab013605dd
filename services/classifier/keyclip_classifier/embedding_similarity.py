"""Compares frames by their embeddings, a block at a time, so that a long video is never copied whole."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from keyclip.arrays import Floats, unit_rows
from keyclip_classifier.time_series import ramp

_BLOCK_S = 2048


@dataclass(frozen=True)
class SimilarityTuning:
    """When two frames show the same scene.

    Attributes:
        scene_cosines: Frames of different scenes seldom pass the first, and frames of one scene mostly pass the second.
        nearby_s: A frame is compared with its own stretch of this length, and with the stretch on either side.
        established_s: A scene that lasts this long is fully typical, however long the video is.
    """

    scene_cosines: tuple[float, float] = (0.71, 0.86)
    nearby_s: int = 60
    established_s: int = 20


TUNING = SimilarityTuning()


def map_blocks(function: Callable[[Floats], Floats], embedding: Floats, context_s: int = 0) -> Floats:
    """`function` of the embeddings as float32. It gives a row for each, from those within `context_s` rows of it."""
    results = []
    for start in range(0, len(embedding), _BLOCK_S):
        first = max(start - context_s, 0)
        block = embedding[first : start + _BLOCK_S + context_s].astype(np.float32)
        results.append(function(block)[start - first :][:_BLOCK_S])
    return np.concatenate(results)


def cosines(embedding: Floats, unit_others: Floats) -> Floats:
    """Seconds x others."""
    return map_blocks(lambda block: unit_rows(block) @ unit_others.T, embedding)


def scene_similarity(embedding: Floats, unit_others: Floats) -> Floats:
    """Seconds x others, from 0 for different scenes to 1 for the same."""
    return ramp(cosines(embedding, unit_others), *TUNING.scene_cosines)


def typicality(embedding: Floats) -> Floats:
    """How well each second stands for the minutes around it, from 0 to 1. Outlier frames and whip pans are low."""
    step_s, similar_s = TUNING.nearby_s, []
    for start in range(0, len(embedding), step_s):
        nearby = unit_rows(embedding[max(start - step_s, 0) : start + 2 * step_s])
        similar_s.append(scene_similarity(embedding[start : start + step_s], nearby).sum(axis=1))
    support = np.minimum(np.log1p(np.concatenate(similar_s)), np.log1p(TUNING.established_s))
    typical: Floats = support / support.max(initial=1e-9)
    return typical
