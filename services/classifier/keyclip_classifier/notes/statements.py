"""Picks the sentences that make good notes: they matter, can be read alone, and do not repeat each other."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from keyclip.arrays import Floats
from keyclip.transcripts import discourse_cues as cues
from keyclip.word_rarity import words_of
from keyclip_classifier.notes.fillers import without_fillers
from keyclip_classifier.recording import Recording

_SENTENCE_ENDS = tuple('.!?\u3002\uff01\uff1f\u0964\u061f"\u201d)')
_ENDS_ON_ABBREVIATION = re.compile(r"\b(?:i\.e|e\.g|vs|mr|mrs|ms|dr|prof)\.$", re.IGNORECASE)
_NEEDS_THE_LAST = re.compile(
    r"^on (?:the )?one hand|\bthe (?:first|second|former|latter)(?:[,.]| (?:in|is|until|and)\b)", re.IGNORECASE
)
_SMALL_TALK = re.compile(
    r"^(?:hello|hi|welcome|good (?:morning|afternoon|evening)|thank|my name is|sorry|hopefully)|\bsubscribe\b",
    re.IGNORECASE,
)
_BROKEN_WORD = re.compile(r"(?<![\w'.-])[b-hj-z](?![\w'-]|\.\w)")


@dataclass(frozen=True)
class StatementTuning:
    """A statement's worth is its sentence's importance, less what is hard to read.

    Attributes:
        least_words: Of any statement.
        full_words: A shorter one loses by the square.
        most_words: So does a longer one.
        most_sentences: A sentence that leans on the one before it is given with it, up to this many in all.
        longest_pause_s: Between those.
        dangling_share: What one keeps if it still leans on something unsaid.
        question_share: What a question keeps.
        small_talk_share: What a greeting keeps.
        broken_word_share: What one keeps for each lone letter, which may be what is left of a word.
        density_exponent: Of its content for each word, against the recording's. More than usual gains nothing.
        garbled_share: What one keeps for each word in ten that was a filler. Its grammar is broken too, as a rule.
        alike_cosines: From the first to the second, a statement loses all its worth for being like one that is chosen.
        least_share: None is chosen that is worth less than this share of the best.
        words_per_point: A chapter of n squared times this many words gets n key points.
        most_points: Of a chapter.
    """

    least_words: int = 5
    full_words: int = 12
    most_words: int = 45
    most_sentences: int = 2
    longest_pause_s: float = 3
    dangling_share: float = 0.3
    question_share: float = 0.3
    small_talk_share: float = 0.1
    broken_word_share: float = 0.7
    density_exponent: float = 1.5
    garbled_share: float = 0.8
    alike_cosines: tuple[float, float] = (0.55, 0.95)
    least_share: float = 0.4
    words_per_point: int = 16
    most_points: int = 7


TUNING = StatementTuning()


class Statement(NamedTuple):
    sentences: range
    text: str
    worth: float


class Statements:
    """One for each sentence of a recording, which ends with it."""

    def __init__(self, recording: Recording, importance: Floats) -> None:
        self._recording = recording
        self.texts = list(map(without_fillers, recording.texts, recording.languages, strict=True))
        self._word_counts = [len(words_of(*both)) for both in zip(self.texts, recording.languages, strict=True)]
        leaning = (cues.REFERS_BACK, cues.JOINS_ON, cues.COMPLETES_A_SENTENCE, _NEEDS_THE_LAST)
        self._leans = np.any([cues.has_cue(cue, self.texts) for cue in leaning], axis=0)
        self._is_unfinished = cues.has_cue(_ENDS_ON_ABBREVIATION, self.texts)
        self._usual_density = recording.content.sum() / max(sum(self._word_counts), 1)
        self.all = [self._ending_with(number, importance) for number in range(len(self.texts))]

    def point_count(self, sentences: slice) -> int:
        count = round(math.sqrt(sum(self._word_counts[sentences]) / TUNING.words_per_point))
        return min(max(count, 1), TUNING.most_points)

    def best(
        self, offered: Sequence[Statement], count: int, least_share: float = TUNING.least_share
    ) -> list[Statement]:
        """In the order in which they were said."""
        if not offered:
            return []
        worths = np.array([statement.worth for statement in offered])
        vectors = self._recording.embeddings[[statement.sentences[-1] for statement in offered]]
        starts, stops = np.array([(statement.sentences.start, statement.sentences.stop) for statement in offered]).T
        chosen: list[int] = []
        least, left = least_share * worths.max(), worths.copy()
        while len(chosen) < count and left.max() > least:
            chosen.append(index := int(left.argmax()))
            left = np.minimum(left, worths * np.interp(vectors @ vectors[index], TUNING.alike_cosines, (1, 0)))
            left[(starts < stops[index]) & (starts[index] < stops)] = 0
        return [offered[index] for index in sorted(chosen)]

    def _ending_with(self, last: int, importance: Floats) -> Statement:
        first = last
        if is_rest := last > 0 and self._is_unfinished[last - 1]:
            first -= 1
        while self._leans[first] and self._may_add_before(first, last):
            first -= 1
        own = slice(first, last + 1)
        texts = [
            *self.texts[own][:-1],
            _uncapitalised(self.texts[last], self._recording.texts[last]) if is_rest else self.texts[last],
        ]
        text = " ".join(map(_closed, texts))
        worth = float(importance[own].max() if is_rest else importance[last]) * self._readability(own, text)
        return Statement(range(first, last + 1), text, worth)

    def _readability(self, own: slice, text: str) -> float:
        words, said = sum(self._word_counts[own]), len(words_of(" ".join(self._recording.texts[own])))
        if words < TUNING.least_words:
            return 0
        density = self._recording.content[own].sum() / words / (self._usual_density + 1e-9)
        shares = [
            min(words / TUNING.full_words, 1) ** 2,
            min(TUNING.most_words / words, 1) ** 2,
            min(float(density), 1) ** TUNING.density_exponent,
            TUNING.garbled_share ** (10 * max(1 - words / max(said, 1), 0)),
            TUNING.broken_word_share ** len(_BROKEN_WORD.findall(text)),
            TUNING.dangling_share if self._leans[own.start] or self._is_unfinished[own.stop - 1] else 1,
            TUNING.question_share if cues.ASKS.search(text) else 1,
            TUNING.small_talk_share if _SMALL_TALK.search(text) else 1,
        ]
        return float(math.prod(shares))

    def _may_add_before(self, first: int, last: int) -> bool:
        return bool(
            first > 0
            and last - first + 1 < TUNING.most_sentences
            and self._word_counts[first - 1] >= TUNING.least_words
            and self._recording.starts_s[first] - self._recording.ends_s[first - 1] < TUNING.longest_pause_s
        )


def _uncapitalised(text: str, original: str) -> str:
    return text[:1].lower() + text[1:] if original[:1].islower() else text


def _closed(text: str) -> str:
    text = text.rstrip(",;: ")
    return text if text.endswith(_SENTENCE_ENDS) else f"{text}."
