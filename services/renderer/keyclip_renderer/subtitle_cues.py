"""Captions and speech as WebVTT and SRT."""

import html
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import pysubs2

from keyclip.clip_timing import Cut
from keyclip.schemas.summary import Clip
from keyclip.schemas.transcript import Sentence, Transcript, joined
from keyclip.text_cleaning import one_line
from keyclip.transcripts.subtitle_layout import LAYOUT

# SRT and MP4's text have no escapes, and players read both <b> and {\an8} in them as markup. These stay text.
_LOOKALIKES = str.maketrans("<>{}\\", "\u2039\u203a\uff5b\uff5d\uff3c")
# pysubs2 holds text as SubStation does, where braces and backslashes are markup.
_VTT_ESCAPES = str.maketrans({"{": "&#123;", "}": "&#125;", "\\": "&#92;"})
_SHORTEST_DELAYED_S = 0.1


class Cue(NamedTuple):
    start_s: float
    end_s: float
    first_line: str
    second_line: str = ""
    speaker: str = ""

    @property
    def lines(self) -> list[str]:
        return [line for line in (self.first_line, self.second_line) if line]


def without_markup(text: str) -> str:
    return one_line(text).translate(_LOOKALIKES)


def subtitles(cues: Iterable[Cue], kind: str) -> bytes:
    """`kind` is `vtt` or `srt`. Only the first can name a speaker without showing the name."""
    document, escaped = pysubs2.SSAFile(), _for_vtt if kind == "vtt" else without_markup
    for cue in sorted(cues):
        text = r"\N".join(map(escaped, cue.lines))
        if cue.speaker and kind == "vtt":
            text = f"<v {_for_vtt(cue.speaker)}>{text}"
        document.append(pysubs2.SSAEvent(start=round(cue.start_s * 1000), end=round(cue.end_s * 1000), text=text))
    return document.to_string(kind).encode()


def clip_cues(clip: Clip, transcripts: Mapping[int, Transcript], *, with_clock: bool = False) -> list[Cue]:
    """On the source's timeline: what is said in the clip, or else its caption."""
    if clip.speech:
        return list(speech_cues(transcripts[clip.video].within(clip.start_s, clip.end_s)))
    return list(caption_cues(_caption(clip, with_clock), clip.start_s, clip.end_s))


def reel_cues(cuts: Sequence[Cut], transcripts: Mapping[int, Transcript], *, with_clock: bool) -> list[Cue]:
    cues: list[Cue] = []
    for cut in cuts:
        first_s, last_s = map(float, cut.reel_span_s)
        if not cut.clip.speech:
            cues += caption_cues(_caption(cut.clip, with_clock), first_s, last_s)
            continue
        for cue in clip_cues(cut.clip, transcripts):
            cues.append(cue._replace(start_s=cut.in_reel_s(cue.start_s), end_s=cut.in_reel_s(cue.end_s)))
    return _one_at_a_time(sorted(cue for cue in cues if cue.end_s > cue.start_s))


def _caption(clip: Clip, with_clock: bool) -> str:
    return f"{clip.shown_clock if with_clock else ''} {clip.caption or ''}".strip()


def _one_at_a_time(cues: Sequence[Cue]) -> list[Cue]:
    """An MP4's track shows one cue at a time. What is said over another speaker waits its turn, if it lasts so long."""
    kept: list[Cue] = []
    for cue in cues:
        start_s = max(cue.start_s, kept[-1].end_s) if kept else cue.start_s
        if start_s == cue.start_s or cue.end_s - start_s >= _SHORTEST_DELAYED_S:
            kept.append(cue._replace(start_s=start_s))
    return kept


def speech_cues(sentences: Iterable[Sentence]) -> Iterator[Cue]:
    for sentence in sentences:
        for lines in LAYOUT.subtitles(sentence.timed_words()):
            start_s, end_s = lines[0][0].start_s, lines[-1][-1].end_s
            cue = Cue(start_s, min(end_s, start_s + LAYOUT.longest_s), *map(joined, lines))
            yield cue._replace(speaker=sentence.speaker or "")


def caption_cues(caption: str, start_s: float, end_s: float) -> Iterator[Cue]:
    """A caption shows for its whole clip. If two lines cannot hold it, its parts follow each other."""
    words = Sentence(start_s=start_s, end_s=end_s, text=caption).timed_words()
    parts = list(replace(LAYOUT, longest_s=math.inf).subtitles(words))
    edges_s = [start_s, *(lines[0][0].start_s for lines in parts[1:]), end_s]
    for index, lines in enumerate(parts):
        yield Cue(edges_s[index], edges_s[index + 1], *map(joined, lines))


def _for_vtt(text: str) -> str:
    return html.escape(one_line(text), quote=False).translate(_VTT_ESCAPES)
