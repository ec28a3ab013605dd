"""The linear probe, which estimates a second's rating from its embedding."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from keyclip.arrays import Floats
from keyclip.schemas.features import Features
from keyclip_classifier.embedding_similarity import map_blocks
from keyclip_classifier.time_series import smooth


@dataclass(frozen=True)
class ProbeDefinitions:
    """Stored models were trained with these, so they must not change.

    Attributes:
        context_s: The sigma by which the embedding is smoothed.
        least_difference: A floor to its norm once the mean is off, so that a still picture's noise is not blown up.
        alike_reach_s: A second is averaged with those that look like it within this time.
        alike_cosine_step: Their weight falls by a factor of e as their cosine falls by this.
    """

    context_s: float = 1.5
    least_difference: float = 0.2
    alike_reach_s: int = 180
    alike_cosine_step: float = 0.1


DEFINITIONS = ProbeDefinitions()
# SciPy's Gaussian filter reaches four sigmas.
_REACH_S = DEFINITIONS.alike_reach_s + round(4 * DEFINITIONS.context_s)


@dataclass(frozen=True)
class ProbeInput:
    """How the embedding is prepared for the probe. Models of format 1 have the defaults.

    Attributes:
        alike_share: So much of a second's embedding is replaced by the mean of those like it. People rate a scene
            alike each time that it comes back, and the mean has less noise.
        mean_share: So much of the videos' mean is taken off, as people rate a moment against the rest of its video.
    """

    alike_share: float = 0
    mean_share: float = 1

    def rows(self, features: Features) -> Floats:
        """What the probe is trained on."""
        (rows,) = self._centred([self._directions(mean_embedding([features]), features.embedding.astype(np.float32))])
        return rows

    def scores(self, videos: Sequence[Features], weights: Floats) -> list[Floats]:
        """Relative to all of these videos."""
        mean = mean_embedding(videos)
        return self._centred(
            [
                map_blocks(lambda block: self._directions(mean, block) @ weights, features.embedding, _REACH_S)
                for features in videos
            ]
        )

    def _directions(self, mean: Floats, embedding: Floats) -> Floats:
        if self.alike_share:
            embedding = embedding + self.alike_share * (_mean_of_alike(embedding) - embedding)
        difference = smooth(embedding - self.mean_share * mean, DEFINITIONS.context_s)
        norms = np.linalg.norm(difference, axis=1, keepdims=True)
        directions: Floats = difference / np.maximum(norms, DEFINITIONS.least_difference)
        return directions

    def _centred(self, by_video: list[Floats]) -> list[Floats]:
        """What is left of the mean would only shift all scores alike."""
        level = np.concatenate(by_video).mean(axis=0) if self.mean_share < 1 else 0
        return [values - level for values in by_video]


def mean_embedding(videos: Sequence[Features]) -> Floats:
    total: Floats = np.sum([features.embedding.sum(axis=0, dtype=np.float32) for features in videos], axis=0)
    return total / sum(len(features.embedding) for features in videos)


def _mean_of_alike(embedding: Floats) -> Floats:
    reach_s, seconds, means = DEFINITIONS.alike_reach_s, np.arange(len(embedding)), []
    for start in range(0, len(embedding), reach_s):
        own, nearby = slice(start, start + reach_s), slice(max(start - reach_s, 0), start + 2 * reach_s)
        weights = np.exp(embedding[own] @ embedding[nearby].T / DEFINITIONS.alike_cosine_step)
        weights[abs(seconds[own, None] - seconds[nearby]) > reach_s] = 0
        means.append(weights @ embedding[nearby] / weights.sum(axis=1, keepdims=True))
    return np.concatenate(means)
