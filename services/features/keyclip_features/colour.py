"""The 45 colour histogram values of a picture."""

import cv2
import numpy as np

from keyclip.arrays import Floats, Pixels
from keyclip.schemas import feature_columns

VALUE_BINS = slice(feature_columns.COLOUR.index("hist_v0"), feature_columns.COLOUR.index("hist_v7") + 1)

_LEVELS = np.arange(256)
# The paper's bin edges are -1, 31, 63, ... 255 for levels, and -1, 39, ... 199 for the colour ratio.
_LEVEL_BIN_STARTS = np.array([0, 31, 63, 95, 127, 159, 191, 223])
_RATIO_BIN_STARTS = np.array([0, 39, 79, 119, 159])


def colour_histograms(rgb: Pixels) -> Floats:
    red, green, blue = cv2.split(rgb)
    _, saturation, value = cv2.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV))
    total = red.astype(np.float32) + green + blue
    ratio = ((value * np.float32(3) - total) * 100 / (total + 3)).astype(np.uint8)
    counts = [
        *(np.add.reduceat(_count(channel), _LEVEL_BIN_STARTS) for channel in (red, green, blue)),
        _stretched_bins(value),
        np.add.reduceat(_count(ratio), _RATIO_BIN_STARTS),
        _stretched_bins(saturation),
    ]
    shares: Floats = np.concatenate(counts) / red.size
    return shares


def _count(channel: Pixels) -> Floats:
    return cv2.calcHist([channel], [0], None, [256], [0, 256]).ravel().astype(np.float64)


def _stretched_bins(channel: Pixels) -> Floats:
    """Counts after scaling the channel by 255 / (its maximum + 1). Scaling the 256 levels spares scaling pixels."""
    counts = _count(channel)
    stretched = _LEVELS * 255 / (np.flatnonzero(counts)[-1] + 1)
    return np.bincount(np.digitize(stretched, _LEVEL_BIN_STARTS) - 1, counts, minlength=8).astype(np.float64)
