"""A piece of the reel's picture that is encoded by itself: a clip, or part of a long one."""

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


ReelSegments = list[tuple[int, Segment]]
"""In the reel's order, each with its video."""
