"""Takes what is said, and by whom, out of cues: without markup, noises and the lines that rolling cues repeat."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from pysubs2.time import timestamp_to_ms

from keyclip.schemas.transcript import split_words
from keyclip.text_cleaning import one_line
from keyclip.transcripts.cues import TIME, Cue

_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]*)>")
_WORD_TIME = re.compile(rf"<{TIME}>")
# Only the tags that subtitles have, so that `List<String>` and `a < b` stay.
_MARKUP = re.compile(
    r"<rt>[^<]*</rt>|</?(?:[cibusv]|lang|ruby|font|span)(?:[.\s][^<>]*)?>|\{\\[^{}]*\}|[\u200b\u200e\u200f\u2060\ufeff]",
    re.IGNORECASE,
)
_LINE_BREAK = re.compile(r"\n|<br ?/?>", re.IGNORECASE)
_NOISE = re.compile(r"(?<!\S)\[[^\[\]]*\](?![\w:])|^\s*\([^()]*\)\s*$|[\u266a\u266b]")
_TURN_MARK = re.compile(r"\s*(?:>>+|[-\u2013](?!\d))\s*")
_NAME_LABEL = re.compile(r"\s*(?:\[([^\[\]]{1,60})\]:|([^\s:<\[][^:<!?]{0,59}):(?=\s|$)|\(([^()]{1,60})\)\s*$)")
_MOST_NAME_WORDS = 7
_LABELLED_SHARE = 0.5
"""If this share of the cues open with `Name:`, as Zoom's do, those are speakers. Otherwise only `NAME:` is."""
_ROLLING_SHARE = 0.4
"""If this share of the cues open with the end of the one before, the cues roll."""


@dataclass(frozen=True)
class CueWord:
    text: str
    """With the space before it."""
    start_s: float | None = None
    """If the cue gives it."""
    speaker: str | None = None
    opens_turn: bool = False
    """The cue marks a change of speaker here, who may have no name."""


@dataclass(frozen=True)
class SpokenCue:
    start_s: float
    end_s: float
    lines: list[list[CueWord]]

    @property
    def words(self) -> list[CueWord]:
        return [word for line in self.lines for word in line]


def spoken_cues(cues: Sequence[Cue]) -> list[SpokenCue]:
    """Those with words, each word once."""
    with_text = [cue for cue in dict.fromkeys(cues) if cue.text.strip()]
    reader = _CueReader(is_labelled=_is_labelled(with_text))
    spoken = [SpokenCue(cue.start_s, cue.end_s, lines) for cue in with_text if (lines := reader.lines(cue.text))]
    return _unrolled(spoken)


def _plain(text: str) -> str:
    # Unlike a browser, this leaves `R&D` and `&copy=1` alone.
    return re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), _MARKUP.sub("", text)).replace(r"\h", " ")


def _label(line: str) -> tuple[str, str] | None:
    """The name that opens a line, and the rest."""
    label = _NAME_LABEL.match(line)
    name = one_line("".join(label.groups(""))) if label else ""
    return (name, line[label.end() :]) if label and 0 < len(name.split()) <= _MOST_NAME_WORDS else None


def _is_labelled(cues: Sequence[Cue]) -> bool:
    if any(_VOICE.search(cue.text) for cue in cues):
        return False
    labelled = sum(bool(_label(_plain(cue.text).strip().partition("\n")[0])) for cue in cues)
    return labelled >= max(_LABELLED_SHARE * len(cues), 2)


@dataclass
class _CueReader:
    is_labelled: bool
    named_speaker: str | None = None
    """Captions name a speaker only when another begins."""

    def lines(self, text: str) -> list[list[CueWord]]:
        before_voices, *voices = _VOICE.split(text.strip())
        lines = list(self._unvoiced_lines(before_voices))
        for name, said in zip(voices[::2], voices[1::2], strict=True):
            speaker = one_line(_plain(name)) or None
            lines += [_words(_plain(line), speaker) for line in _LINE_BREAK.split(said)]
        return [line for line in lines if line]

    def _unvoiced_lines(self, text: str) -> Iterator[list[CueWord]]:
        if self.is_labelled:
            self.named_speaker = None
        for number, line in enumerate(map(_plain, _LINE_BREAK.split(text))):
            if turn := _TURN_MARK.match(line):
                line, self.named_speaker = line[turn.end() :], None
            label = _label(line)
            in_capitals = label and label[0].isupper() and not line.rstrip().endswith(")")
            if label and ((self.is_labelled and number == 0) or in_capitals):
                self.named_speaker, line = label
            words = _words(line, self.named_speaker)
            yield [replace(words[0], opens_turn=True), *words[1:]] if words and turn else words


def _words(line: str, speaker: str | None) -> list[CueWord]:
    """A time within the line is that of the word after it."""
    text, starts_s, position = " ", {}, 0
    line = _NOISE.sub(" ", line)
    for time in _WORD_TIME.finditer(line):
        text, position = text + line[position : time.start()], time.end()
        starts_s[len(text.rstrip())] = timestamp_to_ms(time.groups("0")) / 1000
    words, offset = [], 0
    for word in split_words((text + line[position:]).rstrip()):
        words.append(CueWord(word, starts_s.get(offset), speaker))
        offset += len(word)
    return words


def _unrolled(cues: list[SpokenCue]) -> list[SpokenCue]:
    repeats = [_repeated_words(before, cue) for before, cue in pairwise(cues)]
    # Where no cue adds to what it repeats, somebody said the same thing twice.
    grows = any(0 < count < len(cue.words) for count, cue in zip(repeats, cues[1:], strict=True))
    if not grows or sum(map(bool, repeats)) < _ROLLING_SHARE * len(repeats):
        return cues
    new = [replace(cue, lines=[cue.words[count:]]) for count, cue in zip([0, *repeats], cues, strict=True)]
    return [cue for cue in new if cue.words]


def _repeated_words(before: SpokenCue, cue: SpokenCue) -> int:
    """How many of the cue's first words are the last lines of the one before."""
    texts = [word.text.strip() for word in cue.words]
    shown = [word.text.strip() for word in before.words]
    for line in before.lines:
        if texts[: len(shown)] == shown:
            return len(shown)
        shown = shown[len(line) :]
    return 0
