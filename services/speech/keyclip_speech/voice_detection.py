"""Finds where a voice sounds, and groups those stretches into the windows that Whisper is shown."""

import math
from dataclasses import dataclass
from itertools import pairwise

from faster_whisper.vad import VadOptions, get_speech_timestamps

from keyclip.arrays import Floats
from keyclip.media.video_info import SAMPLE_RATE_HZ, Span


@dataclass(frozen=True)
class VoiceTuning:
    """What counts as a voice, and how its stretches are grouped.

    Attributes:
        shortest_voice_ms: A shorter sound is no voice.
        shortest_silence_ms: A shorter silence parts no stretch.
        longest_voice_s: A longer stretch is parted, so that it fits a window.
        pad_s: How much of the silence on each side a window takes in.
        window_s: The most that a window's stretches span. With the padding, that fits Whisper's 30 s.
        late_share: A full window ends at its longest pause after this share of it.
        longest_pause_s: Whisper invents words in long silences, so a window ends at one of this length.
    """

    shortest_voice_ms: int = 100
    shortest_silence_ms: int = 150
    longest_voice_s: float = 27
    pad_s: float = 0.3
    window_s: float = 29
    late_share: float = 0.6
    longest_pause_s: float = 6


VOICE = VoiceTuning()
_VAD_OPTIONS = VadOptions(
    min_speech_duration_ms=VOICE.shortest_voice_ms,
    min_silence_duration_ms=VOICE.shortest_silence_ms,
    speech_pad_ms=0,
    max_speech_duration_s=VOICE.longest_voice_s,
)


def voiced_spans(audio: Floats) -> list[Span]:
    found = get_speech_timestamps(audio, _VAD_OPTIONS)
    return [(span["start"] / SAMPLE_RATE_HZ, span["end"] / SAMPLE_RATE_HZ) for span in found]


def windows(voiced_s: list[Span], duration_s: float, longest_pause_s: float = VOICE.longest_pause_s) -> list[Span]:
    """Stretches that fit Whisper's window. Each ends at its longest late pause, which is likely between sentences."""
    found, first = [], 0
    pauses_s = [*(later[0] - earlier[1] for earlier, later in pairwise(voiced_s)), math.inf]
    while first < len(voiced_s):
        last, start_s = first, voiced_s[first][0]
        while pauses_s[last] < longest_pause_s and voiced_s[last + 1][1] - start_s < VOICE.window_s:
            last += 1
        late = [
            index for index in range(first, last) if voiced_s[index][1] - start_s > VOICE.late_share * VOICE.window_s
        ]
        last = max([last, *reversed(late)], key=pauses_s.__getitem__)
        before_s = pauses_s[first - 1] / 2 if first else start_s
        end_s = voiced_s[last][1] + min(VOICE.pad_s, pauses_s[last] / 2)
        found.append((start_s - min(VOICE.pad_s, before_s), min(end_s, duration_s)))
        first = last + 1
    return found


def phrases(voiced_s: list[Span], duration_s: float) -> list[Span]:
    """The shortest windows: each ends at the first real pause."""
    return windows(voiced_s, duration_s, longest_pause_s=VOICE.pad_s)


def overlaps_any(span: Span, others: list[Span]) -> bool:
    return any(span[0] < end_s and start_s < span[1] for start_s, end_s in others)
