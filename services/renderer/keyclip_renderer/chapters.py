"""Chapter titles, and the list that YouTube reads from a video's description."""

import textwrap
from collections.abc import Iterable

from keyclip.schemas.summary import Clip, clock
from keyclip_renderer.subtitles import without_markup

_MOST_LETTERS = 80
# YouTube ignores a list with a shorter chapter.
_SHORTEST_S = 10


def title(clip: Clip, number: int) -> str:
    lines = textwrap.wrap(clip.text, _MOST_LETTERS)
    return (lines[0] + "\u2026" * (len(lines) > 1)).removesuffix(".") if lines else f"Clip {number}"


def youtube_chapters(starts: Iterable[tuple[float, str]], duration_s: float) -> list[str]:
    """The first starts at zero, and one that would be too short is left out."""
    kept: list[tuple[int, str]] = []
    for start_s, text in sorted(starts):
        if not kept:
            kept.append((0, text if start_s < _SHORTEST_S else "Start"))
        if int(start_s) - kept[-1][0] >= _SHORTEST_S and duration_s - int(start_s) >= _SHORTEST_S:
            kept.append((int(start_s), text))
    # A time inside a title would count as another chapter's.
    return [f"{clock(start_s)[:-2]} {without_markup(text).replace(':', chr(0x2236))}" for start_s, text in kept]
