"""The order in which a job's videos follow each other, and the chapter that a moment of one belongs to."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from datetime import datetime

from keyclip.options import Options
from keyclip.schemas.summary import Chapter


def play_order(starts: Mapping[int, datetime | None], options: Options) -> list[int]:
    """The videos' indexes, the first first. `starts` tells when each was recorded."""
    recorded_at = {index: time for index, time in starts.items() if time}
    by_time = options.order == "recorded" and len(recorded_at) == len(starts)
    return sorted(starts, key=recorded_at.__getitem__) if by_time else list(starts)


class ChapterIndex:
    """A chapter lasts until the next starts, which may be in a later video."""

    def __init__(self, chapters: Sequence[Chapter], order: Sequence[int]) -> None:
        self._places = {video: place for place, video in enumerate(order)}
        self._starts = [(self._places[chapter.video], chapter.start_s) for chapter in chapters]

    def at(self, video: int, time_s: float) -> int:
        return max(bisect_right(self._starts, (self._places[video], time_s)) - 1, 0)
