"""Listens to stretches all through a video with the voice detector, at a cost that does not grow with its length."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from keyclip.arrays import Floats, Mask
from keyclip.media.audio_reader import AudioReader
from keyclip.media.video_info import INT16_FULL_SCALE, SAMPLE_RATE_HZ, Span
from keyclip_speech import singing
from keyclip_speech.voice_detection import voiced_spans

SLOTS_PER_S = 10
# Quiet recordings are raised to full scale, but not so far that hiss becomes a whisper.
_MOST_GAIN = 30


@dataclass(frozen=True)
class SamplingTuning:
    """How much is heard, and what counts as mostly speech.

    Attributes:
        stretches: How many are heard of a long video.
        stretch_s: The length of each. A video that is no longer than all of them together is heard whole.
        longest_pause_s: A pause up to this long is part of the speech around it.
        least_share: Of the time, for a video to be mostly speech.
        least_voice_s: Less voice than this is a word or a cough, however short the video.
        only_sound_share: Of the energy. With this much in the voice, the rest is silence, as while someone types.
        least_lone_share: Then this share of the time is enough.
        least_lone_voice_s: If there is this much voice.
    """

    stretches: int = 16
    stretch_s: float = 15
    longest_pause_s: float = 2.5
    least_share: float = 0.5
    least_voice_s: float = 1.5
    only_sound_share: float = 0.9
    least_lone_share: float = 0.35
    least_lone_voice_s: float = 10


TUNING = SamplingTuning()


@dataclass(frozen=True)
class HeardStretch:
    span_s: Span
    voiced_s: list[Span]
    """On the video's timeline."""
    held_share: float
    """How much of the voice holds its pitch, as in singing."""
    voiced_energy: float
    energy: float

    def mask(self, spans_s: Sequence[Span] | Floats) -> Mask:
        """For each tenth of a second of the stretch, whether it lies in any of these spans."""
        start_s, end_s = self.span_s
        inside = np.zeros(round((end_s - start_s) * SLOTS_PER_S), bool)
        spans = np.reshape(spans_s, (-1, 2))
        for span in spans[(spans[:, 0] < end_s) & (spans[:, 1] > start_s)]:
            first, end = (max(round((at_s - start_s) * SLOTS_PER_S), 0) for at_s in span)
            inside[first:end] = True
        return inside


def read_audio(reader: AudioReader, span_s: Span) -> Floats:
    """At 16 kHz, as the voice detector and Whisper take it."""
    blocks = reader.blocks(span_s[0], max(round((span_s[1] - span_s[0]) * SAMPLE_RATE_HZ), 1))
    audio: Floats = np.concatenate(list(blocks))[:, 0].astype(np.float32)
    audio /= max(np.abs(audio).max(), INT16_FULL_SCALE / _MOST_GAIN)
    return audio


def is_heard_whole(duration_s: float) -> bool:
    return duration_s <= TUNING.stretches * TUNING.stretch_s


def even_stretches(duration_s: float) -> list[Span]:
    if is_heard_whole(duration_s):
        return [(0, duration_s)]
    middles_s = (np.arange(TUNING.stretches) + 0.5) / TUNING.stretches * duration_s
    return [(middle_s - TUNING.stretch_s / 2, middle_s + TUNING.stretch_s / 2) for middle_s in middles_s.tolist()]


def hear(reader: AudioReader, span_s: Span) -> HeardStretch:
    return heard_in(read_audio(reader, span_s), span_s[0])


def heard_in(audio: Floats, start_s: float) -> HeardStretch:
    voiced_s = voiced_spans(audio) if audio.any() else []
    voiced_energy = sum(
        float(np.square(audio[round(from_s * SAMPLE_RATE_HZ) : round(to_s * SAMPLE_RATE_HZ)]).sum())
        for from_s, to_s in voiced_s
    )
    return HeardStretch(
        span_s=(start_s, start_s + len(audio) / SAMPLE_RATE_HZ),
        voiced_s=[(start_s + from_s, start_s + to_s) for from_s, to_s in voiced_s],
        held_share=singing.held_share(audio, voiced_s),
        voiced_energy=voiced_energy,
        energy=float(np.square(audio).sum()),
    )


def voice_s(heard: Sequence[HeardStretch]) -> float:
    return sum(end_s - start_s for stretch in heard for start_s, end_s in stretch.voiced_s)


def speech_share(heard: Sequence[HeardStretch]) -> float:
    """Of the time heard, with the pauses between words and sentences."""
    pauses_s = [after[0] - before[1] for stretch in heard for before, after in pairwise(stretch.voiced_s)]
    spoken_s = voice_s(heard) + sum(pause_s for pause_s in pauses_s if pause_s <= TUNING.longest_pause_s)
    return spoken_s / max(sum(stretch.span_s[1] - stretch.span_s[0] for stretch in heard), 1e-3)


def is_mostly_speech(heard: Sequence[HeardStretch]) -> bool:
    if (voiced_s := voice_s(heard)) < TUNING.least_voice_s:
        return False
    if sum(stretch.held_share * voice_s([stretch]) for stretch in heard) >= singing.TUNING.sung_share * voiced_s:
        return False
    energy_share = sum(stretch.voiced_energy for stretch in heard) / sum(stretch.energy for stretch in heard)
    is_only_sound = energy_share >= TUNING.only_sound_share and voiced_s >= TUNING.least_lone_voice_s
    return speech_share(heard) >= (TUNING.least_lone_share if is_only_sound else TUNING.least_share)
