"""Tells a real change of the picture from noise, on thumbnails. Levels run from 0 to 255."""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from keyclip.arrays import Floats, Pixels
from keyclip.schemas.features import GRID

UNCHANGED_LEVELS = 3
"""No cell moves by more in a picture that only the sensor and the encoder have changed."""


@dataclass(frozen=True)
class NoiseTuning:
    """Leaves, water and a camera's clock keep changing a few cells by about as much.

    Attributes:
        steps: How many of the last steps count.
        least_steps: With fewer, nothing is known yet.
        multiple: A cell's noise reaches this many times its median step.
        least_levels: Keyframes keep more of the sensor's noise than the frames between them.
        most_levels: More is no noise, however often it comes.
        largest_share: Where more of the cells keep changing, something is going on.
    """

    steps: int = 8
    least_steps: int = 3
    multiple: float = 4
    least_levels: float = 5
    most_levels: float = 30
    largest_share: float = 0.1


TUNING = NoiseTuning()


def thumbnail_of(rgb: Pixels) -> Pixels:
    return cv2.resize(rgb, GRID[::-1], interpolation=cv2.INTER_AREA)


def steps_levels(before: Pixels, after: Pixels) -> Floats:
    """By how much each cell of a thumbnail has changed."""
    return np.asarray(cv2.absdiff(before, after).max(axis=2), np.float32)


class NoiseFloor:
    def __init__(self) -> None:
        self._steps: deque[Floats] = deque(maxlen=TUNING.steps)

    def add(self, steps: Floats) -> Floats:
        """Takes each sample's steps, and gives how far noise alone moves each cell."""
        self._steps.append(steps)
        usual_levels = np.sort(self._steps, axis=0)[(len(self._steps) - 1) // 2]
        if len(self._steps) < TUNING.least_steps or np.mean(usual_levels > UNCHANGED_LEVELS) > TUNING.largest_share:
            return np.full(GRID, TUNING.least_levels, np.float32)
        return np.asarray(np.clip(TUNING.multiple * usual_levels, TUNING.least_levels, TUNING.most_levels))
