"""A piece of the reel's picture that is encoded by itself: a clip, or part of a long one."""

from datetime import datetime
from fractions import Fraction

from pydantic import BaseModel

from keyclip.media.video_info import Span


class Segment(BaseModel):
    """It says nothing of its place in the reel, so that a re-cut with the same clip finds it encoded."""

    clip_s: Span
    first_frame_s: float
    """When the source shows the clip's first frame."""
    frames: tuple[int, int]
    """The start and end, counted from that one at `rate`."""
    rate: Fraction
    canvas: tuple[int, int]


class RecapSegment(BaseModel):
    moments: tuple[tuple[float, float], ...]
    """For each frame, its time in the source and by how many seconds it may be earlier."""
    canvas: tuple[int, int]
    recorded_at: datetime | None
    time_zone: str | None
    label: str
    """Stands beside the clock."""


ReelSegments = list[tuple[int, Segment | RecapSegment]]
"""Each with its video."""
