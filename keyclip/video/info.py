"""What probing learns of a video, and every later reading of it relies on."""

import math

from pydantic import BaseModel

Span = tuple[float, float]
"""Start and end in seconds from the first frame. Half open."""


class Sound(BaseModel):
    """Statistics of the whole sound track as 16-bit mono, which every chunk normalises by."""

    samples: int
    mean: float
    peak: float


class VideoInfo(BaseModel):
    duration_s: float
    width: int
    height: int

    stream_index: int
    origin_s: float
    """The first frame's timestamp in the file."""
    seekable: bool = True
    """False where timestamps are missing or restart, so that only a reading from the start knows the time."""
    decode_order_timestamps: bool = False
    """True where the file stamps B-frames in the order of decoding, as AVI does."""
    interlaced: bool = False

    sound: Sound | None = None
    chunk_starts_s: list[int] = [0]
    cut_short: bool = False
    lost_s: list[Span] = []
    warnings: list[str] = []

    @property
    def seconds(self) -> int:
        """Rows of the feature matrix. A partial last second counts."""
        return max(1, math.ceil(self.duration_s))

    def chunk(self, index: int) -> range:
        edges_s = [*self.chunk_starts_s, self.seconds]
        return range(edges_s[index], edges_s[index + 1])
