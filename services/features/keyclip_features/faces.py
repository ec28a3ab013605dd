"""Viola-Jones frontal faces."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import cv2.data
import numpy as np

from keyclip.arrays import Floats, Pixels
from keyclip.schemas.subjects import Box


@dataclass(frozen=True)
class FaceTuning:
    """How faces are sought.

    Attributes:
        scale_factor: Each size of face that is tried is this many times the one before.
        least_neighbours: How many overlapping hits confirm a face.
        same_face_dice: Two boxes whose Dice overlap is above this are one face.
    """

    scale_factor: float = 1.3
    least_neighbours: int = 5
    same_face_dice: float = 0.3


TUNING = FaceTuning()


# Loaded as a worker starts, so that no chunk waits for it.
_CASCADE = cv2.CascadeClassifier(str(Path(cv2.data.haarcascades) / "haarcascade_frontalface_default.xml"))


def face_features(rgb: Pixels) -> Floats:
    """The number of faces, and their mean share of the picture."""
    areas = [face.area for face in find_faces(rgb)]
    return np.array([len(areas), sum(areas) / max(len(areas), 1)])


def find_faces(rgb: Pixels) -> list[Box]:
    """The largest first."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    found = _CASCADE.detectMultiScale(grey, scaleFactor=TUNING.scale_factor, minNeighbors=TUNING.least_neighbours)
    kept: list[Sequence[int]] = []
    for box in sorted(map(tuple, found), key=lambda box: (-box[2], box)):
        if all(_dice(box, other) <= TUNING.same_face_dice for other in kept):
            kept.append(box)
    high, wide = grey.shape
    return [Box(x / wide, y / high, (x + width) / wide, (y + height) / high) for x, y, width, height in kept]


def _dice(box: Sequence[int], other: Sequence[int]) -> float:
    width = min(box[0] + box[2], other[0] + other[2]) - max(box[0], other[0])
    height = min(box[1] + box[3], other[1] + other[3]) - max(box[1], other[1])
    return 2 * max(width, 0) * max(height, 0) / (box[2] * box[3] + other[2] * other[3])
