"""Joins heard words into timed sentences."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from keyclip.media.video_info import Span
from keyclip.schemas.transcript import Sentence, Transcript, Word
from keyclip.text_cleaning import one_line, printable
from keyclip_speech.heard_words import Heard, HeardWord

_ABBREVIATIONS = "".join(rf"(?<!\b{word})" for word in ("[A-Z]", "Mr", "Mrs", "Ms", "Dr", "St", "vs"))
_FULL_STOP = re.compile(_ABBREVIATIONS + r"[.!?\u3002\uff01\uff1f\u061f\u0964][\"')\u201d]*$")
_ENDING_PAUSE_S = 3
_LONGEST_S = 25
# Now and then Whisper leaves out all punctuation for a while. Its capitals and the pauses then tell the sentences.
_UNPUNCTUATED_WORDS, _PAUSE_BEFORE_CAPITAL_S = 16, 0.3
# How far Whisper's word times may be from the voice's.
_REACH_S = 0.5
# A short pause, which the voice detector misses, counts as part of the next word. Slow speech takes this long for a
# letter, measured in bytes so that a Chinese character counts as three.
_LONGEST_LETTER_S = 0.13


def join_sentences(chunks: Sequence[Heard], duration_s: float) -> Transcript:
    words = [word for chunk in chunks for word in chunk.words]
    unclear_s = [span for chunk in chunks for span in chunk.unclear_s]
    if not words:
        return Transcript(unclear_s=unclear_s)
    voice_edges_s = (edge for chunk in chunks for span in chunk.voiced_s for edge in span)
    silences_s = list(pairwise([-1, *voice_edges_s, duration_s + 1]))[::2]
    timed = [_on_the_voice(word, silences_s) for word in words]
    sentences: list[Sentence] = []
    first = 0
    for own in _sentences(timed):
        as_heard, first = words[first : first + len(own)], first + len(own)
        start_s = max(own[0].start_s, sentences[-1].end_s if sentences else 0)
        end_s, text = min(max(own[-1].end_s, start_s + 0.1), duration_s), one_line("".join(word.text for word in own))
        if end_s > start_s and any(letter.isalnum() for letter in text):
            span_s = round(start_s, 2), round(end_s, 2)
            inner = _inner_words(as_heard, own, span_s)
            sentences.append(
                Sentence(start_s=span_s[0], end_s=span_s[1], text=text, language=own[0].language, words=inner)
            )
    languages = Counter(word.language for word in words)
    return Transcript(language=languages.most_common(1)[0][0], sentences=sentences, unclear_s=unclear_s)


def _on_the_voice(word: HeardWord, silences_s: list[Span]) -> HeardWord:
    """The word's times if it were a sentence's first or last: where a silence near it ends, or begins."""
    first = max(bisect_left(silences_s, (word.start_s - _REACH_S,)) - 1, 0)
    nearby = sorted(silences_s[first : first + 5], key=lambda silence: silence[0] - silence[1])
    # Whisper often counts the silence before a word as part of it.
    start_s = next((end for _, end in nearby if word.start_s - _REACH_S <= end < word.end_s), word.start_s)
    end_s = next((start for start, _ in nearby if start_s < start <= word.end_s + _REACH_S), word.end_s)
    # The voice detector in turn drops soft endings.
    return word._replace(start_s=start_s, end_s=max(end_s, min(word.end_s, end_s + _REACH_S)))


def _inner_words(as_heard: list[HeardWord], on_voice: list[HeardWord], sentence_s: Span) -> list[Word]:
    """A sentence's words without the silences between them, in order, and from its start to its end."""
    words: list[Word] = []
    for heard, voiced in zip(as_heard, on_voice, strict=True):
        earliest_s = heard.end_s - _LONGEST_LETTER_S * len(heard.text.strip().encode())
        start_s = max(heard.start_s, voiced.start_s, earliest_s, words[-1].end_s) if words else sentence_s[0]
        end_s = max(min(heard.end_s, voiced.end_s), start_s)
        start_s, end_s = (round(min(at_s, sentence_s[1]), 2) for at_s in (start_s, end_s))
        words.append(Word(start_s=start_s, end_s=end_s, text=printable(re.sub(r"\s+", " ", heard.text))))
    words[-1].end_s = sentence_s[1]
    return words


def _sentences(words: list[HeardWord]) -> Iterator[list[HeardWord]]:
    pauses_s = [0, *(after.start_s - before.end_s for before, after in pairwise(words))]
    marked = [0, *(index for index, word in enumerate(words, 1) if not word.text[-1:].isalnum()), len(words)]
    starts = {0, len(words)}
    starts.update(index for index in range(1, len(words)) if words[index].language != words[index - 1].language)
    for first, end in pairwise(marked):
        for index in range(max(first, 1), end):
            is_capital = words[index].text.strip()[:1].isupper() and end - first >= _UNPUNCTUATED_WORDS
            least_s = _PAUSE_BEFORE_CAPITAL_S if is_capital else _ENDING_PAUSE_S
            if pauses_s[index] > least_s or _FULL_STOP.search(words[index - 1].text):
                starts.add(index)
    for first, end in pairwise(sorted(starts)):
        yield from _in_parts(words[first:end])


def _in_parts(words: list[HeardWord]) -> Iterator[list[HeardWord]]:
    """Part a very long sentence at its clearest break."""
    if len(words) < 6 or words[-1].end_s - words[0].start_s <= _LONGEST_S:
        yield words
        return

    def clearness(index: int) -> float:
        return words[index].start_s - words[index - 1].end_s + 0.3 * words[index - 1].text.endswith(",")

    middle = max(range(len(words) // 4, len(words) * 3 // 4), key=clearness)
    yield from _in_parts(words[:middle])
    yield from _in_parts(words[middle:])
