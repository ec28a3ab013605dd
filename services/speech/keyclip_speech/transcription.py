"""Writes down the words in a stretch of audio. Whisper is shown only what a voice detector takes for speech."""

from bisect import bisect_right
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from keyclip.arrays import Floats
from keyclip.media.video_info import SAMPLE_RATE_HZ, Span
from keyclip_speech.language_detection import decode_in_best_language, is_language_in_doubt, is_likely
from keyclip_speech.transcribed_words import TranscribedSegment, TranscribedWord
from keyclip_speech.voice_coverage import is_stretched, missed_voice
from keyclip_speech.voice_detection import VOICE, overlaps_any, phrases, voiced_spans, windows
from keyclip_speech.whisper import Decoding, Whisper


@dataclass(frozen=True)
class TranscriptionTuning:
    """How far Whisper is trusted. Log probabilities are means over a window's tokens.

    Attributes:
        unsure_log_probability: Up to here, the window is marked as unclear.
        guessed_log_probability: Up to here, its words are left out.
        no_speech_probability: From here, an unsure window is taken to have no speech.
        shortest_telling_s: A shorter phrase tells too little of its language, and goes with the one before.
        longest_joined_pause_s: Windows further apart are not heard together, as there may be other words between them.
    """

    unsure_log_probability: float = -1.0
    guessed_log_probability: float = -1.5
    no_speech_probability: float = 0.6
    shortest_telling_s: float = 2
    longest_joined_pause_s: float = 0.5


TUNING = TranscriptionTuning()


def transcribe_audio(audio: Floats, start_s: float, language: str | None, whisper: Whisper) -> TranscribedSegment:
    """`audio` is at 16 kHz, and begins at `start_s` in its video. Without a `language`, each window's is detected."""
    if not (voiced_s := voiced_spans(audio)):
        return TranscribedSegment()
    transcribed = _Transcriber(whisper, audio, language).transcribe(voiced_s)
    return TranscribedSegment(
        words=[word._replace(start_s=start_s + word.start_s, end_s=start_s + word.end_s) for word in transcribed.words],
        unclear_s=[(round(start_s + start, 2), round(start_s + end, 2)) for start, end in transcribed.unclear_s],
        voiced_s=[(start_s + start, start_s + end) for start, end in voiced_s],
    )


@dataclass(frozen=True)
class _Transcriber:
    whisper: Whisper
    audio: Floats
    language: str | None

    @property
    def duration_s(self) -> float:
        return len(self.audio) / SAMPLE_RATE_HZ

    def transcribe(self, voiced_s: list[Span]) -> TranscribedSegment:
        """Whisper gives a window one language, and translates or skips the rest. So those at a change are cut anew."""
        windows_s = windows(voiced_s, self.duration_s)
        transcribed = self._transcribe_windows(windows_s, voiced_s, around=[], turn_starts_s=[])
        changes = [pair for pair in pairwise(transcribed.words) if pair[0].language != pair[1].language]
        languages = sorted({word.language for pair in changes for word in pair})
        changes_s = [(before.start_s, after.end_s) for before, after in changes]
        for is_mixed, run_s in groupby(windows_s, lambda window_s: overlaps_any(window_s, changes_s)):
            if is_mixed:
                mixed_s = list(run_s)
                inside_s = [span for span in voiced_s if overlaps_any(span, mixed_s)]
                turns = self._turns(inside_s, languages)
                recut_s = [span for turn in turns for span in windows(turn, self.duration_s)]
                again = self._transcribe_windows(
                    recut_s, inside_s, transcribed.words, [turn[0][0] for turn in turns[1:]]
                )
                transcribed = _merged(_outside(transcribed, mixed_s), again)
        return transcribed

    def _transcribe_windows(
        self, windows_s: list[Span], voiced_s: list[Span], around: list[TranscribedWord], turn_starts_s: list[float]
    ) -> TranscribedSegment:
        transcribed = TranscribedSegment()
        for decoding in self._decode(windows_s, around):
            heard = TranscribedSegment() if decoding.derailed else self._trusted([decoding])
            if not _is_spoilt(heard, voiced_s):
                transcribed = _merged(transcribed, heard)
        # Whisper at times stops before a window's end, skips a sentence or loops. Shown each phrase alone, it hears it.
        missed_s = missed_voice(voiced_s, transcribed.words, transcribed.unclear_s, turn_starts_s)
        decodings = self._decode(phrases(missed_s, self.duration_s), [*around, *transcribed.words])
        again = self._trusted(decodings)
        again.words = [word for word in again.words if overlaps_any(word[:2], missed_s)]
        no_speech_s = [decoding.window.span_s for decoding in decodings if _is_no_speech(decoding)]
        again.unclear_s += missed_voice(missed_s, again.words, [*again.unclear_s, *no_speech_s])
        return _merged(transcribed, again)

    def _decode(self, spans_s: list[Span], around: list[TranscribedWord]) -> list[Decoding]:
        encoded = list(self.whisper.encode(self.audio, spans_s))
        if self.language:
            return list(self.whisper.decode([(window, self.language) for window in encoded]))
        decodings = decode_in_best_language(self.whisper, encoded, around)
        return [decoding for run in _doubtful_runs(decodings) for decoding in self._heard_together(run)]

    def _heard_together(self, run: list[Decoding]) -> list[Decoding]:
        """Phrases that are each too short to tell their language may tell it together, without the speech around."""
        if len(run) == 1:
            return run
        span_s = run[0].window.span_s[0], run[-1].window.span_s[1]
        together = decode_in_best_language(self.whisper, list(self.whisper.encode(self.audio, [span_s])), around=[])
        if together[0].derailed or is_language_in_doubt(together[0]):
            return [replace(decoding, tokens=[]) for decoding in run]  # Their words would be invented.
        return together

    def _turns(self, voiced_s: list[Span], languages: list[str]) -> list[list[Span]]:
        """The voiced stretches, parted where one of these languages gives way to another."""
        telling_s = [
            span for span in phrases(voiced_s, self.duration_s) if span[1] - span[0] >= TUNING.shortest_telling_s
        ]
        told = [
            (window.span_s[0], max(languages, key=window.languages.__getitem__))
            for window in self.whisper.encode(self.audio, telling_s)
            if any(is_likely(window, language) for language in languages)
        ]
        changes_s = [start_s for (_, before), (start_s, after) in pairwise(told) if before != after]
        return [list(turn) for _, turn in groupby(voiced_s, lambda span: bisect_right(changes_s, span[0]))]

    def _trusted(self, decodings: list[Decoding]) -> TranscribedSegment:
        transcribed = TranscribedSegment()
        for decoding in decodings:
            if _is_no_speech(decoding):
                continue
            if decoding.log_probability > TUNING.guessed_log_probability:
                transcribed.words += self.whisper.words(decoding)
            if _is_unsure(decoding) or decoding.derailed or (not self.language and is_language_in_doubt(decoding)):
                transcribed.unclear_s.append(decoding.window.span_s)
        return transcribed


def _is_unsure(decoding: Decoding) -> bool:
    return decoding.log_probability <= TUNING.unsure_log_probability


def _is_no_speech(decoding: Decoding) -> bool:
    """The voice detector takes some music for speech. Whisper then also doubts that there are any words."""
    return _is_unsure(decoding) and decoding.no_speech_probability >= TUNING.no_speech_probability


def _is_spoilt(heard: TranscribedSegment, voiced_s: list[Span]) -> bool:
    """Whether a window skipped speech in a way that casts doubt on the words it has, or on their times."""
    unclear_s = [span for span in voiced_s if overlaps_any(span, heard.unclear_s)]
    if heard.words and missed_voice(unclear_s, heard.words, known_s=[]):
        return True
    return any(is_stretched(word, voiced_s) for word in heard.words)


def _doubtful_runs(decodings: list[Decoding]) -> list[list[Decoding]]:
    """Close neighbours whose language is in doubt, as many as fit a window. Any other decoding is a run of its own."""
    runs: list[list[Decoding]] = []
    for decoding in decodings:
        start_s, end_s = decoding.window.span_s
        if (
            runs
            and is_language_in_doubt(decoding)
            and is_language_in_doubt(runs[-1][-1])
            and start_s - runs[-1][-1].window.span_s[1] <= TUNING.longest_joined_pause_s
            and end_s - runs[-1][0].window.span_s[0] <= VOICE.window_s
        ):
            runs[-1].append(decoding)
        else:
            runs.append([decoding])
    return runs


def _merged(first: TranscribedSegment, second: TranscribedSegment) -> TranscribedSegment:
    words = sorted([*first.words, *second.words], key=lambda word: word.start_s)
    return TranscribedSegment(words=words, unclear_s=sorted([*first.unclear_s, *second.unclear_s]))


def _outside(transcribed: TranscribedSegment, windows_s: list[Span]) -> TranscribedSegment:
    """Without all that these neighbouring windows gave."""
    start_s, end_s = windows_s[0][0], windows_s[-1][1]

    def is_outside(span: Span) -> bool:
        return not start_s <= sum(span) / 2 <= end_s

    words = [word for word in transcribed.words if is_outside(word[:2])]
    return TranscribedSegment(words=words, unclear_s=list(filter(is_outside, transcribed.unclear_s)))
