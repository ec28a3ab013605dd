"""Plans where the detector looks: at which seconds of each event, and around which of the cells that changed."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import batched

import cv2
import numpy as np

from keyclip.arrays import Floats, runs
from keyclip.schemas.features import CLEAR_CELL, GRID, Features
from keyclip.schemas.subjects import Box, MotionFrame, SubjectSearch
from keyclip_classifier.scoring.scorer import ScoredVideo
from keyclip_classifier.selection.events import unpadded_events


@dataclass(frozen=True)
class SearchTuning:
    """How much the detector is run.

    Attributes:
        frames_to_describe: Of each event, where its objects are only listed.
        every_s: Where they decide whether it is kept, a frame is taken this often.
        least_frames: And from a short event, this many.
        most_regions: Of a frame, the largest first.
        least_cell_share: A cell is part of a region if it stands out this clearly.
        frames_per_search: One task's work.
        empty_within_s: The empty scene is sought this far from those frames.
    """

    frames_to_describe: int = 3
    every_s: int = 2
    least_frames: int = 4
    most_regions: int = 3
    least_cell_share: float = 0.1
    frames_per_search: int = 8
    empty_within_s: int = 60


TUNING = SearchTuning()
_WHOLE_PICTURE = Box(0, 0, 1, 1)


def subject_searches(video: ScoredVideo, *, is_thorough: bool) -> Iterator[SubjectSearch]:
    features = video.features
    for start_s, end_s in runs(unpadded_events(video) & features.video.has_picture):
        count = (
            max((end_s - start_s) // TUNING.every_s, TUNING.least_frames) if is_thorough else TUNING.frames_to_describe
        )
        frames = {}
        for seconds in np.array_split(np.arange(start_s, end_s), min(count, end_s - start_s)):
            # A second without a sample only repeats the one before.
            is_sampled = features.picture_s[seconds] >= seconds - 1e-3
            second = int(seconds[np.argmax(features.foreground[seconds] * is_sampled + is_sampled)])
            if regions := _regions(features, second):
                frames[second] = MotionFrame(time_s=round(float(features.picture_s[second]), 3), regions=regions)
        for own in batched(frames, TUNING.frames_per_search, strict=False):
            yield SubjectSearch(frames=[frames[second] for second in own], empty_s=_empty_s(features, own))


def changed_cells(features: Features, second: int) -> Floats:
    """From 0 to 1. A change that stays, such as a car that has left, shows only as a difference."""
    row = np.searchsorted(features.changed_s, second)
    if row == len(features.changed_s) or features.changed_s[row] != second:
        return np.zeros(GRID)
    cells = features.foreground_cells[row] if features.foreground_cells[row].any() else features.difference_cells[row]
    return np.asarray(cells.reshape(GRID) / CLEAR_CELL)


def _regions(features: Features, second: int) -> list[Box]:
    """Each has a cell to spare on every side."""
    if not features.fixed_camera[second]:
        return [_WHOLE_PICTURE]
    cells = changed_cells(features, second)
    widened = cv2.dilate((cells >= TUNING.least_cell_share).astype(np.uint8), np.ones((3, 3), np.uint8))
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(widened)
    largest = sorted(range(1, count), key=lambda label: -cells[labels == label].sum())[: TUNING.most_regions]
    rows, columns = GRID
    return [
        Box(left / columns, top / rows, (left + width) / columns, (top + height) / rows)
        for left, top, width, height, _ in boxes[largest].tolist()
    ]


def _empty_s(features: Features, seconds: tuple[int, ...]) -> float | None:
    """The nearest time at which the least stands out where something does in these seconds."""
    if not features.fixed_camera[list(seconds)].all():
        return None
    where = sum((changed_cells(features, second) for second in seconds), np.zeros(GRID))
    nearby = range(
        max(seconds[0] - TUNING.empty_within_s, 0), min(seconds[-1] + TUNING.empty_within_s, len(features.matrix))
    )

    def badness(second: int) -> tuple[bool, float, float]:
        is_unfit = second in seconds or features.damaged[second] or features.picture_s[second] < second - 1e-3
        return bool(is_unfit), float((changed_cells(features, second) * where).sum()), abs(second - seconds[0])

    return round(float(features.picture_s[min(nearby, key=badness)]), 3)
