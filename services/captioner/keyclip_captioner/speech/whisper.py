"""Hears the words in a stretch of sound. Whisper is shown only what a voice detector takes for speech."""

from functools import cache
from typing import Any

from faster_whisper import BatchedInferencePipeline, WhisperModel
from faster_whisper.vad import VadOptions, get_speech_timestamps

from keyclip.arrays import Floats
from keyclip.conversion import converted_folder
from keyclip.settings import Settings, usable_cores
from keyclip.video.info import SAMPLE_RATE_HZ, Span
from keyclip_captioner.speech.words import Heard, Word

_WINDOW_S = 29
_VOICE = VadOptions(min_speech_duration_ms=100, min_silence_duration_ms=150, speech_pad_ms=0, max_speech_duration_s=27)
_PAD_S = 0.3
# Whisper invents words in long silences, so a window ends at one.
_LONGEST_PAUSE_S = 6
_BATCH = 8
# Mean log probabilities of a window's tokens.
_UNSURE, _GUESSED = -1.0, -1.5
_NO_SPEECH_FROM = 0.6


@cache
def load_whisper(settings: Settings) -> Any:
    model = WhisperModel(
        str(converted_folder("transcriber", settings)),
        device="cpu",
        compute_type="int8",
        cpu_threads=min(usable_cores(), 16),
    )
    return BatchedInferencePipeline(model)


def hear(sound: Floats, start_s: float, settings: Settings) -> Heard:
    """`sound` is at 16 kHz, and begins at `start_s` in its video."""
    voiced_s = [
        (one["start"] / SAMPLE_RATE_HZ, one["end"] / SAMPLE_RATE_HZ) for one in get_speech_timestamps(sound, _VOICE)
    ]
    if not voiced_s:
        return Heard()
    heard = _transcribe(sound, voiced_s, None, settings)
    # Whisper at times stops before a window's end, or skips a sentence. Shown that alone, it hears it.
    if missed_s := [span for span in voiced_s if _is_missed(span, heard)]:
        again = _transcribe(sound, missed_s, heard.language, settings, longest_pause_s=_PAD_S)
        found = [
            word for word in again.words if any(word.start_s < end and start < word.end_s for start, end in missed_s)
        ]
        heard.words, heard.unclear_s = (
            sorted([*heard.words, *found], key=lambda word: word.start_s),
            sorted([*heard.unclear_s, *again.unclear_s]),
        )
    return Heard(
        language=heard.language if heard.words else None,
        words=[Word(start_s + word.start_s, start_s + word.end_s, word.text) for word in heard.words],
        unclear_s=[(round(start_s + start, 2), round(start_s + end, 2)) for start, end in heard.unclear_s],
        voiced_s=[(start_s + start, start_s + end) for start, end in voiced_s],
    )


def _transcribe(
    sound: Floats,
    voiced_s: list[Span],
    language: str | None,
    settings: Settings,
    longest_pause_s: float = _LONGEST_PAUSE_S,
) -> Heard:
    windows_s = _windows(voiced_s, len(sound) / SAMPLE_RATE_HZ, longest_pause_s)
    segments, info = load_whisper(settings).transcribe(
        sound,
        language=language,
        clip_timestamps=[{"start": start, "end": end} for start, end in windows_s],
        beam_size=1,
        word_timestamps=True,
        batch_size=_BATCH,
    )
    # The voice detector takes some music for speech. Whisper is then unsure both of its words and that there are any.
    segments = [one for one in segments if one.avg_logprob > _UNSURE or one.no_speech_prob < _NO_SPEECH_FROM]
    return Heard(
        language=info.language,
        words=[
            Word(word.start, word.end, word.word)
            for one in segments
            if one.avg_logprob > _GUESSED
            for word in one.words
        ],
        unclear_s=[(one.start, one.end) for one in segments if one.avg_logprob <= _UNSURE],
    )


def _is_missed(voiced_s: Span, heard: Heard) -> bool:
    start_s, end_s = voiced_s[0] + _PAD_S, voiced_s[1] - _PAD_S
    others_s = [*(word[:2] for word in heard.words), *heard.unclear_s]
    return end_s - start_s > _PAD_S and not any(start < end_s and start_s < end for start, end in others_s)


def _windows(voiced_s: list[Span], duration_s: float, longest_pause_s: float) -> list[Span]:
    """Stretches that fit Whisper's window. Each ends at its longest late pause, which is likely between sentences."""
    windows, first = [], 0
    pauses_s = [
        later[0] - earlier[1]
        for earlier, later in zip(voiced_s, [*voiced_s[1:], (2 * duration_s + 99, 0)], strict=True)
    ]
    while first < len(voiced_s):
        last, start_s = first, voiced_s[first][0]
        while pauses_s[last] < longest_pause_s and voiced_s[last + 1][1] - start_s < _WINDOW_S:
            last += 1
        late = [index for index in range(first, last) if voiced_s[index][1] - start_s > _WINDOW_S * 0.6]
        last = max([last, *reversed(late)], key=pauses_s.__getitem__)
        before_s = pauses_s[first - 1] / 2 if first else start_s
        end_s = voiced_s[last][1] + min(_PAD_S, pauses_s[last] / 2)
        windows.append((start_s - min(_PAD_S, before_s), min(end_s, duration_s)))
        first = last + 1
    return windows
