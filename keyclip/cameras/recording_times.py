"""When each video starts by the clock: as the user states it, or else by its name, or else by its metadata."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, timezone
from itertools import pairwise
from typing import NamedTuple
from zoneinfo import ZoneInfo

from keyclip.cameras.file_names import time_in_name
from keyclip.cameras.split_recordings import RecordedFile, recordings_of
from keyclip.cameras.time_zones import later, local_zone_name
from keyclip.media.video_info import VideoInfo
from keyclip.options import Options
from keyclip.schemas.summary import TimeSource

_LONGEST_FILE = timedelta(hours=1)
# A name and the metadata of one file can differ by this much.
_CLOCK_SLACK = timedelta(minutes=1)
_HOW_TO_CORRECT = "State the time and its offset with `start_time`, or the recorder's zone with `time_zone`."


class RecordingTime(NamedTuple):
    recorded_at: datetime | None = None
    source: TimeSource | None = None
    time_zone: str | None = None
    """None where only the offset from UTC is known."""
    warning: str | None = None


def recording_times(paths: Sequence[str], videos: Sequence[VideoInfo], options: Options) -> list[RecordingTime]:
    """A stated time is the first video's, and each further one starts as the one before it ends."""
    if not options.start_time:
        return _found_times(paths, videos, options.time_zone)
    times = [zoned_time(datetime.fromisoformat(options.start_time), "start_time", options.time_zone)]
    for video in videos[:-1]:
        times.append(_time_after(times[-1], video))
    return times


def _found_times(paths: Sequence[str], videos: Sequence[VideoInfo], time_zone: str | None) -> list[RecordingTime]:
    """Some cameras give every part of a split recording the time of the first."""
    files = list(zip(paths, videos, strict=True))
    times = [_found_time(path, video, time_zone) for path, video in files]
    for parts in recordings_of([RecordedFile(path, video.recorded_at, video.duration_s) for path, video in files]):
        for before, after in pairwise(parts):
            times[after] = _time_after(times[before], videos[before])
    return times


def _time_after(start: RecordingTime, video: VideoInfo) -> RecordingTime:
    at, source, zone, _ = start
    return RecordingTime(at and _fixed(later(at, video.duration_s, zone)), source, zone)


def zoned_time(
    at: datetime, source: TimeSource, time_zone: str | None, not_after: datetime | None = None
) -> RecordingTime:
    """`not_after` is a time soon after the start, which tells the two of an hour that comes twice apart."""
    # A file in UTC says nothing of where it was made.
    has_own_zone = at.tzinfo is not None and (source == "start_time" or bool(at.utcoffset()))
    name = time_zone or (None if has_own_zone else local_zone_name())
    zone = ZoneInfo(name) if name else at.tzinfo if has_own_zone else None
    if at.tzinfo:
        return RecordingTime(_fixed(at.astimezone(zone)), source, name)
    first, second = (at.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))
    warning = None
    if first > second:
        warning = f"The clocks skipped {at:%H:%M} on that day, so it is read as winter time. {_HOW_TO_CORRECT}"
    elif first < second:
        if not_after and first <= not_after <= second + _LONGEST_FILE:
            first = second if second <= not_after else first
        else:
            warning = f"The clocks showed {at:%H:%M} twice on that day, and the first is taken. {_HOW_TO_CORRECT}"
    return RecordingTime(_fixed(first.astimezone(zone)), source, name, warning)


def _found_time(path: str, video: VideoInfo, time_zone: str | None) -> RecordingTime:
    """The name comes first, as many cameras write their local time into metadata that is read as UTC."""
    if named := time_in_name(path):
        stated = video.recorded_at
        is_true_utc = stated and abs(stated - named.replace(tzinfo=UTC)) > _CLOCK_SLACK
        return zoned_time(named, "file_name", time_zone, stated + _CLOCK_SLACK if stated and is_true_utc else None)
    return zoned_time(video.recorded_at, "metadata", time_zone) if video.recorded_at else RecordingTime()


def _fixed(at: datetime) -> datetime:
    """Python compares two times of one zone by their clocks alone, which fails in the hour that comes twice."""
    return at.astimezone(timezone(at.utcoffset() or timedelta()))
