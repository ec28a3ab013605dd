"""Reads the cues of a .vtt or .srt file, with their markup."""

import io
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import pysubs2
from pysubs2.formats.subrip import SubripFormat

from keyclip.errors import KeyclipError
from keyclip.text_cleaning import excerpt

MOST_TRANSCRIPT_BYTES = 20_000_000
"""Ten hours of YouTube's rolling cues take about 6 MB."""
TIME = r"(?:(\d{1,4}):)?(\d{1,2}):(\d{1,2})[.,](\d{1,3})"
_TIMING_LINE = re.compile(rf"\s*{TIME}\s*-->\s*{TIME}(?!\d)")
_MEANT_AS_TIMING = re.compile(r"\s*-?\d+:\d[\d:.,]*\s*[-\u2013\u2014]+\s*>")
# Stands for the empty line that ends a WebVTT cue. pysubs2 would read on into the next cue's name, or a note.
_CUE_END = "\uffff"


class Cue(NamedTuple):
    start_s: float
    end_s: float
    text: str
    """Its lines, with any tags and entities."""


class _TimingLines:
    """In place of pysubs2's pattern, which takes any line with two times, such as YouTube's words, for a timing."""

    @staticmethod
    def findall(line: str) -> list[Sequence[str]]:
        timing = _TIMING_LINE.match(line)
        return [timing.groups("0")[:4], timing.groups("0")[4:]] if timing else []


class _CueFormat(SubripFormat):
    TIMESTAMP = _TimingLines  # type: ignore[assignment]


def invalid_transcript(cause: str) -> KeyclipError:
    return KeyclipError("invalid_transcript", f"The transcript {cause}")


def read_cues(content: bytes) -> list[Cue]:
    """In the order of their starts. The content tells the format, whatever the file is called."""
    text = _decoded(content)
    for number, line in enumerate(text.split("\n"), 1):
        if _MEANT_AS_TIMING.match(line) and not _TIMING_LINE.match(line):
            raise invalid_transcript(
                f"has a time that cannot be read on line {number}: `{excerpt(line.strip())}`. "
                "Write it as 00:01:02.500 --> 00:01:04.000."
            )
    # pysubs2 drops a number at a cue's end, as that of the next cue. So the last cue is given one to drop.
    is_vtt = text.lstrip().startswith("WEBVTT")
    marked = re.sub(r"\n\n|\n(?=[ \t]+\n(?:.*\n)?.*-->)|\Z", f"\n{_CUE_END}\n", text) if is_vtt else f"{text}\n\n0"
    document = pysubs2.SSAFile()
    _CueFormat.from_file(document, io.StringIO(marked), "srt", keep_html_tags=True)
    if not document:
        raise invalid_transcript("has no timed text. Give a .vtt or .srt file.")
    cues = [
        Cue(event.start / 1000, event.end / 1000, event.text.partition(_CUE_END)[0].replace(r"\N", "\n"))
        for event in document
    ]
    return sorted(cues, key=lambda cue: cue.start_s)


def check_transcript_size(size_bytes: int) -> None:
    if size_bytes > MOST_TRANSCRIPT_BYTES:
        raise invalid_transcript(f"is larger than {MOST_TRANSCRIPT_BYTES // 1_000_000} MB. Give a .vtt or .srt file.")


def _decoded(content: bytes) -> str:
    check_transcript_size(len(content))
    try:
        return unicodedata.normalize(
            "NFC", re.sub(r"\r{1,2}\n|\r", "\n", content.decode("utf-8-sig").replace("\0", ""))
        )
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise invalid_transcript(f"is not UTF-8 text, on line {line}. Save it as UTF-8.") from error
