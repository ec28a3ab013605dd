"""Describes a transcript that is given in place of a video, as a recording with neither picture nor sound."""

import re

from keyclip.media.demuxer import VideoFile
from keyclip.media.limits import too_long
from keyclip.media.video_info import VideoInfo
from keyclip.transcripts.cues import MOST_TRANSCRIPT_BYTES, read_cues

_HEAD_BYTES = 4096
_OPENING = re.compile(rb"\A\W*WEBVTT|(?:\A\W*|[\r\n][ \t]*)\d+:\d[\d:.,]* *-->")
_CHUNK_S = 1800


def is_transcript(file: VideoFile) -> bool:
    with file.open_file() as raw:
        head = raw.read(_HEAD_BYTES)
    # UTF-16 is recognised too, so that the user is told how to save it.
    text = head.replace(b"\0", b"") if head.startswith((b"\xff\xfe", b"\xfe\xff")) else head
    return b"\0" not in text and bool(_OPENING.search(text))


def transcript_content(file: VideoFile) -> bytes:
    with file.open_file() as raw:
        return raw.read(MOST_TRANSCRIPT_BYTES + 1)


def probe_transcript(file: VideoFile) -> VideoInfo:
    duration_s = max(max(cue.start_s + 1e-1, cue.end_s) for cue in read_cues(transcript_content(file)))
    if duration_s > file.settings.max_duration_s:
        raise too_long(file.settings)
    video = VideoInfo(duration_s=round(duration_s, 3), width=0, height=0, stream_index=0, origin_s=0)
    video.chunk_starts_s = list(range(0, video.seconds, _CHUNK_S))
    return video
