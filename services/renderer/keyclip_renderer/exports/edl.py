"""A timeline for video editors, as a CMX 3600 edit decision list."""

from collections import Counter
from collections.abc import Iterator

from keyclip_renderer.export_interface import JobResult, OutputFile
from keyclip_renderer.timelines.edit_list import EditList, Event, MediaFile
from keyclip_renderer.timelines.timecode import Timebase

POSITION = 60
NEEDS_MEDIA_ROOT = True
CONTENT_TYPES = {".edl": "text/plain; charset=utf-8"}

_MOST_TITLE_LETTERS = 70
# By the number of audio channels. Channels 3 and 4 go on a line of their own, and the format has no more.
_WITH_PICTURE = ("V", "B", "AA/V")
_WITHOUT_PICTURE = ("NONE", "A", "AA")
_MOST_CHANNELS = 4


def files(result: JobResult) -> Iterator[OutputFile]:
    if result.cuts:
        yield OutputFile("timeline.edl", _edl(result.edit_list).encode())


def _edl(edit_list: EditList) -> str:
    reels, timebase = _reel_names(edit_list), edit_list.timebase
    lines = [f"TITLE: {edit_list.name[:_MOST_TITLE_LETTERS]}", _frame_code_mode(timebase)]
    for event in edit_list.events:
        lines.append("")
        if (source_timebase := event.file.timebase(edit_list.timebase.rate)) != timebase:
            timebase = source_timebase
            lines.append(_frame_code_mode(timebase))
        lines += _event_lines(edit_list, event, reels[event.file], timebase)
    return "".join(f"{line}\n" for line in lines)


def _event_lines(edit_list: EditList, event: Event, reel: str, source_timebase: Timebase) -> Iterator[str]:
    source, record = event.file.source, edit_list.record_frames(event)
    channels = (_WITH_PICTURE if source.video.has_picture else _WITHOUT_PICTURE)[min(source.channel_count, 2)]
    first = _source_in(event, source_timebase)
    source_in, source_out = map(source_timebase.timecode, (first, first + len(record)))
    record_in, record_out = map(edit_list.timebase.timecode, (record.start, record.stop))
    yield f"{event.number:03}  {reel:<8} {channels:<5} C        {source_in} {source_out} {record_in} {record_out}"
    if further_channels := range(3, min(source.channel_count, _MOST_CHANNELS) + 1):
        yield "AUD  " + "    ".join(map(str, further_channels))
    # Editors match the name to the letter, so its spaces stay as they are.
    yield f"* FROM CLIP NAME: {' '.join(event.file.name.splitlines())}"
    # Premiere loses the clip's name after the more usual `* FROM CLIP:`.
    yield f"* OTIO REFERENCE FROM: {event.file.location.url}"
    yield f"* LOC: {record_in} RED     {event.marker}"


def _source_in(event: Event, list_timebase: Timebase) -> int:
    """The timecode that the file itself gives the clip's first frame, with the last field at the list's rate."""
    own = event.file.editing_timebase
    timecode = own.timecode(event.file.start_frame(own.rate) + event.frames_at(own.rate).start)
    return list_timebase.frame(timecode, own.rate)


def _reel_names(edit_list: EditList) -> dict[MediaFile, str]:
    """AX has an editor find a file by its name. Where that is not enough, the reels are AX, AX2, AX3 and so on."""
    reels, namesakes = {}, Counter[str]()
    for file in dict.fromkeys(event.file for event in edit_list.events):
        namesakes[name := file.name.casefold()] += 1
        reels[file] = "AX" if namesakes[name] == 1 else f"AX{namesakes[name]}"
    return reels


def _frame_code_mode(timebase: Timebase) -> str:
    return f"FCM: {'DROP' if timebase.drop_frame else 'NON-DROP'} FRAME"
