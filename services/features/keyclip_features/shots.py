"""Finds cuts, and the length of the shot around each moment."""

import numpy as np
from scipy.ndimage import maximum_filter

from keyclip.arrays import Floats, Ints
from keyclip_features.motion import Motion

_SHORTEST_SHOT_S = 1.1
_LEAST_CUT_LEVELS = 12


def find_cuts(sample_s: Floats, motion: Floats, value_change: Floats) -> Ints:
    """Indexes of the samples that open a new shot. `motion` has a `Motion` in each row."""
    length, change, changed_share = (
        motion[:, Motion._fields.index(name)] for name in ("mean_length", "change_levels", "changed_share")
    )
    # Shots of like brightness show few of the paper's three signs, so a lone spike of change is one too.
    around = maximum_filter(change, footprint=[1, 1, 1, 0, 1, 1, 1], mode="constant")
    spike = np.where(change > _LEAST_CUT_LEVELS, change / (around + 1), 0)
    signs = (length > 0.08).astype(int) + (changed_share > 0.65) + (value_change > 0.02) + (spike > 1.5) + (spike > 3)
    cuts: list[int] = []
    for index in np.flatnonzero((signs >= 2) & (change > 1.2 * np.maximum(np.roll(change, 1), np.roll(change, -1)))):
        if sample_s[index] - (sample_s[cuts[-1]] if cuts else 0) > _SHORTEST_SHOT_S and index:
            cuts.append(int(index))
        elif cuts and change[index] > change[cuts[-1]]:
            cuts[-1] = int(index)
    return np.array(cuts, int)


def shot_lengths_s(at_s: Floats, cuts_s: Floats, duration_s: float) -> Floats:
    lengths_s: Floats = np.diff([0, *cuts_s, duration_s])[np.searchsorted(cuts_s, at_s, side="right")]
    return lengths_s
