"""Finds a webcam's inset beside a slide, so that its movements do not make the models look at the slide again."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from keyclip.arrays import Mask
from keyclip.schemas.features import GRID
from keyclip_features.slides.cells import MIDDLE, widened


@dataclass(frozen=True)
class InsetTuning:
    """An inset is a small part of the picture, away from its middle, that changes in most seconds.

    Attributes:
        window_s: How many of the last seconds count.
        least_changes: In how many of them a cell has changed.
        border_cells: The cells this near belong to it too.
        largest_share: Of the picture, with that border.
    """

    window_s: int = 8
    least_changes: int = 5
    border_cells: int = 2
    largest_share: float = 0.2


TUNING = InsetTuning()


class InsetTracker:
    def __init__(self) -> None:
        self._changes: deque[Mask] = deque(maxlen=TUNING.window_s)

    def add(self, changed_cells: Mask) -> Mask:
        """Takes each second's changes, and gives the inset's cells, if there are any."""
        self._changes.append(changed_cells)
        restless = np.sum(self._changes, axis=0) >= TUNING.least_changes
        inset = widened(restless, TUNING.border_cells)
        return inset if inset.mean() <= TUNING.largest_share and not restless[MIDDLE].any() else np.zeros(GRID, bool)
