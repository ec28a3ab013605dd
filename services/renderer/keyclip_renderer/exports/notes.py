"""Notes in Markdown: a synopsis, and each chapter's time, slides and key points."""

import re
from collections.abc import Iterator

from keyclip.text_cleaning import one_line
from keyclip_renderer.export_interface import JobResult, OutputFile
from keyclip_renderer.notes_outline import Section, notes_title, place_name, sections_of

POSITION = 35
CONTENT_TYPES = {".md": "text/markdown; charset=utf-8"}

# Not every kind of Markdown takes a backslash before these.
_ENTITIES = str.maketrans({"<": "&lt;", ">": "&gt;"})
# Marks of CommonMark, and of GitHub's tables, formulas and bare links. Then those that count only at a line's start.
_MARKUP = re.compile(r"[\\`*_\[\]{}#|~$]|:(?=//)|(?<=\bwww)\.|^[-+=]")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")
_ENTITY_START = re.compile(r"&(?=#?\w+;)")


def files(result: JobResult) -> Iterator[OutputFile]:
    if result.summary.chapters or result.summary.clips:
        yield OutputFile("notes.md", ("\n\n".join(_blocks(result)) + "\n").encode())


def as_text(text: str) -> str:
    """One line that Markdown shows as it is."""
    marked = _MARKUP.sub(r"\\\g<0>", _ENTITY_START.sub("&amp;", one_line(text)))
    return _LIST_NUMBER.sub(r"\1\\\2", marked).translate(_ENTITIES)


def _blocks(result: JobResult) -> Iterator[str]:
    summary = result.summary
    yield f"# {as_text(notes_title(result))}"
    if synopsis := summary.synopsis or (summary.videos[0].description if len(summary.videos) == 1 else ""):
        yield as_text(synopsis)
    for section in sections_of(result):
        yield from _section_blocks(result, section)
    if summary.clips and not summary.chapters:
        yield "## Key clips"
        for number, clip in enumerate(summary.clips, 1):
            if clip.keyframe:
                yield f"![Clip {number}]({clip.keyframe.path})"
            yield f"*{as_text(place_name(result, clip.video, clip.start_s, clip.end_s))}* {as_text(clip.text)}".rstrip()


def _section_blocks(result: JobResult, section: Section) -> Iterator[str]:
    yield f"## {as_text(section.title)}"
    yield f"*{as_text(section.time)}*"
    if section.key_points:
        yield "\n".join(f"- {as_text(point)}" for point in section.key_points)
    for number, slide in section.slides.items():
        yield f"![Slide {number}]({slide.path})"
        lines = [f"**Slide {number}, {as_text(place_name(result, slide.video, slide.start_s))}**"]
        # Two spaces end a line in every kind of Markdown.
        yield "  \n".join(f"> {line}" for line in [*lines, *map(as_text, slide.text.splitlines())])
