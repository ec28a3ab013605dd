"""How one sample differs from the one before: Lucas-Kanade flow, and plain change of pixels."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from keyclip.arrays import Pixels

_CHANGED_BY_LEVELS = 50
_STOP_CRITERIA = (cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_COUNT, 10, 0.03)


class Motion(NamedTuple):
    """Lengths are shares of the picture's diagonal."""

    tilt_pan: float = 0
    mean_length: float = 0
    length_deviation: float = 0
    change_levels: float = 0
    changed_share: float = 0


def measure_motion(before: Pixels, after: Pixels) -> Motion:
    """Both are grey pictures of one size."""
    difference = cv2.absdiff(before, after)
    change = Motion(
        change_levels=cv2.mean(difference)[0],
        changed_share=int(np.count_nonzero(difference > _CHANGED_BY_LEVELS)) / difference.size,
    )
    if not change.change_levels:
        return change
    corners = cv2.goodFeaturesToTrack(before, maxCorners=500, qualityLevel=0.3, minDistance=3, blockSize=5)
    if corners is None:
        return change
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        before, after, corners, corners.copy(), winSize=(15, 15), maxLevel=5, criteria=_STOP_CRITERIA
    )
    shifts = (moved - corners)[found.ravel() == 1].reshape(-1, 2)
    if not len(shifts):
        return change
    vectors = (shifts[:, 0] + 1j * shifts[:, 1]).astype(np.complex128) / math.hypot(*before.shape)
    lengths = np.abs(vectors)
    deviation_deg = math.sqrt(np.mean(np.angle(vectors * np.conj(vectors.mean()), deg=True) ** 2))
    return change._replace(
        # Without the floor, a perfect pan would count ten thousand times over.
        tilt_pan=float(lengths.mean()) / math.sqrt(max(deviation_deg, 1)),
        mean_length=float(lengths.mean()),
        length_deviation=float(lengths.std()),
    )
