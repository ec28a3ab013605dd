"""Finds where a voice sounds, and groups those stretches into the windows that Whisper is shown."""

import math
from itertools import pairwise

from faster_whisper.vad import VadOptions, get_speech_timestamps

from keyclip.arrays import Floats
from keyclip.media.video_info import SAMPLE_RATE_HZ, Span

PAD_S = 0.3
_WINDOW_S = 29
_LATE_S = 0.6 * _WINDOW_S
_VOICE = VadOptions(min_speech_duration_ms=100, min_silence_duration_ms=150, speech_pad_ms=0, max_speech_duration_s=27)
# Whisper invents words in long silences, so a window ends at one.
_LONGEST_PAUSE_S = 6


def voiced_spans(sound: Floats) -> list[Span]:
    found = get_speech_timestamps(sound, _VOICE)
    return [(span["start"] / SAMPLE_RATE_HZ, span["end"] / SAMPLE_RATE_HZ) for span in found]


def windows(voiced_s: list[Span], duration_s: float, longest_pause_s: float = _LONGEST_PAUSE_S) -> list[Span]:
    """Stretches that fit Whisper's window. Each ends at its longest late pause, which is likely between sentences."""
    found, first = [], 0
    pauses_s = [*(later[0] - earlier[1] for earlier, later in pairwise(voiced_s)), math.inf]
    while first < len(voiced_s):
        last, start_s = first, voiced_s[first][0]
        while pauses_s[last] < longest_pause_s and voiced_s[last + 1][1] - start_s < _WINDOW_S:
            last += 1
        late = [index for index in range(first, last) if voiced_s[index][1] - start_s > _LATE_S]
        last = max([last, *reversed(late)], key=pauses_s.__getitem__)
        before_s = pauses_s[first - 1] / 2 if first else start_s
        end_s = voiced_s[last][1] + min(PAD_S, pauses_s[last] / 2)
        found.append((start_s - min(PAD_S, before_s), min(end_s, duration_s)))
        first = last + 1
    return found


def phrases(voiced_s: list[Span], duration_s: float) -> list[Span]:
    """The shortest windows: each ends at the first real pause."""
    return windows(voiced_s, duration_s, longest_pause_s=PAD_S)


def overlaps_any(span: Span, others: list[Span]) -> bool:
    return any(span[0] < end_s and start_s < span[1] for start_s, end_s in others)
