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

_FULL_STOP = re.compile(
    r"(?<!\b[A-Z])(?<!\bMr)(?<!\bMrs)(?<!\bMs)(?<!\bDr)(?<!\bSt)(?<!\bvs)[.!?\u3002\uff01\uff1f\u061f\u0964][\"')\u201d]*$"
)
_ENDING_PAUSE_S = 1.5
_LONGEST_S = 25
# How far Whisper's word times may be from the voice's.
_REACH_S = 0.4


def join_sentences(chunks: Sequence[Heard], duration_s: float) -> Transcript:
    words = [word for chunk in chunks for word in chunk.words]
    if not words:
        return Transcript()
    voiced_s = [span for chunk in chunks for span in chunk.voiced_s]
    silences_s = list(pairwise([-_REACH_S, *(edge for span in voiced_s for edge in span), duration_s + _REACH_S]))[::2]
    edges = [Word(0, 0, ""), *words, Word(duration_s, duration_s, "")]
    pauses_s = [_pause_between(before, after, silences_s) for before, after in pairwise(edges)]
    pauses_s[0] = (0, _pause_between(words[0], words[0], silences_s, words[0].start_s)[1])
    pauses_s[-1] = (_pause_between(words[-1], words[-1], silences_s, words[-1].end_s)[0], duration_s)

    ends = [
        index
        for index, word in enumerate(words[:-1], 1)
        if _FULL_STOP.search(word.text) or words[index].start_s - word.end_s > _ENDING_PAUSE_S
    ]
    sentences: list[Sentence] = []
    for first, end in (
        part for bounds in pairwise([0, *ends, len(words)]) for part in _split(*bounds, words, pauses_s)
    ):
        start_s = max(pauses_s[first][1], sentences[-1].end_s if sentences else 0)
        end_s = min(max(pauses_s[end][0], start_s + 0.1), duration_s)
        text = one_line("".join(word.text for word in words[first:end]))
        if end_s > start_s and any(letter.isalnum() for letter in text):
            sentences.append(Sentence(start_s=round(start_s, 2), end_s=round(end_s, 2), text=text))
    languages = Counter(chunk.language for chunk in chunks for _ in chunk.words)
    return Transcript(language=languages.most_common(1)[0][0], sentences=sentences)


def _pause_between(before: Word, after: Word, silences_s: list[Span], at_s: float | None = None) -> Span:
    """Where the voice stops after one word and starts before the next. Without a silence there, the words' times."""

    def silence_near(near_s: float) -> Span | None:
        first = max(bisect_left(silences_s, (near_s - _REACH_S,)) - 1, 0)
        nearby = [one for one in silences_s[first : first + 5] if one[0] - _REACH_S <= near_s <= one[1] + _REACH_S]
        return max(nearby, key=lambda one: min(one[1] - one[0], 1), default=None)

    end_s, start_s = (before.end_s, after.start_s) if at_s is None else (at_s, at_s)
    stop, start = silence_near(end_s), silence_near(start_s)
    return stop[0] if stop else end_s, start[1] if start else stop[1] if stop and stop[1] > start_s else start_s


def _split(first: int, end: int, words: list[Word], pauses_s: list[Span]) -> Iterator[tuple[int, int]]:
    """Part what runs on without a full stop at its clearest break."""
    if end - first < 6 or words[end - 1].end_s - words[first].start_s <= _LONGEST_S:
        yield first, end
        return
    margin = (end - first) // 4

    def clearness(index: int) -> float:
        return pauses_s[index][1] - pauses_s[index][0] + 0.3 * words[index - 1].text.endswith(",")

    middle = max(range(first + margin, end - margin), key=clearness)
    yield from _split(first, middle, words, pauses_s)
    yield from _split(middle, end, words, pauses_s)
