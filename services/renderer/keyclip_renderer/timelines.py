"""The clips as timelines for editors, pointing at the user's originals."""

import re
from collections.abc import Sequence
from fractions import Fraction
from pathlib import PurePosixPath, PureWindowsPath
from urllib.parse import quote

import opentimelineio as otio
from opentimelineio.opentime import RationalTime, TimeRange

from keyclip.job import JobRecord, Source
from keyclip.options import Export
from keyclip.steps import given
from keyclip.summary import Clip
from keyclip.text import one_line
from keyclip.video.info import STANDARD_RATES, VideoInfo
from keyclip_renderer.chapters import title
from keyclip_renderer.cuts import frames_at

_ADAPTERS = {"otio": "otio_json", "xml": "fcp_xml"}
_SOUND_RATE_HZ = 48_000


def write_timeline(job: JobRecord, clips: Sequence[Clip], kind: Export) -> bytes:
    videos = [given(one.video) for one in job.inputs]
    # Only OpenTimelineIO's own format takes any rate, and an EDL has one for all its sources.
    rates = [video.frame_rate if kind == "otio" else _editing_rate(video.frame_rate) for video in videos]
    leading = max((clip.video for clip in clips), key=rates.__getitem__)
    rates = [rates[leading]] * len(rates) if kind == "edl" else rates
    drops_frames = _drops_frames(videos[leading], rates[leading])

    def labelled(rate: Fraction) -> float:
        """The EDL adapter takes any 29.97 for drop-frame. At 30 it counts the same frames without dropping."""
        return round(rate) if kind == "edl" and not drops_frames else float(rate)

    picture, sound = (otio.schema.Track(name, kind=name) for name in ("Video", "Audio"))
    for number, clip in enumerate(clips, 1):
        source, video, rate = job.inputs[clip.video].source, videos[clip.video], rates[clip.video]
        item = _item(clip, number, source, video, rate, labelled(rate))
        item.media_reference.target_url = media_url(source, job.options.media_root)
        gap = otio.schema.Gap(duration=item.source_range.duration)
        picture.append(item if video.has_picture or kind == "edl" else gap.clone())
        sound.append(item.clone() if video.sound else gap)
    tracks = [picture] if kind == "edl" else [track for track in (picture, sound) if track.find_clips()]
    timeline = otio.schema.Timeline(one_line(job.name), tracks, RationalTime(0, labelled(rates[leading])))
    if kind == "edl":
        return _edl(timeline, [videos[clip.video] for clip in clips], drops_frames).encode()
    timeline.metadata["fcp_xml"] = {"media": {"video": {"format": _characteristics(videos[leading])}}}
    return str(otio.adapters.write_to_string(timeline, _ADAPTERS[kind])).encode()


def media_url(source: Source, media_root: str | None) -> str:
    """Without a root, a video that is read in place is named by its place, and an upload by its name alone."""
    relative = str(PurePosixPath(source.folder, source.name))
    place = f"{media_root.rstrip('/')}/{relative}" if media_root else source.location or relative
    if re.match(r"[A-Za-z][\w+.-]+://", place):
        return f"{media_root.rstrip('/')}/{quote(relative)}" if media_root else quote(place, safe="/:")
    if (on_windows := PureWindowsPath(place)).is_absolute():
        return on_windows.as_uri()
    return ("file://" if place.startswith("/") else "") + quote(place)


def _item(clip: Clip, number: int, source: Source, video: VideoInfo, rate: Fraction, label: float) -> otio.schema.Clip:
    def frames(start: int, count: int) -> TimeRange:
        return TimeRange(RationalTime(start, label), RationalTime(count, label))

    first, used = _first_frame(video, rate), frames_at(clip, rate)
    timecode = {"displayformat": "DF" if _drops_frames(video, rate) else "NDF"}
    media = {"video": _characteristics(video)} if video.has_picture else {}
    media |= {"audio": {"samplecharacteristics": {"depth": 16, "samplerate": _SOUND_RATE_HZ}}} if video.sound else {}
    reference = otio.schema.ExternalReference(
        available_range=frames(first, max(round(video.duration_s * rate), used.stop)),
        metadata={"fcp_xml": {"timecode": timecode, "media": media}},
    )
    reference.name = one_line(source.name)
    # AX tells an editor to find the file by the clip's name.
    item = otio.schema.Clip(
        reference.name, reference, frames(first + used.start, len(used)), {"cmx_3600": {"reel": "AX"}}
    )
    item.markers.append(otio.schema.Marker(title(clip, number), frames(first + used.start, 0)))
    return item


def _edl(timeline: otio.schema.Timeline, videos: list[VideoInfo], drops_frames: bool) -> str:
    """The adapter writes picture events only, and does not say how frames are counted."""
    channels = iter("A" if not video.has_picture else "B" if video.sound else "V" for video in videos)
    heading, _, events = otio.adapters.write_to_string(timeline, "cmx_3600").partition("\n")
    events = re.sub(r"(?m)^(\d+ +AX +)V", lambda event: event[1] + next(channels), events)
    return f"{heading}\nFCM: {'DROP' if drops_frames else 'NON-DROP'} FRAME\n{events}"


def _editing_rate(rate: Fraction) -> Fraction:
    related = (one for one in sorted(STANDARD_RATES) if 1 in (one / rate).as_integer_ratio())
    return min(related, key=lambda one: abs(one - rate), default=Fraction(30))


def _drops_frames(video: VideoInfo, rate: Fraction) -> bool:
    return ";" in (video.timecode or "") and rate.denominator == 1001 and round(rate) in (30, 60)


def _first_frame(video: VideoInfo, rate: Fraction) -> int:
    """The start timecode as a count of frames."""
    hours, minutes, seconds, frames = map(int, re.split("[:;]", video.timecode or "0:0:0:0"))
    minutes, nominal = 60 * hours + minutes, round(rate)
    dropped = nominal // 15 * (minutes - minutes // 10) if _drops_frames(video, rate) else 0
    return (60 * minutes + seconds) * nominal + round(frames * rate / video.frame_rate) - dropped


def _characteristics(video: VideoInfo) -> dict[str, object]:
    return {"samplecharacteristics": {"width": video.width, "height": video.height}}
