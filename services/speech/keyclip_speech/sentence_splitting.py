"""Joins transcribed words into timed sentences."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from keyclip.media.video_info import Span
from keyclip.schemas.transcript import Sentence, Transcript, Word
from keyclip.text_cleaning import one_line, printable
from keyclip.transcripts.sentence_boundaries import sentence_slices
from keyclip_speech.transcribed_words import TranscribedSegment, TranscribedWord


@dataclass(frozen=True)
class SentenceTuning:
    """How sentences and their words are timed.

    Attributes:
        shortest_s: A shorter sentence is stretched to this.
        reach_s: How far Whisper's word times may be from the voice's.
        nearby_silences: How many silences are tried as a word's edges.
        longest_letter_s: Slow speech takes this long for a letter, counted in bytes so that a Chinese character is
            three. A word that takes longer begins with a pause that the voice detector missed.
    """

    shortest_s: float = 0.1
    reach_s: float = 0.5
    nearby_silences: int = 5
    longest_letter_s: float = 0.13


TUNING = SentenceTuning()


def join_sentences(chunks: Sequence[TranscribedSegment], duration_s: float) -> Transcript:
    words = [word for chunk in chunks for word in chunk.words]
    unclear_s = [span for chunk in chunks for span in chunk.unclear_s]
    if not words:
        return Transcript(unclear_s=unclear_s)
    voice_edges_s = (edge for chunk in chunks for span in chunk.voiced_s for edge in span)
    silences_s = list(pairwise([-1, *voice_edges_s, duration_s + 1]))[::2]
    timed = [_on_the_voice(word, silences_s) for word in words]
    sentences: list[Sentence] = []
    language_changes = [index for index in range(1, len(words)) if words[index].language != words[index - 1].language]
    for part in sentence_slices(timed, language_changes):
        own, as_transcribed = timed[part], words[part]
        start_s = max(own[0].start_s, sentences[-1].end_s if sentences else 0)
        end_s, text = (
            min(max(own[-1].end_s, start_s + TUNING.shortest_s), duration_s),
            one_line("".join(word.text for word in own)),
        )
        if end_s > start_s and any(letter.isalnum() for letter in text):
            span_s = round(start_s, 2), round(end_s, 2)
            inner = _inner_words(as_transcribed, own, span_s)
            sentences.append(
                Sentence(start_s=span_s[0], end_s=span_s[1], text=text, language=own[0].language, words=inner)
            )
    languages = Counter(word.language for word in words)
    return Transcript(language=languages.most_common(1)[0][0], sentences=sentences, unclear_s=unclear_s)


def _on_the_voice(word: TranscribedWord, silences_s: list[Span]) -> TranscribedWord:
    """The word's times if it were a sentence's first or last: where a silence near it ends, or begins."""
    first = max(bisect_left(silences_s, (word.start_s - TUNING.reach_s,)) - 1, 0)
    nearby = sorted(silences_s[first : first + TUNING.nearby_silences], key=lambda silence: silence[0] - silence[1])
    # Whisper often counts the silence before a word as part of it.
    start_s = next((end for _, end in nearby if word.start_s - TUNING.reach_s <= end < word.end_s), word.start_s)
    end_s = next((start for start, _ in nearby if start_s < start <= word.end_s + TUNING.reach_s), word.end_s)
    # The voice detector in turn drops soft endings.
    return word._replace(start_s=start_s, end_s=max(end_s, min(word.end_s, end_s + TUNING.reach_s)))


def _inner_words(
    as_transcribed: list[TranscribedWord], on_voice: list[TranscribedWord], sentence_s: Span
) -> list[Word]:
    """A sentence's words without the silences between them, in order, and from its start to its end."""
    words: list[Word] = []
    for transcribed, voiced in zip(as_transcribed, on_voice, strict=True):
        earliest_s = transcribed.end_s - TUNING.longest_letter_s * len(transcribed.text.strip().encode())
        start_s = max(transcribed.start_s, voiced.start_s, earliest_s, words[-1].end_s) if words else sentence_s[0]
        end_s = max(min(transcribed.end_s, voiced.end_s), start_s)
        start_s, end_s = (round(min(at_s, sentence_s[1]), 2) for at_s in (start_s, end_s))
        words.append(Word(start_s=start_s, end_s=end_s, text=printable(re.sub(r"\s+", " ", transcribed.text))))
    words[-1].end_s = sentence_s[1]
    return words
