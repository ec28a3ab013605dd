"""Chapter lists to paste into a YouTube description."""

import math
from collections.abc import Iterable, Iterator

from keyclip.schemas.summary import clock
from keyclip_renderer.clip_titles import clip_title
from keyclip_renderer.export_interface import JobResult, OutputFile
from keyclip_renderer.reel_chapters import reel_chapters
from keyclip_renderer.subtitle_cues import without_markup

POSITION = 20

# YouTube ignores a list with a shorter chapter.
_SHORTEST_S = 10
# A time inside a title would count as another chapter's.
_COLON_LOOKALIKE = "\u2236"


def files(result: JobResult) -> Iterator[OutputFile]:
    for index, video in enumerate(result.summary.videos):
        if starts := _starts(result, index):
            yield OutputFile("chapters.txt", _text(youtube_chapters(starts, video.duration_s)), index)
    if chapters := reel_chapters(result.cuts, result.summary.chapters, result.chapter_index):
        starts = [(chapter.start_s, chapter.title) for chapter in chapters]
        yield OutputFile("reel-chapters.txt", _text(youtube_chapters(starts, chapters[-1].end_s)))


def _starts(result: JobResult, video: int) -> list[tuple[float, str]]:
    """The recording's chapters, with the one that goes on from an earlier video. Without any, the clips."""
    if not (chapters := result.summary.chapters):
        return [(clip.start_s, clip_title(clip, number)) for number, clip in result.clips_of(video).items()]
    first, last = (result.chapter_index.at(video, time_s) for time_s in (0, math.inf))
    later = [(chapter.start_s, chapter.title) for chapter in chapters[first + 1 : last + 1]]
    # One that ends within seconds would hide the next.
    if later and later[0][0] < _SHORTEST_S:
        return later
    return [(0, chapters[first].title), *later]


def youtube_chapters(starts: Iterable[tuple[float, str]], duration_s: float) -> list[str]:
    """The first starts at zero, and one that would be too short is left out."""
    kept: list[tuple[int, str]] = []
    for start_s, text in sorted(starts):
        if not kept:
            kept.append((0, text if start_s < _SHORTEST_S else "Start"))
        if int(start_s) - kept[-1][0] >= _SHORTEST_S and duration_s - int(start_s) >= _SHORTEST_S:
            kept.append((int(start_s), text))
    return [f"{clock(start_s)[:-2]} {without_markup(text).replace(':', _COLON_LOOKALIKE)}" for start_s, text in kept]


def _text(lines: list[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()
