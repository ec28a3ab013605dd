"""Finds where sentences end in a run of timed words, whether Whisper heard them or a file gave them."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol

_ABBREVIATIONS = "".join(rf"(?<!\b{word})" for word in ("[A-Z]", "Mr", "Mrs", "Ms", "Dr", "St", "vs", r"e\.g", r"i\.e"))
_FULL_STOP = re.compile(rf"(?:{_ABBREVIATIONS}\.|[!?\u3002\uff01\uff1f\u061f\u0964])[\"')\u201d]*$")


class TimedWord(Protocol):
    @property
    def start_s(self) -> float: ...
    @property
    def end_s(self) -> float: ...
    @property
    def text(self) -> str: ...


@dataclass(frozen=True)
class BoundaryTuning:
    """Where sentences end.

    Attributes:
        ending_pause_s: A longer pause ends a sentence, with or without a full stop.
        unpunctuated_words: In a run of this many words without any punctuation, the capitals and the pauses tell the
            sentences.
        pause_before_capital_s: There, a capital after a longer pause begins a sentence.
        longest_s: A longer sentence is parted at its clearest break.
        least_words_to_part: One with fewer words stays whole.
        comma_s: A comma makes a break as much clearer as a pause of this length.
        cue_end_s: The end of a cue counts as a pause of this length.
    """

    ending_pause_s: float = 3
    unpunctuated_words: int = 16
    pause_before_capital_s: float = 0.3
    longest_s: float = 25
    least_words_to_part: int = 6
    comma_s: float = 0.3
    cue_end_s: float = 0.35


TUNING = BoundaryTuning()


def has_full_stop(word: str) -> bool:
    return bool(_FULL_STOP.search(word))


def sentence_slices(
    words: Sequence[TimedWord],
    known_starts: Collection[int] = (),
    cue_starts: Collection[int] = (),
    tuning: BoundaryTuning = TUNING,
) -> Iterator[slice]:
    """`known_starts` are the indices of words that begin a sentence, and `cue_starts` of those that begin a cue."""
    pauses_s = [0, *(after.start_s - before.end_s for before, after in pairwise(words))]
    for index in cue_starts:
        pauses_s[index] += tuning.cue_end_s
    marked = [0, *(index for index, word in enumerate(words, 1) if not word.text[-1:].isalnum()), len(words)]
    starts = {0, *known_starts, len(words)}
    for first, end in pairwise(marked):
        for index in range(max(first, 1), end):
            is_capital = words[index].text.strip()[:1].isupper() and end - first >= tuning.unpunctuated_words
            least_s = tuning.pause_before_capital_s if is_capital else tuning.ending_pause_s
            if pauses_s[index] > least_s or has_full_stop(words[index - 1].text):
                starts.add(index)

    def clearness(index: int) -> float:
        return pauses_s[index] + tuning.comma_s * words[index - 1].text.endswith(",")

    def in_parts(first: int, end: int) -> Iterator[slice]:
        count = end - first
        if count < tuning.least_words_to_part or words[end - 1].end_s - words[first].start_s <= tuning.longest_s:
            yield slice(first, end)
            return
        middle = max(range(first + count // 4, first + count * 3 // 4), key=clearness)
        yield from in_parts(first, middle)
        yield from in_parts(middle, end)

    for first, end in pairwise(sorted(starts)):
        yield from in_parts(first, end)
