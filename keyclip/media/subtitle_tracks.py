"""Reads the text of a video's own subtitle tracks."""

from av.container import InputContainer
from av.stream import Discard, Disposition, Stream

from keyclip.errors import given
from keyclip.media.demuxer import Packet, VideoFile, time_s
from keyclip.media.video_info import VideoInfo
from keyclip.transcripts.cues import MOST_TRANSCRIPT_BYTES, Cue

_TEXT_CODECS = ("subrip", "srt", "text", "webvtt", "mov_text", "ass", "ssa")
_NOT_ITS_SPEECH = Disposition.forced | Disposition.comment | Disposition.karaoke | Disposition.lyrics
_ASS_FIELDS_BEFORE_TEXT = 8
_MOST_TRACKS = 8


def read_subtitle_tracks(file: VideoFile, video: VideoInfo) -> dict[int, list[Cue]]:
    """By their numbers from 1, the likeliest to hold the speech first. Tracks of pictures are left out."""
    with file.open() as demuxer:
        container = demuxer.container
        numbers = {track.index: number for number, track in enumerate(container.streams.subtitles, 1)}
        if not (tracks := _text_tracks(container, video)):
            return {}
        cues: dict[int, list[Cue]] = {numbers[track.index]: [] for track in tracks}
        for stream in container.streams:
            if stream.index not in numbers:
                stream.discard = Discard.all  # Where there is an index, they are then not even read.
        size_bytes = 0
        for packet in demuxer.packets(*tracks):
            if (size_bytes := size_bytes + packet.size) > MOST_TRANSCRIPT_BYTES:
                return {}
            start_s = time_s(packet) - video.origin_s
            end_s = start_s + (packet.duration or 0) * float(packet.time_base)
            if end_s > 0 and (text := _text(packet)):
                cues[numbers[packet.stream_index]].append(Cue(max(start_s, 0), end_s, text))
    return {number: sorted(own) for number, own in cues.items() if own}


def _text_tracks(container: InputContainer, video: VideoInfo) -> list[Stream]:
    spoken = container.streams[video.audio.stream_index].language if video.audio else None
    tracks: list[Stream] = [
        track
        for track in container.streams.subtitles
        if track.codec_context and track.codec_context.name in _TEXT_CODECS and not track.disposition & _NOT_ITS_SPEECH
    ]
    tracks.sort(key=lambda track: (track.language != spoken, not track.disposition & Disposition.default))
    return tracks[:_MOST_TRACKS]


def _text(packet: Packet) -> str:
    """Not through the decoder, which drops WebVTT's speakers."""
    payload, codec = bytes(packet), given(packet.stream).codec_context.name
    if codec == "mov_text":
        payload = payload[2 : 2 + int.from_bytes(payload[:2])]
    elif codec in ("ass", "ssa"):
        payload = payload.split(b",", _ASS_FIELDS_BEFORE_TEXT)[-1].replace(rb"\N", b"\n")
    return payload.decode(errors="replace").replace("\r", "").strip("\0 \n")
