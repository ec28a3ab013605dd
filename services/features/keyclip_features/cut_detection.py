"""Finds cuts, and the length of the shot around each moment."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter

from keyclip.arrays import Floats, Ints, Mask
from keyclip_features.sample_pairs import Pairs


@dataclass(frozen=True)
class CutTuning:
    """A cut is a peak in the change of grey levels that shows enough signs.

    Attributes:
        flow_length: A sign: the mean flow is longer than this share of the diagonal.
        changed_share: A sign: more than this share of the pixels change.
        value_change: A sign: the brightness histogram's bins change by more, on average.
        spike_ratio: A sign: the change is this many times the largest around it.
        strong_spike_ratio: From here, a spike counts as two signs.
        spike_reach: How many samples on each side a spike is compared with.
        least_spike_levels: A smaller mean change is no spike.
        least_signs: Of a cut.
        peak_ratio: A peak is this many times the change before it and after it.
        shortest_shot_s: Of two cuts that are closer, the stronger is kept.
    """

    flow_length: float = 0.08
    changed_share: float = 0.65
    value_change: float = 0.02
    spike_ratio: float = 1.5
    strong_spike_ratio: float = 3
    spike_reach: int = 3
    least_spike_levels: float = 12
    least_signs: int = 2
    peak_ratio: float = 1.2
    shortest_shot_s: float = 1.1


TUNING = CutTuning()


def find_cuts(pairs: Pairs, shot_start_s: float = 0) -> Ints:
    """Indexes of the pairs of samples that a cut parts."""
    sample_s, value_change = pairs.times_s[:, 1], pairs.value_change
    length, change, changed_share = (pairs.motion[name] for name in ("mean_length", "change_levels", "changed_share"))
    # Shots of like brightness show few of the paper's three signs, so a lone spike of change is one too.
    neighbours = [1] * TUNING.spike_reach
    around = maximum_filter(change, footprint=[*neighbours, 0, *neighbours], mode="constant")
    spike = np.where(change > TUNING.least_spike_levels, change / (around + 1), 0)
    signs = np.sum(
        [
            length > TUNING.flow_length,
            changed_share > TUNING.changed_share,
            value_change > TUNING.value_change,
            spike > TUNING.spike_ratio,
            spike > TUNING.strong_spike_ratio,
        ],
        axis=0,
    )
    is_peak = change > TUNING.peak_ratio * np.maximum(np.roll(change, 1), np.roll(change, -1))
    cuts: list[int] = []
    for index in np.flatnonzero((signs >= TUNING.least_signs) & is_peak & ~is_lone(pairs)):
        if sample_s[index] - (sample_s[cuts[-1]] if cuts else shot_start_s) > TUNING.shortest_shot_s and index:
            cuts.append(int(index))
        elif cuts and change[index] > change[cuts[-1]]:
            cuts[-1] = int(index)
    return np.array(cuts, int)


def is_lone(pairs: Pairs) -> Mask:
    """Such a pair is a peak only against other times, at which the camera may have been calmer."""
    before_s, after_s = pairs.times_s.T
    return np.asarray((before_s != np.roll(after_s, 1)) & (after_s != np.roll(before_s, -1)))


def shot_lengths_s(at_s: Floats, cuts_s: Floats, duration_s: float) -> Floats:
    lengths_s: Floats = np.diff([0, *cuts_s, duration_s])[np.searchsorted(cuts_s, at_s, side="right")]
    return lengths_s
