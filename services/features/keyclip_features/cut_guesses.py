"""Where samples were passed over, tells in which gaps a cut may lie, and in which it probably does."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from keyclip.arrays import Floats, Ints, Mask
from keyclip_features.cut_detection import is_lone
from keyclip_features.sample_pairs import Pairs


@dataclass(frozen=True)
class GuessTuning:
    """Similarity is the cosine of the image vectors before a gap and after it.

    Attributes:
        least_change_levels: Pictures that differ by less, on average, are of one shot.
        possible_similarity: Below this, a cut may lie between them.
        probable_similarity: Below this, one is taken to.
    """

    least_change_levels: float = 20
    possible_similarity: float = 0.95
    probable_similarity: float = 0.8


TUNING = GuessTuning()


class Guesses(NamedTuple):
    possible_s: Floats
    probable_s: Floats
    """Some of those."""


def guess_cuts(pairs: Pairs, cuts_s: Floats, vectors: Floats, vector_s: Floats, fixed_camera: Mask) -> Guesses:
    """`cuts_s` are those that were found between samples. `vector_s` are the times of the vectors' pictures."""
    gaps, close = pairs.where(across_gap=True), pairs.where(across_gap=False)
    spans_s, change_levels = gaps.times_s.copy(), gaps.motion["change_levels"].copy()
    # A burst is too short to tell a cut by, so it counts with the gap after it.
    burst = np.maximum(np.searchsorted(close.times_s[:, 1], spans_s[:, 0], side="right") - 1, 0)
    has_burst = is_lone(close)[burst] & (close.times_s[burst, 1] == spans_s[:, 0])
    spans_s[has_burst, 0] = close.times_s[burst[has_burst], 0]
    change_levels = np.maximum(change_levels, close.motion["change_levels"][burst] * has_burst)

    before = np.maximum(np.searchsorted(vector_s, spans_s[:, 0], side="right") - 1, 0)
    after = np.minimum(np.searchsorted(vector_s, spans_s[:, 1]), len(vectors) - 1)
    similarity = np.einsum("ij,ij->i", vectors[before], vectors[after], dtype=np.float32)
    is_possible = (change_levels > TUNING.least_change_levels) & (similarity < TUNING.possible_similarity)
    shots = np.searchsorted(cuts_s[:, 1], vector_s, side="right")
    is_probable = is_possible & (similarity < TUNING.probable_similarity) & (shots[before] == shots[after])
    is_probable &= ~fixed_camera[spans_s[:, 0].astype(int)]  # There it is more often someone who comes near.
    return Guesses(spans_s[is_possible], spans_s[_largest_of_each(before, change_levels, np.flatnonzero(is_probable))])


def _largest_of_each(groups: Ints, values: Floats, indexes: Ints) -> Ints:
    """Two vectors can have several gaps between them, and stand for only one cut."""
    largest_first = indexes[np.argsort(-values[indexes], kind="stable")]
    return largest_first[np.unique(groups[largest_first], return_index=True)[1]]
