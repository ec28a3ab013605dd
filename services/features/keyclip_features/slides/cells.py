"""The coarse grid on which a picture's changes are followed."""

import cv2
import numpy as np

from keyclip.arrays import Mask, Pixels
from keyclip.schemas.features import GRID

CHANGED_LEVELS = 24
"""A pixel has changed if its grey level moves by more. Compression moves it less."""
MIDDLE = (slice(6, 12), slice(12, 20))
"""The cells in which a film or a filmed speaker would move, and a webcam's inset would not."""


def changed_cells(before: Pixels, after: Pixels) -> Mask:
    changed = cv2.threshold(cv2.absdiff(before, after), CHANGED_LEVELS, 255, cv2.THRESH_BINARY)[1]
    if not cv2.countNonZero(changed):
        return np.zeros(GRID, bool)
    return np.asarray(cv2.resize(changed, GRID[::-1], interpolation=cv2.INTER_AREA) > 0)


def widened(cells: Mask, by_cells: int = 1) -> Mask:
    return np.asarray(cv2.dilate(cells.view(np.uint8), np.ones((3, 3), np.uint8), iterations=by_cells) > 0)


def as_pixels(cells: Mask, shape: tuple[int, ...]) -> Mask:
    return np.asarray(cv2.resize(cells.view(np.uint8), shape[::-1], interpolation=cv2.INTER_NEAREST) > 0)
