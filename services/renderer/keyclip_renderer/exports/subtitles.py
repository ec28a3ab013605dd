"""Subtitles for the reel, even if none is rendered."""

from collections.abc import Iterator

from keyclip_renderer.job_result import JobResult, OutputFile
from keyclip_renderer.subtitle_cues import reel_cues
from keyclip_renderer.subtitle_files import subtitle_files

POSITION = 10
CONTENT_TYPES = {".vtt": "text/vtt; charset=utf-8", ".srt": "application/x-subrip; charset=utf-8"}


def files(result: JobResult) -> Iterator[OutputFile]:
    return subtitle_files("reel", reel_cues(result.cuts, result.transcripts))
