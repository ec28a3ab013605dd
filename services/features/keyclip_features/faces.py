"""Viola-Jones frontal faces."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import cv2
import cv2.data
import numpy as np

from keyclip.arrays import Floats, Pixels

_SAME_FACE_DICE = 0.3


@cache
def cascade() -> cv2.CascadeClassifier:
    return cv2.CascadeClassifier(str(Path(cv2.data.haarcascades) / "haarcascade_frontalface_default.xml"))


def face_features(grey: Pixels) -> Floats:
    """The number of faces, and their mean share of the picture."""
    found = cascade().detectMultiScale(grey, scaleFactor=1.3, minNeighbors=5)
    kept: list[Sequence[int]] = []
    for box in sorted(map(tuple, found), key=lambda box: (-box[2], box)):
        if all(_dice(box, other) <= _SAME_FACE_DICE for other in kept):
            kept.append(box)
    areas = [width * height for _, _, width, height in kept]
    return np.array([len(kept), sum(areas) / max(len(kept), 1) / grey.size])


def _dice(one: Sequence[int], other: Sequence[int]) -> float:
    width = min(one[0] + one[2], other[0] + other[2]) - max(one[0], other[0])
    height = min(one[1] + one[3], other[1] + other[3]) - max(one[1], other[1])
    return 2 * max(width, 0) * max(height, 0) / (one[2] * one[3] + other[2] * other[3])
