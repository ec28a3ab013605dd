"""A piece of the reel's picture that is encoded by itself: a clip, or part of a long one."""

from datetime import datetime
from fractions import Fraction
from typing import NamedTuple

from pydantic import BaseModel

from keyclip.media.video_info import Span


class FramedShot(NamedTuple):
    """Where the crop is, from one cut to the next. Times are the source's."""

    start_s: float
    path: list[tuple[float, float]]
    """Times, with the crop's centre as a share of the side that is cropped. Empty to show the whole picture."""


class BurntText(NamedTuple):
    """Times are the source's."""

    start_s: float
    end_s: float
    lines: list[str]
    is_title: bool = False


class Segment(BaseModel):
    """It says nothing of its place in the reel, so that a re-cut with the same clip finds it encoded."""

    clip_s: Span
    first_frame_s: float
    """When the source shows the clip's first frame."""
    frames: tuple[int, int]
    """The start and end, counted from that one at `rate`."""
    rate: Fraction
    canvas: tuple[int, int]
    shots: list[FramedShot] = []
    """Empty to show the whole picture throughout."""
    texts: list[BurntText] = []

    @property
    def times_s(self) -> list[float]:
        """Of its frames, in the source."""
        return [self.first_frame_s + float(index / self.rate) for index in range(*self.frames)]


class RecapSegment(BaseModel):
    moments: tuple[tuple[float, float], ...]
    """For each frame, its time in the source and by how many seconds it may be earlier."""
    canvas: tuple[int, int]
    recorded_at: datetime | None
    time_zone: str | None
    label: str
    """Stands beside the clock."""


class ReelSegments(BaseModel):
    """Each segment comes with its video."""

    of_recap: list[tuple[int, RecapSegment]] = []
    of_clips: list[list[tuple[int, Segment]]] = []
    """For each of the summary's clips, unless none has a picture."""
