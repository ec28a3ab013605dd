"""Joins heard words into timed sentences."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from keyclip.text import one_line
from keyclip.transcript import Sentence, Transcript
from keyclip.video.info import Span
from keyclip_captioner.speech.words import Heard, Word

_ABBREVIATIONS = "".join(rf"(?<!\b{word})" for word in ("[A-Z]", "Mr", "Mrs", "Ms", "Dr", "St", "vs"))
_FULL_STOP = re.compile(_ABBREVIATIONS + r"[.!?\u3002\uff01\uff1f\u061f\u0964][\"')\u201d]*$")
_ENDING_PAUSE_S = 3
_LONGEST_S = 25
# Now and then Whisper leaves out all punctuation for a while. Its capitals and the pauses then tell the sentences.
_UNPUNCTUATED_WORDS, _PAUSE_BEFORE_CAPITAL_S = 16, 0.3
# How far Whisper's word times may be from the voice's.
_REACH_S = 0.5


def join_sentences(chunks: Sequence[Heard], duration_s: float) -> Transcript:
    words = [word for chunk in chunks for word in chunk.words]
    unclear_s = [span for chunk in chunks for span in chunk.unclear_s]
    if not words:
        return Transcript(unclear_s=unclear_s)
    voice_edges_s = (edge for chunk in chunks for span in chunk.voiced_s for edge in span)
    silences_s = list(pairwise([-1, *voice_edges_s, duration_s + 1]))[::2]
    timed = [_on_the_voice(word, silences_s) for word in words]
    sentences: list[Sentence] = []
    for own in _sentences(timed):
        start_s = max(own[0].start_s, sentences[-1].end_s if sentences else 0)
        end_s, text = min(max(own[-1].end_s, start_s + 0.1), duration_s), one_line("".join(word.text for word in own))
        if end_s > start_s and any(letter.isalnum() for letter in text):
            sentences.append(Sentence(start_s=round(start_s, 2), end_s=round(end_s, 2), text=text))
    languages = Counter(chunk.language for chunk in chunks for _ in chunk.words)
    return Transcript(language=languages.most_common(1)[0][0], sentences=sentences, unclear_s=unclear_s)


def _on_the_voice(word: Word, silences_s: list[Span]) -> Word:
    """The word's times if it were a sentence's first or last: where a silence near it ends, or begins."""
    first = max(bisect_left(silences_s, (word.start_s - _REACH_S,)) - 1, 0)
    nearby = sorted(silences_s[first : first + 5], key=lambda silence: silence[0] - silence[1])
    # Whisper often counts the silence before a word as part of it.
    start_s = next((end for _, end in nearby if word.start_s - _REACH_S <= end < word.end_s), word.start_s)
    end_s = next((start for start, _ in nearby if start_s < start <= word.end_s + _REACH_S), word.end_s)
    # The voice detector in turn drops soft endings.
    return Word(start_s, max(end_s, min(word.end_s, end_s + _REACH_S)), word.text)


def _sentences(words: list[Word]) -> Iterator[list[Word]]:
    pauses_s = [0, *(after.start_s - before.end_s for before, after in pairwise(words))]
    marked = [0, *(index for index, word in enumerate(words, 1) if not word.text[-1:].isalnum()), len(words)]
    starts = {0, len(words)}
    for first, end in pairwise(marked):
        for index in range(max(first, 1), end):
            is_capital = words[index].text.strip()[:1].isupper() and end - first >= _UNPUNCTUATED_WORDS
            least_s = _PAUSE_BEFORE_CAPITAL_S if is_capital else _ENDING_PAUSE_S
            if pauses_s[index] > least_s or _FULL_STOP.search(words[index - 1].text):
                starts.add(index)
    for first, end in pairwise(sorted(starts)):
        yield from _in_parts(words[first:end])


def _in_parts(words: list[Word]) -> Iterator[list[Word]]:
    """Part a very long sentence at its clearest break."""
    if len(words) < 6 or words[-1].end_s - words[0].start_s <= _LONGEST_S:
        yield words
        return

    def clearness(index: int) -> float:
        return words[index].start_s - words[index - 1].end_s + 0.3 * words[index - 1].text.endswith(",")

    middle = max(range(len(words) // 4, len(words) * 3 // 4), key=clearness)
    yield from _in_parts(words[:middle])
    yield from _in_parts(words[middle:])
