"""Chapter lists to paste into a YouTube description."""

from collections.abc import Iterable, Iterator

from keyclip.schemas.summary import clock
from keyclip_renderer.clip_titles import clip_title
from keyclip_renderer.export_interface import JobResult, OutputFile
from keyclip_renderer.subtitle_cues import without_markup

POSITION = 20

# YouTube ignores a list with a shorter chapter.
_SHORTEST_S = 10
# A time inside a title would count as another chapter's.
_COLON_LOOKALIKE = "\u2236"


def files(result: JobResult) -> Iterator[OutputFile]:
    for index, video in enumerate(result.summary.videos):
        if starts := [(clip.start_s, clip_title(clip, number)) for number, clip in result.clips_of(index).items()]:
            yield OutputFile("chapters.txt", _text(youtube_chapters(starts, video.duration_s)), index)
    if cuts := result.cuts:
        starts = [(float(cut.reel_span_s[0]), clip_title(cut.clip, number)) for number, cut in enumerate(cuts, 1)]
        yield OutputFile("reel-chapters.txt", _text(youtube_chapters(starts, float(cuts[-1].reel_span_s[1]))))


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
