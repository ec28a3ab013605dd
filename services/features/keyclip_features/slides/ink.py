"""What stands out from a small grey picture's background, and whether that looks like print. It needs no model."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import cv2
import numpy as np

from keyclip.arrays import Ints, Mask, Pixels
from keyclip_features.slides.cells import CHANGED_LEVELS, as_pixels


@dataclass(frozen=True)
class InkTuning:
    """Sizes are in pixels of a picture with the area of 320 x 180.

    Attributes:
        background_px: The background is the median of a square this wide.
        ink_levels: Ink differs from the background by more.
        faded_share: Ink is gone once it has less than this share of its strength.
        flat_levels: The neighbours of a flat pixel differ by no more.
        least_flat_share: Of a picture with print on it.
        least_plain_share: Of a drawing: this much has one grey level, give or take one.
        letter_gaps_px: Edges this close, side by side, are of one line of small letters, or of large ones.
        line_heights_px: The least and the most.
        least_line_aspect: Width over height.
        least_strokes: How often a line's most crossed row meets a letter's edge.
        least_strokes_per_height: The same, for each stretch as long as the line is high.
        least_edge_share: Of the pixels in a line's box, up to a height of `small_line_px`. Larger letters have fewer.
        clear_levels: The rows above and below a line are this even, as a mean step between neighbours.
        margin_share: A line this near the top or the bottom may be a camera's clock, a logo or a subtitle.
    """

    background_px: int = 15
    ink_levels: int = 32
    faded_share: float = 0.5
    flat_levels: int = 4
    least_flat_share: float = 0.35
    least_plain_share: float = 0.4
    letter_gaps_px: tuple[int, ...] = (7, 17)
    line_heights_px: tuple[int, int] = (3, 56)
    least_line_aspect: float = 1.8
    least_strokes: int = 10
    least_strokes_per_height: float = 1.2
    least_edge_share: float = 0.2
    small_line_px: int = 12
    clear_levels: float = 1.5
    margin_share: float = 0.11


TUNING = InkTuning()


class Look(IntEnum):
    PHOTO = 0
    DRAWING = 1
    """Most of it is one plain colour."""
    PRINT = 2
    """It has a line of text on an even background."""


class Ink:
    def __init__(self, grey: Pixels, ignored_cells: Mask) -> None:
        self.grey, self.counted = grey, ~as_pixels(ignored_cells, grey.shape)

    @cached_property
    def strength(self) -> Pixels:
        return cv2.absdiff(self.grey, cv2.medianBlur(self.grey, TUNING.background_px))

    @cached_property
    def mask(self) -> Mask:
        return np.asarray((self.strength > TUNING.ink_levels) & self.counted)

    def lost_in(self, other: Ink) -> Mask:
        """The ink that the other picture lacks. What is only written over is still there."""
        changed = (cv2.absdiff(self.grey, other.grey) > CHANGED_LEVELS) & self.counted & other.counted
        if not changed.any():
            return np.asarray(changed)
        return np.asarray(changed & self.mask & (other.strength < TUNING.faded_share * self.strength))


def look_of(grey: Pixels, unsettled_cells: Mask) -> Look:
    spread = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    if np.count_nonzero(spread <= TUNING.flat_levels) < TUNING.least_flat_share * grey.size:
        return Look.PHOTO
    if _has_line_of_text(grey, as_pixels(unsettled_cells, grey.shape)):
        return Look.PRINT
    commonest = np.convolve(np.bincount(grey.ravel()), np.ones(3)).max()
    return Look.DRAWING if commonest >= TUNING.least_plain_share * grey.size else Look.PHOTO


def _has_line_of_text(grey: Pixels, unsettled: Mask) -> bool:
    steps = grey[:, 1:].astype(np.int16) - grey[:, :-1]
    edges = (np.abs(steps) > CHANGED_LEVELS).view(np.uint8)
    # A frame around the text would join all of its lines.
    rules = cv2.morphologyEx(edges, cv2.MORPH_OPEN, np.ones((TUNING.line_heights_px[1], 1), np.uint8))
    strokes = cv2.subtract(edges, rules)
    lines = (cv2.morphologyEx(strokes, cv2.MORPH_CLOSE, np.ones((1, gap), np.uint8)) for gap in TUNING.letter_gaps_px)
    return any(
        TUNING.line_heights_px[0] <= height <= min(TUNING.line_heights_px[1], width / TUNING.least_line_aspect)
        and TUNING.margin_share < (top + height / 2) / len(grey) < 1 - TUNING.margin_share
        and not unsettled[top : top + height, left : left + width].any()
        and _is_text(steps[max(top - 2, 0) : top + height + 2, left : left + width])
        for joined in lines
        for left, top, width, height, _ in cv2.connectedComponentsWithStats(joined)[2][1:].tolist()
    )


def _is_text(steps: Ints) -> bool:
    """`steps` are those between neighbours in each row of a line, and in two more rows above it and below it."""
    sizes, height = np.abs(steps), max(len(steps) - 4, 1)
    clear_levels = max(sizes[:2].mean(axis=1).min(), sizes[-2:].mean(axis=1).min())
    edge_share = np.mean(sizes[2:-2] > CHANGED_LEVELS) * max(height / TUNING.small_line_px, 1)
    if clear_levels > TUNING.clear_levels or edge_share < TUNING.least_edge_share:
        return False
    strokes = max(np.count_nonzero(np.diff(np.sign(row[np.abs(row) > CHANGED_LEVELS]))) + 1 for row in steps)
    return bool(strokes >= max(TUNING.least_strokes, TUNING.least_strokes_per_height * steps.shape[1] / height))
