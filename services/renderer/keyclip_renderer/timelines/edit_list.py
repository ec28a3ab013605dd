"""What all the formats say: which frames of which file go where."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import count

from keyclip.clip_timing import DEFAULT_RATE, frames_at, playable_rate
from keyclip.media.display import Size
from keyclip.media.video_info import STANDARD_RATES
from keyclip.schemas.summary import Clip
from keyclip.text_cleaning import one_line
from keyclip_renderer.clip_titles import clip_title
from keyclip_renderer.timelines.media_locations import Location, locate
from keyclip_renderer.timelines.source_streams import TimelineSource
from keyclip_renderer.timelines.timecode import Timebase

_DEFAULT_SIZE = (1920, 1080)


@dataclass(frozen=True, eq=False)
class MediaFile:
    """One original, however many clips use it."""

    number: int
    source: TimelineSource
    location: Location
    rate: Fraction
    """That of the frames on which its clips are cut."""

    @property
    def name(self) -> str:
        return self.location.path.name

    @property
    def editing_timebase(self) -> Timebase:
        return self.timebase(_editing_rate(self.rate))

    def timebase(self, rate: Fraction) -> Timebase:
        return Timebase.of(rate, prefer_drop_frame=";" in (self.source.video.timecode or ""))

    def start_frame(self, rate: Fraction) -> int:
        """Its start timecode, as a number of frames at this rate."""
        video = self.source.video
        return self.timebase(rate).frame(video.timecode, video.frame_rate) if video.timecode else 0

    def duration_frames(self, rate: Fraction) -> int:
        own_frames = max(round(self.source.video.duration_s * self.rate), 1)
        return math.ceil(own_frames * rate / self.rate)


@dataclass(frozen=True)
class Event:
    """A clip in its place."""

    number: int
    file: MediaFile
    frames: range
    """From the file's start, at its own rate."""
    record_start: int
    """Where it begins in the sequence, in the sequence's frames."""
    marker: str

    def frames_at(self, rate: Fraction) -> range:
        """The frames of this rate that show the clip's own, and never one from before or after it. At least one."""
        start, stop = (math.ceil(frame * rate / self.file.rate) for frame in (self.frames.start, self.frames.stop))
        return range(min(start, stop - 1), stop)


@dataclass(frozen=True)
class EditList:
    name: str
    timebase: Timebase
    events: list[Event]

    def record_frames(self, event: Event) -> range:
        return range(event.record_start, event.record_start + len(event.frames_at(self.timebase.rate)))

    @property
    def size(self) -> Size:
        """The displayed size that fills most of the sequence."""
        frames = Counter[Size]()
        for event in self.events:
            if (video := event.file.source.video).has_picture:
                frames[video.width, video.height] += len(self.record_frames(event))
        return max(frames, key=frames.__getitem__, default=_DEFAULT_SIZE)


def plan_edit_list(
    name: str, sources: Mapping[int, TimelineSource], clips: Sequence[Clip], media_root: str | None
) -> EditList:
    """The sequence counts frames as its fastest picture does."""
    used = {index: sources[index] for index in sorted({clip.video for clip in clips})}
    pictures = [source.video for source in used.values() if source.video.has_picture]
    rate = max((_editing_rate(_cutting_rate(video.frame_rate)) for video in pictures), default=DEFAULT_RATE)
    files = _media_files(used, media_root, rate)
    events, record_start = [], 0
    for number, clip in enumerate(clips, 1):
        file = files[clip.video]
        events.append(Event(number, file, frames_at(clip, file.rate), record_start, one_line(clip_title(clip, number))))
        record_start += len(events[-1].frames_at(rate))
    leading = max(files.values(), key=lambda file: (file.source.video.has_picture, file.editing_timebase.rate))
    return EditList(one_line(name), leading.editing_timebase, events)


def _media_files(
    sources: Mapping[int, TimelineSource], media_root: str | None, sequence_rate: Fraction
) -> dict[int, MediaFile]:
    """Uploads can share a name. Later ones get a number, as a missing file is better than the wrong one."""
    wanted = {index: locate(source.origin, media_root) for index, source in sources.items()}
    taken = set(wanted.values())
    claimed: set[Location] = set()
    distinct: dict[tuple[Location, str], MediaFile] = {}
    for index, source in sources.items():
        location = wanted[index]
        if (key := (location, source.origin.fingerprint)) in distinct:
            continue
        if location in claimed:
            location = next(free for free in map(location.numbered, count(2)) if free not in taken)
            taken.add(location)
        claimed.add(location)
        rate = _cutting_rate(source.video.frame_rate) if source.video.has_picture else sequence_rate
        distinct[key] = MediaFile(len(distinct) + 1, source, location, rate)
    return {index: distinct[wanted[index], source.origin.fingerprint] for index, source in sources.items()}


def _cutting_rate(frame_rate: Fraction) -> Fraction:
    """A slide show's frames are too long to cut its sound on."""
    return max(frame_rate, playable_rate(frame_rate))


def _editing_rate(rate: Fraction) -> Fraction:
    """The nearest standard rate that is a whole multiple or fraction of this one."""
    related = (standard for standard in sorted(STANDARD_RATES) if 1 in (standard / rate).as_integer_ratio())
    return min(related, key=lambda standard: abs(standard - rate), default=DEFAULT_RATE)
