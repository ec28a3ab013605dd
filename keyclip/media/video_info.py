"""What probing learns of a video, and every later reading of it relies on."""

import math
from datetime import datetime
from fractions import Fraction
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, Field

Span = tuple[float, float]
"""Start and end in seconds from the first frame. Half open."""


SAMPLE_RATE_HZ = 16_000
INT16_FULL_SCALE = 32_768
STANDARD_RATES = [*(Fraction(rate * 1000, 1001) for rate in (24, 30, 60)), *map(Fraction, (24, 25, 30, 50, 60))]


class Landmark(NamedTuple):
    """A keyframe's place in time and in the file."""

    time_s: float
    position_bytes: int


class Polarity(NamedTuple):
    """The channels of a track that are inverted from this time on, since they would cancel the others out."""

    from_s: float
    inverted: tuple[int, ...]


class Projection(NamedTuple):
    """How a 360-degree picture is laid out, in the numbers of Spherical Video V2."""

    is_cube_map: bool = False
    pose: tuple[int, int, int] = (0, 0, 0)
    """Yaw, pitch and roll."""
    bounds: tuple[int, int, int, int] = (0, 0, 0, 0)
    """What an equirectangular picture lacks at its top, bottom, left and right."""
    stereo_mode: int = 0


class MixedTrack(BaseModel):
    """An audio track's part in what is analysed, transcribed and heard in the reel."""

    stream_index: int
    end_s: float
    gain: float = 1
    """Negative where the track would cancel another out."""
    polarity: list[Polarity] = []


class AudioStats(BaseModel):
    """Statistics of the whole mix as 16-bit mono, which every chunk normalises by."""

    stream_index: int
    samples: int
    mean: float
    peak: float


class VideoInfo(BaseModel):
    model_config = ConfigDict(serialize_by_alias=True, validate_by_name=True)

    duration_s: float
    width: int
    height: int
    """Both are 0 for a file that has audio only."""
    frame_rate: Fraction = Fraction(30)
    """A variable rate counts as the steady one at which an editor would show it."""
    timecode: str | None = None
    """The first frame's, if the file states one."""
    recorded_at: datetime | None = None
    hilights_s: list[float] = []
    """The moments that a GoPro's owner tagged."""
    projection: Projection | None = None
    """None for a flat picture."""

    stream_index: int
    origin_s: float
    """The first frame's timestamp in the file."""
    landmarks: list[Landmark] | None = None
    """The only way to seek in a file whose timestamps are missing or restart. None for any other."""
    decode_order_timestamps: bool = False
    """True where the file stamps B-frames in the order of decoding, as AVI does."""
    interlaced: bool = False
    recovery_s: float = 0
    """With intra refresh, decoding has to start this long before the picture that is wanted."""

    audio: AudioStats | None = Field(default=None, alias="sound")
    mix: list[MixedTrack] = []
    """Empty beside `audio` stands for its one track, unchanged."""
    audio_tracks: int = 0
    """How many the file has, used or not."""
    chunk_starts_s: list[int] = [0]
    speech_starts_s: list[float] = [0]
    """Quiet places, at which the audio is split to be transcribed."""
    cut_short: bool = False
    lost_s: list[Span] = []
    warnings: list[str] = []

    @property
    def seconds(self) -> int:
        """Rows of the feature matrix. A partial last second counts."""
        return max(1, math.ceil(self.duration_s))

    @property
    def has_picture(self) -> bool:
        return self.width > 0

    @property
    def is_transcript(self) -> bool:
        """A transcript that was given in place of a video. Any other file without picture and sound is refused."""
        return not self.has_picture and self.audio is None

    @property
    def audio_s(self) -> float:
        return self.audio.samples / SAMPLE_RATE_HZ if self.audio else 0

    def chunk(self, index: int) -> range:
        edges_s = [*self.chunk_starts_s, self.seconds]
        return range(edges_s[index], edges_s[index + 1])
