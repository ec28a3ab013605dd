"""Turns a .vtt or .srt file, or a subtitle track's cues, into timed sentences with their speakers."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from os import PathLike
from pathlib import Path

from keyclip.schemas.transcript import Sentence, Transcript, Word, joined, spread
from keyclip.text_cleaning import printable
from keyclip.transcripts import sentence_boundaries
from keyclip.transcripts.cue_text import CueWord, SpokenCue, spoken_cues
from keyclip.transcripts.cues import MOST_TRANSCRIPT_BYTES, Cue, invalid_transcript, read_cues
from keyclip.transcripts.sentence_boundaries import has_full_stop, sentence_slices
from keyclip.transcripts.telemetry import is_telemetry
from keyclip.transcripts.text_language import text_language


@dataclass(frozen=True)
class CueTuning:
    """How cues become timed words and sentences.

    Attributes:
        shortest_s: A shorter cue or sentence is stretched to this.
        timed_letter_s: Where a cue gives each word's start, a word lasts at most this long for each of its bytes, with
            the space before it. The rest is a pause.
        words_per_full_stop: A text with more words than this for each full stop has no punctuation.
        unpunctuated_pause_s: There, a longer pause ends a sentence.
        unpunctuated_longest_s: There, a longer sentence is parted at its clearest break.
    """

    shortest_s: float = 0.1
    timed_letter_s: float = 0.1
    words_per_full_stop: int = 80
    unpunctuated_pause_s: float = 1
    unpunctuated_longest_s: float = 12


TUNING = CueTuning()
_UNPUNCTUATED = replace(
    sentence_boundaries.TUNING, ending_pause_s=TUNING.unpunctuated_pause_s, longest_s=TUNING.unpunctuated_longest_s
)


def read_transcript(file: str | PathLike[str] | bytes, language: str | None = None) -> Transcript:
    """The sentences of a .vtt or .srt file, in the order of their starts. Those of different speakers may overlap.

    Args:
        file: Its path, or its content.
        language: Its code. By default, the words tell it.

    Raises:
        KeyclipError: `invalid_transcript`, if the file cannot be read as one, or has no words.
    """
    if not isinstance(file, bytes):
        with Path(file).open("rb") as opened:
            file = opened.read(MOST_TRANSCRIPT_BYTES + 1)
    if is_telemetry(cues := read_cues(file)):
        raise invalid_transcript("holds a camera's readings, not speech.")
    transcript = transcript_of(cues, language)
    if not transcript.sentences:
        raise invalid_transcript("has no spoken words.")
    return transcript


def transcript_of(cues: Sequence[Cue], language: str | None = None) -> Transcript:
    """`cues` are in the order of their starts."""
    spoken = spoken_cues(cues)
    texts = [word.text for cue in spoken for word in cue.words]
    is_punctuated = len(texts) <= TUNING.words_per_full_stop * sum(map(has_full_stop, texts))
    tuning = sentence_boundaries.TUNING if is_punctuated else _UNPUNCTUATED
    sentences = [
        sentence for speaker, own in _by_speaker(spoken).items() for sentence in _sentences(own, speaker, tuning)
    ]
    sentences.sort(key=lambda sentence: sentence.start_s)
    language = language or text_language([sentence.text for sentence in sentences])
    for sentence in sentences:
        sentence.language = language
    return Transcript(language=language, sentences=sentences)


def _by_speaker(cues: Sequence[SpokenCue]) -> dict[str | None, list[SpokenCue]]:
    """A sentence goes on in its speaker's next cue, whatever others say meanwhile."""
    by_speaker = defaultdict[str | None, list[SpokenCue]](list)
    for cue in cues:
        turns = [list(words) for _, words in groupby(cue.words, lambda word: word.speaker)]
        shares = spread(["".join(word.text for word in turn) for turn in turns], cue.start_s, cue.end_s)
        for turn, share in zip(turns, shares, strict=True):
            own = by_speaker[turn[0].speaker]
            if own and own[-1].start_s == share.start_s:
                own[-1].lines.append(turn)
            else:
                own.append(SpokenCue(share.start_s, share.end_s, [turn]))
    return by_speaker


def _sentences(
    cues: list[SpokenCue], speaker: str | None, tuning: sentence_boundaries.BoundaryTuning
) -> Iterator[Sentence]:
    words: list[Word] = []
    turn_starts, cue_starts = [], []
    cues.sort(key=lambda cue: cue.start_s)
    for cue, next_start_s in zip(cues, [*(cue.start_s for cue in cues[1:]), math.inf], strict=True):
        turn_starts += [index for index, word in enumerate(cue.words, len(words)) if word.opens_turn]
        if all(word.start_s is None for word in cue.words):  # Cues with word times end where the line is full.
            cue_starts.append(len(words))
        # YouTube shows a line until the next but one appears.
        words += _timed(cue.words, cue.start_s, min(max(cue.end_s, cue.start_s + TUNING.shortest_s), next_start_s))
    for index in cue_starts:
        words[index].opens_cue = True
    for part in sentence_slices(words, turn_starts, cue_starts, tuning):
        own = words[part]
        if any(letter.isalnum() for letter in joined(own)):
            own[-1].end_s = max(own[-1].end_s, round(own[0].start_s + TUNING.shortest_s / 10, 3))
            yield Sentence(start_s=own[0].start_s, end_s=own[-1].end_s, text=joined(own), speaker=speaker, words=own)


def _timed(words: list[CueWord], start_s: float, end_s: float) -> Iterator[Word]:
    """Words without a time of their own share the time up to the next that has one."""
    known = [(0, start_s)]
    for index, word in enumerate(words):
        if index and word.start_s is not None and known[-1][1] <= word.start_s <= end_s:
            known.append((index, word.start_s))
    for (first, from_s), (end, to_s) in pairwise([*known, (len(words), end_s)]):
        texts = [printable(" " * word.text[0].isspace() + word.text.strip()) for word in words[first:end]]
        if len(known) > 1:
            to_s = min(to_s, from_s + TUNING.timed_letter_s * len("".join(texts).encode()))
        for timed in spread(texts, from_s, to_s):
            yield Word(start_s=round(timed.start_s, 3), end_s=round(timed.end_s, 3), text=timed.text)
