"""The paper's two filters over per-second decisions."""

import numpy as np
from scipy.ndimage import median_filter

from keyclip.arrays import Mask, runs

MEDIAN_WINDOW_S = 3
MINIMUM_RUN_S = 5


def smooth_decisions(informative: Mask, median_s: int = MEDIAN_WINDOW_S, minimum_run_s: int = MINIMUM_RUN_S) -> Mask:
    """A zero-padded median filter (N1), then the removal of runs shorter than N2."""
    filtered = median_filter(informative.astype(np.uint8), size=median_s, mode="constant").astype(bool)
    for start, end in runs(filtered):
        filtered[start:end] = end - start >= minimum_run_s
    return np.asarray(filtered)
