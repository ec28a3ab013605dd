"""What every strategy takes and gives: scored videos, and spans of them."""

from collections.abc import Mapping
from typing import NamedTuple

from keyclip.media.video_info import Span
from keyclip_classifier.scoring.scorer import ScoredVideo

Videos = Mapping[int, ScoredVideo]
"""Those that clips may come from, by their indexes among the videos given."""


class ClipSpan(NamedTuple):
    """A stretch of one video, on that video's own timeline."""

    video: int
    start_s: float
    end_s: float

    @property
    def times_s(self) -> Span:
        return self.start_s, self.end_s

    @property
    def length_s(self) -> float:
        return self.end_s - self.start_s


class Selection(NamedTuple):
    spans: list[ClipSpan]
    warnings: list[str]


def total_duration_s(videos: Videos) -> float:
    return sum(video.duration_s for video in videos.values())
