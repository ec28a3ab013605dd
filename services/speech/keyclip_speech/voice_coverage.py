"""Tells which stretches of voice the transcribed words leave out."""

from collections.abc import Collection
from dataclasses import dataclass

from keyclip.media.video_info import Span
from keyclip_speech.transcribed_words import TranscribedWord
from keyclip_speech.voice_detection import VOICE, overlaps_any


@dataclass(frozen=True)
class CoverageTuning:
    """How much voice can lie within a word, or between words.

    Attributes:
        longest_word_s: A word that is timed over more voice than this was stretched across speech that Whisper skipped.
        longest_gap_s: More voice than this without a word was skipped.
    """

    longest_word_s: float = 2.5
    longest_gap_s: float = 0.8


TUNING = CoverageTuning()


def is_stretched(word: TranscribedWord, voiced_s: list[Span]) -> bool:
    within_s = sum(max(min(end_s, word.end_s) - max(start_s, word.start_s), 0) for start_s, end_s in voiced_s)
    return within_s > TUNING.longest_word_s


def missed_voice(
    voiced_s: list[Span], words: list[TranscribedWord], known_s: list[Span], turn_starts_s: Collection[float] = ()
) -> list[Span]:
    """What neither the words nor the stretches in `known_s` account for. Another language begins at `turn_starts_s`."""
    covered_s = sorted([*(word[:2] for word in words if not is_stretched(word, voiced_s)), *known_s])
    missed_s: list[Span] = []
    skipping = False
    for span in voiced_s:
        skipping = skipping or span[0] in turn_starts_s
        gaps_s = [span] if _is_missed(span, covered_s) else _gaps(span, covered_s, skipping=skipping)
        missed_s += gaps_s
        skipping = bool(gaps_s) and gaps_s[-1][1] == span[1]
    return missed_s


def _is_missed(voiced_s: Span, covered_s: list[Span]) -> bool:
    """Its neighbours' words may reach into its edges."""
    start_s, end_s = voiced_s[0] + VOICE.pad_s, voiced_s[1] - VOICE.pad_s
    return end_s - start_s > VOICE.pad_s and not overlaps_any((start_s, end_s), covered_s)


def _gaps(voiced_s: Span, covered_s: list[Span], *, skipping: bool) -> list[Span]:
    """If Whisper was `skipping` the voice before, that goes on up to the first word here, even if it comes soon."""
    gaps_s, (reached_s, last_s) = [], voiced_s
    for start_s, end_s in [*covered_s, (last_s, last_s)]:
        longest_s = VOICE.pad_s if skipping and reached_s == voiced_s[0] else TUNING.longest_gap_s
        if min(start_s, last_s) - reached_s > longest_s:
            gaps_s.append((reached_s, min(start_s, last_s)))
        reached_s = max(reached_s, end_s)
    return gaps_s
