"""A timeline for Premiere Pro and DaVinci Resolve, as Final Cut Pro 7 XML.

The format is also called xmeml. It is laid out as Premiere Pro exports it.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from keyclip_renderer.export_interface import JobResult, OutputFile
from keyclip_renderer.timelines.edit_list import EditList, MediaFile
from keyclip_renderer.timelines.source_streams import TimelineSource
from keyclip_renderer.timelines.timecode import Timebase
from keyclip_renderer.timelines.xml_tracks import ClipItem, Track, lay_out

POSITION = 70
NEEDS_MEDIA_ROOT = True
CONTENT_TYPES = {".xml": "application/xml; charset=utf-8"}

_PROLOGUE = '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE xmeml>\n'
_SAMPLE_BITS = 16
_SEQUENCE_SAMPLE_RATE_HZ = 48_000
# The shapes of pixel that the format has names for, by the size in which they are stored.
_HD_PIXEL_SHAPES = {(960, 720): "HD-(960x720)", (1280, 1080): "HD-(1280x1080)", (1440, 1080): "HD-(1440x1080)"}
_SD_PIXEL_SHAPES = {(720, 480): "NTSC-601", (720, 486): "NTSC-601", (720, 576): "PAL-601"}
_NARROWEST_WIDESCREEN = 14 / 9


def files(result: JobResult) -> Iterator[OutputFile]:
    if result.cuts:
        yield OutputFile("timeline.xml", _xmeml(result.edit_list).encode())


def _xmeml(edit_list: EditList) -> str:
    root = Element("xmeml", version="4")
    sequence = SubElement(root, "sequence", id="sequence-1", explodedTracks="true")
    _add_values(sequence, name=edit_list.name, duration=edit_list.record_frames(edit_list.events[-1]).stop)
    _add_rate(sequence, edit_list.timebase)
    _add_timecode(sequence, edit_list.timebase, 0)
    media = SubElement(sequence, "media")
    _add_tracks({"video": _add_video(media, edit_list), "audio": _add_audio(media)}, edit_list)
    indent(root)
    return f"{_PROLOGUE}{tostring(root, encoding='unicode')}\n"


def _add_video(media: Element, edit_list: EditList) -> Element:
    """DaVinci Resolve imports no sequence without a picture format, so even one of sound alone has it."""
    video = SubElement(media, "video")
    picture = SubElement(SubElement(video, "format"), "samplecharacteristics")
    _add_rate(picture, edit_list.timebase)
    width, height = edit_list.size
    _add_values(picture, width=width, height=height, anamorphic=False, pixelaspectratio="square", fielddominance="none")
    return video


def _add_audio(media: Element) -> Element:
    audio = _add(media, "audio", numOutputChannels=2)
    _add(SubElement(audio, "format"), "samplecharacteristics", depth=_SAMPLE_BITS, samplerate=_SEQUENCE_SAMPLE_RATE_HZ)
    outputs = SubElement(audio, "outputs")
    for index in (1, 2):
        _add(_add(outputs, "group", index=index, numchannels=1, downmix=0), "channel", index=index)
    return audio


def _add_tracks(parents: Mapping[str, Element], edit_list: EditList) -> None:
    items = lay_out(edit_list.events)
    by_event, by_track = defaultdict[int, list[ClipItem]](list), defaultdict[Track, list[ClipItem]](list)
    for item in items:
        by_event[item.event.number].append(item)
    for item in sorted(items, key=lambda item: (item.track.kind != "picture", item.track_index)):
        by_track[item.track].append(item)
    described: set[MediaFile] = set()
    for track, on_track in by_track.items():
        element = SubElement(parents[track.media_type], "track", _premiere_track_attributes(track))
        for item in on_track:
            _add_clip_item(element, edit_list, item, by_event[item.event.number], described)
        _add_values(element, enabled=True, locked=False)
        if track.kind == "stereo":
            _add_values(element, outputchannelindex=track.side + 1)


def _premiere_track_attributes(track: Track) -> dict[str, str]:
    """With these Premiere joins a pair of tracks into one stereo track."""
    if track.kind == "picture":
        return {}
    return {
        "currentExplodedTrackIndex": str(track.side),
        "totalExplodedTrackCount": "2" if track.kind == "stereo" else "1",
        "premiereTrackType": track.kind.title(),
    }


def _add_clip_item(
    track: Element, edit_list: EditList, item: ClipItem, linked: Sequence[ClipItem], described: set[MediaFile]
) -> None:
    """Its times count from the file's start, at the sequence's rate: editors read them so, whatever rate it states."""
    event, file, rate = item.event, item.event.file, edit_list.timebase.rate
    used, record = event.frames_at(rate), edit_list.record_frames(event)
    element = SubElement(track, "clipitem", id=item.id)
    if item.track.kind != "picture":
        element.set("premiereChannelType", item.track.kind)
    _add_values(element, masterclipid=f"masterclip-{file.number}", name=file.name, enabled=item.enabled)
    _add_values(element, duration=max(file.duration_frames(rate), used.stop))
    _add_rate(element, edit_list.timebase)
    _add_values(element, start=record.start, end=record.stop, in_=used.start, out=used.stop)
    reference = SubElement(element, "file", id=f"file-{file.number}")
    if file not in described:  # From then on its id stands for it.
        described.add(file)
        _describe_file(reference, file)
    _add(element, "sourcetrack", mediatype=item.track.media_type, trackindex=item.source_track_index)
    if item is linked[0]:
        _add(element, "marker", name=event.marker, comment="", in_=used.start, out=-1)
    if len(linked) > 1:
        for other in linked:
            _add_link(element, other)


def _add_link(parent: Element, item: ClipItem) -> None:
    link = _add(parent, "link", linkclipref=item.id, mediatype=item.track.media_type)
    _add_values(link, trackindex=item.track_index, clipindex=item.clip_index)
    if item.track.kind == "stereo":
        _add_values(link, groupindex=item.track.ordinal + 1)


def _describe_file(element: Element, file: MediaFile) -> None:
    timebase = file.editing_timebase
    _add_values(element, name=file.name, pathurl=file.location.url)
    _add_rate(element, timebase)
    _add_values(element, duration=file.duration_frames(timebase.rate))
    _add_timecode(element, timebase, file.start_frame(timebase.rate))
    media = SubElement(element, "media")
    if file.source.video.has_picture:
        picture = SubElement(SubElement(media, "video"), "samplecharacteristics")
        _add_rate(picture, timebase)
        _add_values(picture, **_picture_values(file.source))
    for stream in file.source.audio_streams:
        audio = SubElement(media, "audio")
        _add(audio, "samplecharacteristics", depth=_SAMPLE_BITS, samplerate=stream.sample_rate_hz)
        _add_values(audio, channelcount=len(stream.channels))
        for channel in stream.channels:
            _add(audio, "audiochannel", sourcechannel=channel)


def _picture_values(source: TimelineSource) -> dict[str, object]:
    """A shape of pixel that has no name is left for the editor to read from the file."""
    width, height = source.video.width, source.video.height
    stored = source.stored_size or (width, height)
    if sorted(stored) == sorted((width, height)):
        return {"width": width, "height": height, "anamorphic": False, "pixelaspectratio": "square"}
    values: dict[str, object] = {"width": stored[0], "height": stored[1]}
    is_wide = max(width, height) / min(width, height) >= _NARROWEST_WIDESCREEN
    if stored in _SD_PIXEL_SHAPES:
        values |= {"anamorphic": is_wide, "pixelaspectratio": _SD_PIXEL_SHAPES[stored]}
    elif stored in _HD_PIXEL_SHAPES and is_wide:
        values |= {"anamorphic": False, "pixelaspectratio": _HD_PIXEL_SHAPES[stored]}
    return values


def _add_rate(parent: Element, timebase: Timebase) -> None:
    _add(parent, "rate", timebase=timebase.nominal_rate, ntsc=timebase.rate != timebase.nominal_rate)


def _add_timecode(parent: Element, timebase: Timebase, frame: int) -> None:
    timecode = SubElement(parent, "timecode")
    _add_rate(timecode, timebase)
    display_format = "DF" if timebase.drop_frame else "NDF"
    _add_values(timecode, string=timebase.timecode(frame), frame=frame, displayformat=display_format)


def _add(parent: Element, tag: str, **values: object) -> Element:
    element = SubElement(parent, tag)
    _add_values(element, **values)
    return element


def _add_values(parent: Element, **values: object) -> None:
    """A child for each value. `in_` stands for `in`."""
    for tag, value in values.items():
        SubElement(parent, tag.removesuffix("_")).text = str(value).upper() if isinstance(value, bool) else str(value)
