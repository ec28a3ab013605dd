"""A timeline for video editors, in OpenTimelineIO's own format.

Each clip keeps its source's rate.
"""

from collections.abc import Iterator

import opentimelineio as otio
from opentimelineio.opentime import RationalTime, TimeRange

from keyclip_renderer.export_interface import JobResult, OutputFile
from keyclip_renderer.timelines.edit_list import EditList, Event

POSITION = 50
NEEDS_MEDIA_ROOT = True
CONTENT_TYPES = {".otio": "application/json"}


def files(result: JobResult) -> Iterator[OutputFile]:
    if result.cuts:
        yield OutputFile("timeline.otio", _otio_json(result.edit_list).encode())


def _otio_json(edit_list: EditList) -> str:
    picture, sound = (otio.schema.Track(kind, kind=kind) for kind in ("Video", "Audio"))
    for event in edit_list.events:
        source = event.file.source
        picture.append(_clip(event, marked=True) if source.video.has_picture else _gap(event))
        sound.append(_clip(event, marked=not source.video.has_picture) if source.audio_streams else _gap(event))
    tracks = [track for track in (picture, sound) if track.find_clips()]
    timeline = otio.schema.Timeline(edit_list.name, tracks, RationalTime(0, float(edit_list.timebase.rate)))
    return str(timeline.to_json_string())


def _clip(event: Event, *, marked: bool) -> otio.schema.Clip:
    file = event.file
    whole = range(max(file.duration_frames(file.rate), event.frames.stop))
    # DaVinci Resolve does not import a timeline whose paths are `file:` URLs.
    reference = otio.schema.ExternalReference(file.location.path_or_url, _source_range(event, whole))
    reference.name = file.name
    clip = otio.schema.Clip(file.name, reference, _source_range(event, event.frames))
    if marked:
        clip.markers.append(otio.schema.Marker(event.marker, TimeRange(clip.source_range.start_time)))
    return clip


def _gap(event: Event) -> otio.schema.Gap:
    return otio.schema.Gap(duration=_source_range(event, event.frames).duration)


def _source_range(event: Event, frames: range) -> TimeRange:
    """In this format a source's time, and so that of its markers, begins at its start timecode."""
    rate = event.file.rate
    start = event.file.start_frame(rate) + frames.start
    return TimeRange(RationalTime(start, float(rate)), RationalTime(len(frames), float(rate)))
