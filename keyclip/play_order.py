"""The order in which a job's videos follow each other, and the chapter that a moment of one belongs to."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence

from keyclip.media.video_info import VideoInfo
from keyclip.options import Options
from keyclip.schemas.summary import Chapter


def play_order(videos: Mapping[int, VideoInfo], options: Options) -> list[int]:
    """Their indexes, the first first."""
    recorded_at = {index: time for index, video in videos.items() if (time := video.recorded_at)}
    by_time = options.order == "recorded" and len(recorded_at) == len(videos)
    return sorted(videos, key=recorded_at.__getitem__) if by_time else list(videos)


class ChapterIndex:
    """A chapter lasts until the next starts, which may be in a later video."""

    def __init__(self, chapters: Sequence[Chapter], order: Sequence[int]) -> None:
        self._places = {video: place for place, video in enumerate(order)}
        self._starts = [(self._places[chapter.video], chapter.start_s) for chapter in chapters]

    def at(self, video: int, time_s: float) -> int:
        return max(bisect_right(self._starts, (self._places[video], time_s)) - 1, 0)
