"""The format of summary.json, which is also a job's `result`."""

import re
from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from keyclip.cameras.time_zones import later

SUMMARY_FILE = "summary.json"
REEL_FILE = "reel.mp4"
NOTHING_HAPPENS = "Nothing happens in this video"
"""How the warning starts that says so."""
CLOCK_FORMAT = "%Y-%m-%d %H:%M:%S"
"""Of a time of day that people read."""

TimeSource = Literal["start_time", "file_name", "metadata"]
_TIME_SOURCES = {"start_time": "the stated start", "file_name": "the file's name", "metadata": "the file's metadata"}


class SummarisedVideo(BaseModel):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    name: str
    duration_s: float
    width: int
    height: int
    scores: list[float]
    title: str = ""
    description: str = ""
    keywords: list[str] = []
    folder: str = ""
    """Its place in the folder that was summarised."""
    camera: str = ""
    recorded_at: datetime | None = None
    recorded_at_source: TimeSource | None = None
    time_zone: str | None = None
    """None where only the offset in `recorded_at` is known."""

    @property
    def path(self) -> str:
        return f"{self.folder}/{self.name}" if self.folder else self.name

    @property
    def clock_source(self) -> str:
        """In words, with the time zone."""
        if not (self.recorded_at and self.recorded_at_source):
            return ""
        return f"{_TIME_SOURCES[self.recorded_at_source]} ({self.time_zone or f'UTC{self.recorded_at:%:z}'})"

    def clock_at(self, time_s: float) -> datetime | None:
        return self.recorded_at and later(self.recorded_at, time_s, self.time_zone)


class Chapter(BaseModel):
    """A stretch of a recording on one topic. It lasts until the next starts, which may be in a later video."""

    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    video: int = 0
    start_s: float
    end_s: float
    title: str
    key_points: list[str] = []


class Slide(BaseModel):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    video: int = 0
    start_s: float
    end_s: float
    path: str
    text: str


class Keyframe(BaseModel):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    time_s: float
    path: str
    blank: bool = False

    @property
    def time_ms(self) -> int:
        return round(self.time_s * 1000)


class Clip(BaseModel):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    video: int = 0
    start_s: float
    end_s: float
    score: float
    reason: str
    keyframe: Keyframe | None
    """None for a file that has sound only."""
    caption: str | None = None
    greedy_caption: str | None = Field(default=None, exclude_if=lambda caption: caption is None)
    own_caption: bool = False
    """The user wrote it."""
    caption_removed: bool = False
    """The user wants none."""
    speech: str | None = None
    title: str | None = None
    """Of a clip with speech: the user's caption, or else a few words on what it is about."""
    reel_start_s: float | None = None
    reel_end_s: float | None = None
    clock: str | None = None
    """When it starts, in ISO 8601."""
    event_s: tuple[float, float] | None = None
    """The start and end of its event, without the padding. None unless clips are events."""
    objects: dict[str, int] | None = None
    """What moved in its event: the most of each kind that were in view at once."""
    continues: bool = False
    """It goes on from the clip before, which is of the camera's previous file."""

    @property
    def shown_clock(self) -> str:
        return f"{datetime.fromisoformat(self.clock):{CLOCK_FORMAT}}" if self.clock else ""

    @property
    def shows_machine_caption(self) -> bool:
        """In its subtitles."""
        return bool(self.caption) and not self.own_caption and not self.speech

    @property
    def text(self) -> str:
        """The user's caption, or else what is said, or else the model's caption."""
        return (self.caption if self.own_caption else self.speech or self.caption) or ""


class Summary(BaseModel):
    model_config = ConfigDict(
        serialize_by_alias=True, validate_by_name=True, json_schema_serialization_defaults_required=True
    )

    version: Literal[1] = Field(default=1, alias="schema")
    videos: list[SummarisedVideo]
    clips: list[Clip]
    text: str = ""
    synopsis: str = ""
    """Of what is said."""
    chapters: list[Chapter] = []
    slides: list[Slide] = []
    timings_s: dict[str, float] = {}
    warnings: list[str] = []
    files: list[str] = []
    """Paths of the result's files, summary.json last."""

    @property
    def keyframe_paths(self) -> list[str]:
        return [clip.keyframe.path for clip in self.clips if clip.keyframe]


def join_captions(captions: Iterable[str | None]) -> str:
    return " ".join(caption for caption in captions if caption)


def keyframe_path(clip_index: int) -> str:
    return f"keyframes/{clip_index + 1:04d}.jpg"


def clip_path(number: int) -> str:
    return f"clips/{number:04d}.mp4"


def still_path(time_s: float) -> str:
    return f"stills/{round(time_s):06d}.jpg"


def still_time_s(path: str) -> int | None:
    """None for a file that is no still of a single video."""
    return int(match[1]) if (match := re.fullmatch(r"stills/(\d+)\.jpg", path)) else None


def clock(time_s: float) -> str:
    """`1:05.0` or `2:01:05.0`, as a player would show it."""
    minutes, tenths = divmod(round(time_s * 10), 600)
    hours, minutes = divmod(minutes, 60)
    return (f"{hours}:{minutes:02d}" if hours else str(minutes)) + f":{tenths / 10:04.1f}"
