"""Helpers for arrays that hold a value for each second, and for spans of time."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d

from keyclip.arrays import Floats
from keyclip.media.video_info import Span


def ramp(values: Floats, low: float, high: float) -> Floats:
    """0 up to `low`, 1 from `high` on, and a straight line between."""
    scaled = values - float(low)
    scaled /= high - low  # In place, as a matrix of cosines can be large.
    return scaled.clip(0, 1, out=scaled)


def smooth(values: Floats, sigma_s: float) -> Floats:
    smoothed: Floats = gaussian_filter1d(values, sigma_s, axis=0) if sigma_s else values
    return smoothed


def standardise(values: Floats) -> Floats:
    return standardise_together([values])[0]


def standardise_together(by_video: Sequence[Floats], deviation_floor: float = 1e-6) -> list[Floats]:
    """Each video's values, by the mean and the deviation of all."""
    pooled = np.concatenate(by_video)
    mean, deviation = pooled.mean(), pooled.std() + deviation_floor
    return [(values - mean) / deviation for values in by_video]


def seconds_of(span: Span) -> slice:
    """Every second that the span touches."""
    return slice(math.floor(span[0]), math.ceil(span[1]))


def overlapping(spans_s: Floats, start_s: float, end_s: float) -> Floats:
    """The rows that reach into this stretch. Each row is a start and an end, and both columns rise."""
    return spans_s[bisect_right(spans_s[:, 1], start_s) : bisect_left(spans_s[:, 0], end_s)]


def shot_at(cuts_s: Floats, time_s: float) -> int:
    """Shots count from 0."""
    return bisect_right(cuts_s[:, 1], time_s)
