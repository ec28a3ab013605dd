"""Captions and speech as WebVTT and SRT."""

import html
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import pysubs2

from keyclip.summary import Clip
from keyclip.text import one_line
from keyclip.transcript import Sentence, Transcript
from keyclip_renderer.cuts import Cut

# SRT and MP4's text have no escapes, and players read both <b> and {\an8} in them as markup. These stay text.
_LOOKALIKES = str.maketrans("<>{}\\", "\u2039\u203a\uff5b\uff5d\uff3c")
# pysubs2 holds text as SubStation does, where braces and backslashes are markup.
_VTT_ESCAPES = str.maketrans({"{": "&#123;", "}": "&#125;", "\\": "&#92;"})
_MOST_LETTERS = 84


class Cue(NamedTuple):
    start_s: float
    end_s: float
    text: str


def without_markup(text: str) -> str:
    return one_line(text).translate(_LOOKALIKES)


def subtitles(cues: Iterable[Cue], kind: str) -> bytes:
    """`kind` is `vtt` or `srt`."""
    document = pysubs2.SSAFile()
    for start_s, end_s, text in sorted(cues):
        safe = (
            html.escape(one_line(text), quote=False).translate(_VTT_ESCAPES) if kind == "vtt" else without_markup(text)
        )
        document.append(pysubs2.SSAEvent(start=round(start_s * 1000), end=round(end_s * 1000), text=safe))
    return document.to_string(kind).encode()


def clip_cues(clip: Clip, transcripts: Mapping[int, Transcript]) -> list[Cue]:
    """On the source's timeline: what is said in the clip, or else its caption."""
    if clip.quotes_speech:
        return list(speech_cues(transcripts[clip.video].within(clip.start_s, clip.end_s)))
    return [Cue(clip.start_s, clip.end_s, clip.caption)] if clip.caption else []


def reel_cues(cuts: Sequence[Cut], transcripts: Mapping[int, Transcript]) -> list[Cue]:
    cues = []
    for cut in cuts:
        first_s, last_s = map(float, cut.reel_span_s)
        shift_s = first_s - cut.start_s
        for start_s, end_s, text in clip_cues(cut.clip, transcripts):
            start_s, end_s = max(start_s + shift_s, first_s), min(end_s + shift_s, last_s)
            cues.append(Cue(start_s, end_s, text) if cut.clip.quotes_speech else Cue(first_s, last_s, text))
    return [cue for cue in cues if cue.end_s > cue.start_s]


def speech_cues(sentences: Iterable[Sentence]) -> Iterator[Cue]:
    """A sentence too long to read at once is shown in even parts, each for its share of the time."""
    for sentence in sentences:
        count = -(-len(sentence.text) // _MOST_LETTERS)
        parts = textwrap.wrap(sentence.text, len(sentence.text) // max(count, 1) + 12)
        letter_s, start_s = (sentence.end_s - sentence.start_s) / max(sum(map(len, parts)), 1), sentence.start_s
        for part in parts:
            yield Cue(start_s, start_s := start_s + len(part) * letter_s, part)
