"""Subtitles for the reel, even if none is rendered."""

from collections.abc import Iterator

from keyclip_renderer.default_subtitle_outputs import subtitle_files
from keyclip_renderer.export_interface import JobResult, OutputFile
from keyclip_renderer.subtitle_cues import reel_cues

POSITION = 10
CONTENT_TYPES = {".vtt": "text/vtt; charset=utf-8", ".srt": "application/x-subrip; charset=utf-8"}


def files(result: JobResult) -> Iterator[OutputFile]:
    return subtitle_files("reel", reel_cues(result.cuts, result.transcripts, with_clock=result.options.shows_clock))
